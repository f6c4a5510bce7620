// Two instrumentations may each record a call without one span being under the other: a framework's
// callbacks and the patched model client, say. Parallel calls look much the same, so twins need evidence.
import { compare } from "../run/lists.ts";
import type { Span } from "../run/span.ts";

/** `same`: what both recorded of the call's content agrees. `unsure`: nothing contradicts. */
export type Likeness = "same" | "unsure" | "different";

/** Looking further back would take quadratic time on a wide fan-out. */
const MAX_OPEN = 64;

function recorderOf({ scope, name }: Span): string {
  return scope ?? name;
}

/** Each call once. The twin that began first is kept, and `join` adds to it what the other knows. */
export function withoutTwins<Call>(
  calls: Call[],
  spanOf: (call: Call) => Span,
  likeness: (first: Call, second: Call) => Likeness,
  join: (kept: Call, twin: Call) => void,
): Call[] {
  const twins = new Set<Call>();
  let open: { call: Call; span: Span; recorders: string[] }[] = [];
  for (const call of calls.toSorted((a, b) => compare(spanOf(a).startNs, spanOf(b).startNs))) {
    const span = spanOf(call);
    open = open.filter((other) => other.span.endNs > span.startNs).slice(-MAX_OPEN);
    const first = open.find((other) => {
      if (other.recorders.includes(recorderOf(span))) return false;
      if (other.span.resource["service.name"] !== span.resource["service.name"]) return false;
      const like = likeness(other.call, call);
      return (
        like === "same" || (like === "unsure" && span.scope !== undefined && other.span.scope !== undefined)
      );
    });
    if (first) {
      first.recorders.push(recorderOf(span));
      join(first.call, call);
      twins.add(call);
    } else open.push({ call, span, recorders: [recorderOf(span)] });
  }
  return calls.filter((call) => !twins.has(call));
}
