import type { Moment } from "../moment.ts";
import type { Breach } from "../rule.ts";
import type { CallPattern } from "./matching.ts";

/** The breach, if this call begins before any matching call has succeeded. Serves `before` and `after`. */
export function requireEarlier(earlier: CallPattern, { history, call }: Moment): Breach | undefined {
  if (earlier.hasSucceeded(history)) return undefined;
  earlier.requireOutcomes(history, { runIsOver: false });
  return {
    message: `${call.tool} was called before a successful ${earlier.label}.`,
    expected: `a successful ${earlier.label} before ${call.tool}`,
    actual: earlier.whyNone(history),
  };
}
