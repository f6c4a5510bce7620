// Limits on what a whole run uses up. Each is checked at every call, and again at the end.
import { amountSchema } from "../../input/schemas.ts";
import type { Gap } from "../../run/run.ts";
import type { Tally, Usage } from "../../run/usage.ts";
import { LACKS, MissingEvidence } from "../evidence.ts";
import type { History } from "../history.ts";
import { type Breach, defineKind, type RuleKind } from "../rule.ts";

/** What is known to have been used, and what is lacking for that to be all. */
interface Reading {
  atLeast: number;
  lack: Pick<Gap, "cause" | "cure"> | undefined;
}

type Meter = (history: History, elapsedMs: number | undefined) => Reading;

function format(amount: number): string {
  return amount.toLocaleString("en-US", { maximumFractionDigits: 6 });
}

function runLimit(key: string, unit: string, meter: Meter, mentions: string[]): RuleKind {
  return defineKind({ [key]: amountSchema.describe(`The most ${unit} that a run may use.`) }, (spec) => {
    const limit = spec[key]!;
    const breachOf = ({ atLeast, lack }: Reading, needsAll: boolean): Breach | undefined => {
      // Sums of prices carry binary rounding noise, which must not tip a run over its limit.
      if (Number(atLeast.toPrecision(12)) > limit) {
        const message = `The run used ${format(atLeast)} ${unit}; the limit is ${format(limit)}.`;
        return { message, expected: `at most ${format(limit)}`, actual: format(atLeast) };
      }
      if (lack && needsAll) throw new MissingEvidence(lack);
      return undefined;
    };
    return {
      mentions,
      atCall: ({ history, call }) => breachOf(meter(history, call.elapsedMs), history.live),
      *atEnd({ history, elapsedMs }) {
        const breach = breachOf(meter(history, elapsedMs), true);
        if (breach) yield breach;
      },
    };
  });
}

function usageLimit(
  key: string,
  unit: string,
  tallies: (usage: Usage) => Tally[],
  lack: Reading["lack"],
): RuleKind {
  const meter: Meter = ({ usage, gaps }) => {
    const parts = tallies(usage);
    return {
      atLeast: parts.reduce((sum, part) => sum + part.atLeast, 0),
      lack:
        gaps.find((gap) => gap.missing !== "tools") ??
        (parts.some((part) => part.total === null) ? lack : undefined),
    };
  };
  return runLimit(key, unit, meter, ["usage"]);
}

const stopwatch: Meter = (_history, elapsedMs) => ({
  atLeast: elapsedMs ?? 0,
  lack: elapsedMs === undefined ? LACKS.time : undefined,
});

export const runLimits = [
  usageLimit("max_total_tokens", "tokens", (usage) => [usage.inputTokens, usage.outputTokens], LACKS.tokens),
  usageLimit("max_input_tokens", "input tokens", (usage) => [usage.inputTokens], LACKS.tokens),
  usageLimit("max_output_tokens", "output tokens", (usage) => [usage.outputTokens], LACKS.tokens),
  usageLimit("max_model_calls", "model calls", (usage) => [usage.modelCalls], LACKS.modelCalls),
  usageLimit("max_cost", "in model costs", (usage) => [usage.cost], LACKS.cost),
  runLimit("max_duration_ms", "ms", stopwatch, ["now"]),
];
