import { addTo, compare } from "../../run/lists.ts";
import type { Run } from "../../run/run.ts";
import { resultText } from "../../run/values.ts";
import { runFromSpans } from "../../traces/run-from-spans.ts";
import { RunField } from "../back-test/fields.ts";
import { joinRuns } from "./join-runs.ts";

/** SDKs that cut start times to milliseconds make neighbours seem to overlap by less than one. */
const ROUNDING_NS = 1_000_000n;

/** Traces that ran at the same time are read as one, or their calls would seem to be in order. */
function turnsOf(traces: Run[]): Run[] {
  const clusters: Run[][] = [];
  let busyUntil = -1n;
  for (const trace of traces.sort((a, b) => compare(a.startNs!, b.startNs!))) {
    if (trace.startNs! + ROUNDING_NS < busyUntil) clusters.at(-1)!.push(trace);
    else clusters.push([trace]);
    if (trace.endNs! > busyUntil) busyUntil = trace.endNs!;
  }
  return clusters.map((cluster) => {
    if (cluster.length === 1) return cluster[0]!;
    const { id, spans, gaps } = joinRuns("", cluster);
    return { ...runFromSpans(id, spans!), gaps };
  });
}

/**
 * Gives the traces of each conversation as one run, after all the other runs: any later trace may belong to it.
 * `attribute` holds the conversation's id, where the usual ones do not.
 */
export async function* joinTraces(runs: AsyncIterable<Run>, attribute: string | true): AsyncGenerator<Run> {
  const field = attribute === true ? undefined : new RunField("--conversations", attribute);
  const conversations = new Map<string, Run[]>();
  for await (const run of runs) {
    const id = run.spans?.length ? (field ? field.in(run) : run.conversationId) : undefined;
    if (id === undefined) yield run;
    else addTo(conversations, resultText(id), run);
  }
  field?.requireFound();
  for (const [id, traces] of conversations) yield joinRuns(id, turnsOf(traces));
}
