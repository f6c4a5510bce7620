import type { Finding } from "../../rules/finding.ts";
import type { RuleSet } from "../../rules/rule-set.ts";
import type { Run } from "../../run/run.ts";
import { parseResult } from "../../run/values.ts";
import { outcomeOf } from "../call-outcome.ts";
import type { RunField } from "./fields.ts";

export interface Labels {
  good?: boolean | undefined;
  /** For a bad run: the index of its first wrong call, or `Infinity` when the label names none. */
  wrongFrom?: number | undefined;
}

/** How one run stands against its labels. */
export type Mark = "caught" | "missed" | "wronglyStopped" | "flagged";

function wrongFromIn(run: Run, bad: RunField): number | undefined {
  const calls = parseResult(bad.in(run));
  if (bad.wanted !== undefined || !Array.isArray(calls)) return bad.holdsIn(run) ? Infinity : undefined;
  const indexes = calls.map(parseResult) as number[];
  if (!indexes.every((index) => Number.isInteger(index) && run.toolCalls[index])) {
    throw bad.unusable(run, `is not a list of indexes, from 0, of its ${run.toolCalls.length} tool calls`);
  }
  return indexes.length > 0 ? indexes.reduce((first, index) => Math.min(first, index)) : undefined;
}

export function labelsOf(run: Run, good: RunField | undefined, bad: RunField | undefined): Labels {
  return { good: good?.holdsIn(run), wrongFrom: bad && wrongFromIn(run, bad) };
}

function isWriteThatSucceeded(rules: RuleSet, run: Run, index: number): boolean {
  const call = run.toolCalls[index]!;
  if (rules.effectOf(call.tool) === "read") return false;
  const { ok, doubt } = outcomeOf(rules, call);
  return ok || doubt !== undefined;
}

/** `findings` are those made before a call. */
export function marksOf(rules: RuleSet, run: Run, labels: Labels, findings: readonly Finding[]): Mark[] {
  const { good, wrongFrom } = labels;
  const marks: Mark[] = [];
  if (wrongFrom !== undefined)
    marks.push(findings.some(({ call }) => call! <= wrongFrom) ? "caught" : "missed");
  if (good && findings.length > 0) marks.push("flagged");
  if (good && findings.some(({ call }) => isWriteThatSucceeded(rules, run, call!)))
    marks.push("wronglyStopped");
  return marks;
}
