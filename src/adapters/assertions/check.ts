import { AssertionError } from "node:assert";
import { Field } from "../../input/field.ts";
import { InputError } from "../../input/input-error.ts";
import { readText } from "../../input/read-text.ts";
import { type Finding, type Verdict, verdictOf } from "../../rules/finding.ts";
import { gradeRun } from "../../rules/grade.ts";
import { compileRuleFile, parseRuleFile, type RuleSet } from "../../rules/rule-set.ts";
import type { Run } from "../../run/run.ts";
import { outlineOf } from "../../testing/outline.ts";
import { explain } from "../../testing/reporters/explain.ts";

/** A rule file's path, its content as an object, a list of rules, or one rule. */
export type Rules = string | object;

export interface RunCheck {
  verdict: Verdict;
  findings: Finding[];
  /** The verdict and its reasons, as `spanwarden test` prints them. */
  explanation: string;
}

const HEADINGS: Record<Verdict, string> = {
  pass: "The run follows the rules.",
  fail: "The run breaks the rules.",
  inconclusive: "Inconclusive: the run does not show whether it follows the rules.",
};

function ruleSetOf(rules: Rules): RuleSet {
  if (typeof rules === "string") return parseRuleFile(readText(rules), rules);
  // The copy also brings objects out of Jest's sandbox, where they have other prototypes.
  const copy: unknown = structuredClone(rules);
  const isFile = typeof copy === "object" && copy !== null && "rules" in copy;
  return compileRuleFile(new Field(isFile ? copy : { rules: [copy].flat() }));
}

/** Grades a run. It throws only for bad input. */
export function checkRun(run: Run, rules: Rules): RunCheck {
  if (!Array.isArray(run?.steps) || !Array.isArray(run.toolCalls)) {
    const sources = "runFromSpans, runFromMessages, await runFromFile or await recordRun";
    throw new InputError(`This is not a run. Make one with ${sources}.`);
  }
  const ruleSet = ruleSetOf(rules);
  if (ruleSet.rules.length === 0) throw new InputError("There are no rules to check.");
  const findings = gradeRun(ruleSet, run);
  const verdict = verdictOf(findings);
  const lines = explain({ name: run.id, verdict, findings, outline: outlineOf(run, findings) });
  return { verdict, findings, explanation: [HEADINGS[verdict], "", ...lines].join("\n").trimEnd() };
}

/** Throws an `AssertionError` unless the run passes. */
export function assertRun(run: Run, rules: Rules): void {
  const { verdict, explanation } = checkRun(run, rules);
  if (verdict !== "pass") throw new AssertionError({ message: explanation, stackStartFn: assertRun });
}

/** For declaring the matchers to Vitest or Jest. */
export interface RuleMatchers<Returned = void> {
  toFollowRules(rules: Rules): Returned;
}

/** For `expect.extend`. */
export const matchers = {
  toFollowRules(
    this: { isNot?: boolean | undefined },
    run: Run,
    rules: Rules,
  ): { pass: boolean; message: () => string } {
    const { verdict, explanation } = checkRun(run, rules);
    // The runner turns `pass` round under `.not`, and missing evidence must fail either way.
    const pass = verdict === "inconclusive" ? this.isNot === true : verdict === "pass";
    const lead = verdict === "pass" ? "Expected a rule to be broken. " : "";
    return { pass, message: () => lead + explanation };
  },
};
