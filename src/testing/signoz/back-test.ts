// check --source signoz: the rules, applied to what services did in a period.
import { Field } from "../../input/field.ts";
import { InputError } from "../../input/input-error.ts";
import { verdictOf } from "../../rules/finding.ts";
import type { RuleSet } from "../../rules/rule-set.ts";
import { addTo } from "../../run/lists.ts";
import { type Gap, modelCallsOf, type Run } from "../../run/run.ts";
import { shorten } from "../../run/values.ts";
import { type Prices, priceRun } from "../../settings/prices.ts";
import type { Settings } from "../../settings/settings.ts";
import { periodMs, periodSchema } from "../../settings/signoz.ts";
import type { SignozClient } from "../../signoz/client.ts";
import { quoted, windowOfLast } from "../../signoz/query.ts";
import { SignozError } from "../../signoz/signoz-error.ts";
import { restoreNumbers, spansOfTraces, traceIdsWhere, TRACES_IN_A_QUERY } from "../../signoz/spans.ts";
import type { StoredSpan } from "../../signoz/stored-span.ts";
import { gapInRecording } from "../../traces/completeness.ts";
import { readSpans } from "../../traces/read-spans.ts";
import { runFromSpans } from "../../traces/run-from-spans.ts";
import { outlineOf } from "../outline.ts";
import { plural } from "../reporters/text.ts";
import { inconclusive, type Result } from "../result.ts";
import { connect, linkTo } from "./access.ts";
import { gradeStored } from "./grade-stored.ts";

const DEFAULT_PERIOD = "24h";
const WAIT = "If the run is still going on, check again later. Otherwise end and export every span.";

interface Graded {
  result: Result;
  run?: Run;
}

/** A file may lack its caller's span. In SigNoz an absent parent may also be a run that has not ended. */
function gapIn(run: Run): Gap | undefined {
  const spans = run.spans as StoredSpan[];
  const known = gapInRecording(spans);
  if (known) return { ...known, cure: WAIT };
  const ids = new Set(spans.map(({ spanId }) => spanId));
  const calls = [...run.toolCalls, ...modelCallsOf(run).filter(({ aggregate }) => !aggregate)];
  const orphans = spans.filter(({ parentId }) => parentId !== undefined && !ids.has(parentId));
  const early = orphans.find(
    ({ spanId, kind, parentIsRemote }) =>
      parentIsRemote === false ||
      calls.some((call) => call.spanId === spanId) ||
      (parentIsRemote === undefined && orphans.length > 1 && kind !== "server" && kind !== "consumer"),
  );
  return (
    early && {
      missing: "spans",
      cause: `the span around "${shorten(early.name, 60)}" is not in SigNoz`,
      cure: WAIT,
    }
  );
}

function runOf(traceId: string, spans: StoredSpan[], prices: Prices | undefined): Run {
  const run = priceRun(runFromSpans(traceId, spans), prices);
  const gap =
    spans.length > 0 ? gapIn(run) : { missing: "spans" as const, cause: "SigNoz gave no spans", cure: WAIT };
  if (gap) run.gaps.unshift(gap);
  return run;
}

/** `undefined` for a trace in which no agent took part, such as a health check. */
async function resultOf(
  client: SignozClient,
  rules: RuleSet,
  traceId: string,
  spans: StoredSpan[],
  prices: Prices | undefined,
): Promise<Graded | undefined> {
  const idle = spans.length > 0 && readSpans(spans).known.length === 0;
  if (idle && !rules.rules.some(({ mentions }) => mentions.has("spans"))) return undefined;
  let run = runOf(traceId, spans, prices);
  let findings = gradeStored(rules, run);
  // A pass holds whatever was rounded, so only the other runs cost a request of their own.
  if (findings.length > 0 && spans.some(({ rounded }) => rounded.length > 0)) {
    await restoreNumbers(client, spans);
    run = runOf(traceId, spans, prices);
    findings = gradeStored(rules, run);
  }
  const outline = findings.length > 0 ? outlineOf(run, findings) : undefined;
  const result = { name: traceId, verdict: verdictOf(findings), findings, outline, traceId };
  return { result: { ...result, traceUrl: linkTo(client.connection, result) }, run };
}

async function* inBatches(ids: AsyncIterable<string>): AsyncGenerator<string[]> {
  const batch: string[] = [];
  for await (const id of ids) if (batch.push(id) === TRACES_IN_A_QUERY) yield batch.splice(0);
  if (batch.length > 0) yield batch;
}

export async function* backTest(
  rules: RuleSet,
  settings: Settings,
  { since = DEFAULT_PERIOD, service: services = [] }: { since?: string; service?: string[] },
  signal: AbortSignal,
): AsyncGenerator<Graded> {
  const period = new Field(since, { problems: [], locate: () => ({ file: "--since" }) });
  const window = windowOfLast(periodMs(period.parseOrThrow(periodSchema)));
  if (services.length === 0) throw new InputError("Name the agent's service in SigNoz with --service.");
  const client = await connect(settings);
  const filter = services.map((name) => `resource.service.name = ${quoted(name)}`).join(" OR ");
  const counts = { graded: 0, idle: 0 };
  try {
    for await (const ids of inBatches(traceIdsWhere(client, filter, window, { signal }))) {
      const traces = new Map<string, StoredSpan[]>();
      for (const span of await spansOfTraces(client, ids, { since: window.start, signal })) {
        addTo(traces, span.traceId, span);
      }
      for (const id of ids) {
        const result = await resultOf(client, rules, id, traces.get(id) ?? [], settings.prices);
        counts[result ? "graded" : "idle"]++;
        if (result) yield result;
      }
    }
  } catch (error) {
    if (!(error instanceof SignozError)) throw error;
    const stopped = { cause: "Interrupted before every trace was read.", cure: "Run it again." };
    const doubt = signal.aborted ? stopped : { cause: error.message, cure: error.cure };
    return yield {
      result: { name: "Unread runs", verdict: "inconclusive", findings: [inconclusive("signoz", doubt)] },
    };
  }
  const idle = `${plural(counts.idle, "trace")} with no model call, tool call or agent`;
  if (counts.graded === 0) {
    const only = counts.idle > 0 ? `, only ${idle}` : "";
    throw new InputError(`SigNoz has no runs of ${services.join(", ")} from the last ${since}${only}.`);
  }
  if (counts.idle > 0) console.error(`Left out ${idle}.`);
}
