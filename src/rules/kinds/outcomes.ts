// Rules on how calls ended. Nothing can prevent that, so they are judged when the run is over.
import { z } from "zod";
import { amountSchema } from "../../input/schemas.ts";
import { resultText, shorten } from "../../run/values.ts";
import { LACKS, MissingEvidence } from "../evidence.ts";
import type { Outcome } from "../past-call.ts";
import { type Breach, type Check, defineKind, listOf, mentionsOfTools, toolsSchema } from "../rule.ts";

const tool = toolsSchema.optional().describe("Look only at these tools.");

function everyOutcome(
  named: string | string[] | undefined,
  judge: (tool: string, outcome: Outcome) => Breach | undefined,
): Check {
  const tools = listOf(named);
  return {
    mentions: mentionsOfTools(tools),
    *atEnd({ history }) {
      // A call that cannot be judged must not hide a later one that fails.
      let unjudged: Error | undefined;
      for (const call of history.calls) {
        if (tools && !tools.includes(call.tool)) continue;
        try {
          if (!call.outcome) throw new MissingEvidence(LACKS.outcome(call.tool));
          const breach = judge(call.tool, call.outcome);
          if (breach) yield { ...breach, call: call.index };
        } catch (error) {
          unjudged ??= error as Error;
        }
      }
      if (unjudged) throw unjudged;
      history.requireAllCalls(tools);
    },
  };
}

export const noToolErrors = defineKind(
  { no_tool_errors: z.literal(true).describe("No tool call failed."), tool },
  (spec) =>
    everyOutcome(spec.tool, (name, { ok, doubt, result }) => {
      if (doubt) throw new MissingEvidence(doubt);
      if (ok) return undefined;
      const actual = result === undefined ? "a failure" : shorten(resultText(result), 200);
      return { message: `${name} failed.`, expected: "no tool fails", actual };
    }),
);

export const maxToolDuration = defineKind(
  { max_tool_duration_ms: amountSchema.describe("The longest that one tool call may take."), tool },
  ({ max_tool_duration_ms: limit, tool }) =>
    everyOutcome(tool, (name, { durationMs }) => {
      if (durationMs === undefined) throw new MissingEvidence(LACKS.time);
      if (durationMs <= limit) return undefined;
      const actual = `${Number(durationMs.toFixed(3))} ms`;
      return {
        message: `${name} took ${actual}; the limit is ${limit}.`,
        expected: `at most ${limit} ms`,
        actual,
      };
    }),
);
