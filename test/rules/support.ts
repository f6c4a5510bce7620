import { gradeRun } from "../../src/rules/grade.ts";
import { parseRuleFile } from "../../src/rules/rule-set.ts";
import type { ModelCall, Run, ToolCall } from "../../src/run/run.ts";

type Call = Partial<ToolCall> & { tool: string };
/** Text is a user message, and a list is calls that overlap. */
export type Happening = string | Call | Call[] | { usage: ModelCall };

export function runOf(happenings: Happening[], rest: Partial<Run> = {}): Run {
  const run: Run = { id: "run", steps: [], toolCalls: [], gaps: [], ...rest };
  for (const happening of happenings) {
    if (typeof happening === "string") {
      run.steps.push({ type: "user_message", text: happening });
    } else if ("usage" in happening) {
      run.steps.push({ type: "model_call", call: happening.usage });
    } else {
      const indexes = [happening]
        .flat()
        .map((call) => run.toolCalls.push({ args: {}, result: "done", ok: true, done: true, ...call }) - 1);
      for (const type of ["call_began", "call_ended"] as const)
        run.steps.push(...indexes.map((call) => ({ type, call })));
    }
  }
  return run;
}

export function grade(rules: string, happenings: Happening[], rest?: Partial<Run>) {
  return gradeRun(parseRuleFile(rules, "rules.yaml"), runOf(happenings, rest));
}

/** Findings in short: "fail@2" at a call, "inconclusive" for the whole run. */
export function brief(findings: ReturnType<typeof grade>) {
  return findings.map(({ verdict, call }) => (call === undefined ? verdict : `${verdict}@${call}`));
}

export function verdicts(rule: string, happenings: Happening[], rest?: Partial<Run>) {
  return brief(grade(`rules: [${rule}]`, happenings, rest));
}

/** What an expression gives at a call with these arguments, after those happenings. */
export function valueOf(
  expression: string,
  args: unknown = {},
  before: Happening[] = [],
  rest?: Partial<Run>,
) {
  const rules = JSON.stringify({ rules: [{ tool: "probe", require: expression }] });
  const [finding] = grade(rules, [...before, { tool: "probe", args }], rest);
  return finding ? (finding.verdict === "fail" ? false : finding.message) : true;
}
