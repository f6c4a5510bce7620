import { modelCallsOf, type Run } from "../../run/run.ts";
import { canonicalJson } from "../../run/values.ts";
import { boundsOf, type StoredSpan } from "../../signoz/stored-span.ts";
import { runFromSpans } from "../../traces/run-from-spans.ts";

/** The run as it would read if every rounded number lay at one end of its range. */
function atBound(run: Run, spans: readonly StoredSpan[], end: 0 | 1): Run {
  const moved = spans.map((span) => {
    const bounds = span.rounded.map((key) => [key, boundsOf(span.attributes[key] as number)[end]]);
    return { ...span, attributes: { ...span.attributes, ...Object.fromEntries(bounds) } };
  });
  return runFromSpans(run.id, moved);
}

/**
 * What can be said of a run while some of its numbers may be rounded. An argument or result that holds one
 * counts as not recorded. Usage only adds up, so the two `extremes` settle any limit on it.
 */
export function despiteRounding(run: Run): { run: Run; extremes: Run[] } {
  const spans = run.spans as StoredSpan[];
  if (spans.every(({ rounded }) => rounded.length === 0)) return { run, extremes: [] };
  const bounds = [atBound(run, spans, 0), atBound(run, spans, 1)];

  const moved = new Map(bounds[1]!.toolCalls.map((call) => [call.spanId, call]));
  const ifExact = (value: unknown, other: unknown): unknown =>
    canonicalJson(value) === canonicalJson(other) ? value : undefined;
  const toolCalls = run.toolCalls.map((call) => {
    const other = moved.get(call.spanId);
    return { ...call, args: ifExact(call.args, other?.args), result: ifExact(call.result, other?.result) };
  });

  const extremes = bounds.map((bound) => {
    const usage = new Map(modelCallsOf(bound).map((call) => [call.spanId, call]));
    const steps = run.steps.map((step) => {
      if (step.type !== "model_call") return step;
      const call = usage.get(step.call.spanId) ?? step.call;
      // A cost that the span does not give was worked out from the settings' prices.
      return { ...step, call: { ...call, cost: call.cost ?? step.call.cost } };
    });
    return { ...run, toolCalls, steps };
  });
  return { run: { ...run, toolCalls }, extremes };
}

/** Whether a rule looks for an attribute's value that a rounded number may have had. */
export function mayMatchRounded(run: Run, mentions: ReadonlySet<string>): boolean {
  return [...mentions].some((mention) => {
    const [, key, wanted] = /^attribute (.*)=(.*)$/s.exec(mention) ?? [];
    if (key === undefined) return false;
    return (run.spans as StoredSpan[]).some(({ rounded, attributes }) => {
      if (!rounded.includes(key)) return false;
      const [least, most] = boundsOf(attributes[key] as number);
      return least <= Number(wanted) && Number(wanted) <= most;
    });
  });
}
