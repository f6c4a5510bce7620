import { addTo } from "../../run/lists.ts";
import { modelCallsOf, type Run, type ToolCall } from "../../run/run.ts";
import type { Span } from "../../run/span.ts";
import { shorten } from "../../run/values.ts";
import { completenessOf } from "../../traces/completeness.ts";
import { runFromSpans } from "../../traces/run-from-spans.ts";
import type { Doubt } from "../result.ts";
import type { Inbox } from "./inbox.ts";

/** What the spans of an attempt lack. They may be of several traces, which are then one run. */
export function examine(spans: readonly Span[], callerSpanId: string): { gap?: Doubt; mayGrow?: string } {
  const traces = new Map<string, Span[]>();
  for (const span of spans) addTo(traces, span.traceId, span);
  let mayGrow: string | undefined;
  for (const trace of traces.values()) {
    const { gap, openCall } = completenessOf(trace, { callerSpanId });
    if (gap) return { gap };
    if (openCall) {
      mayGrow = `the outgoing call "${shorten(openCall.name, 60)}" has no spans from the service behind it`;
    }
  }
  return { mayGrow };
}

/** With no span around all of its calls, nothing marks the end of the agent's work. */
export function lacksTopSpan(run: Run, callerSpanId: string): boolean {
  const calls = new Set(
    [...run.toolCalls, ...modelCallsOf(run).filter(({ aggregate }) => !aggregate)].map(
      ({ spanId }) => spanId,
    ),
  );
  return (run.spans ?? []).every(
    ({ spanId, parentId = callerSpanId }) => parentId !== callerSpanId || calls.has(spanId),
  );
}

export function explainSilence(inbox: Inbox, cureForSilence: string): Doubt {
  if (inbox.strays.size === 0) return { cause: "No spans arrived from the agent.", cure: cureForSilence };
  return {
    cause: "Spans arrived, but under another trace id.",
    cure: "Have the agent continue the trace in the traceparent that it is given, or return its traceId.",
  };
}

export interface LooseCall {
  call: ToolCall;
  service: unknown;
}

/** Tool calls that began a trace of their own, as they do when the agent loses its context on the way. */
export function looseCallsIn(inbox: Inbox): LooseCall[] {
  return [...inbox.strays].flatMap(([traceId, { spans }]) => {
    const root = spans.find(({ parentId }) => parentId === undefined);
    const call = root && runFromSpans(traceId, spans).toolCalls.find(({ spanId }) => spanId === root.spanId);
    return call ? [{ call, service: root.resource["service.name"] }] : [];
  });
}

/** A loose call from one of the run's services, while the run went on, may well be the run's. */
export function explainLooseCall(run: Run, looseCalls: readonly LooseCall[]): Doubt | undefined {
  const { startNs = 0n, endNs = 0n, spans = [] } = run;
  const loose = looseCalls.find(
    ({ call: { startNs: began = 0n }, service }) =>
      began >= startNs &&
      began <= endNs &&
      spans.some(({ resource }) => resource["service.name"] === service),
  );
  if (!loose) return undefined;
  return {
    cause: `${loose.call.tool} ran during this scenario, but in a trace of its own.`,
    cure: "Start tool spans in the request's context. It is often lost in a thread, a queue or a callback.",
  };
}
