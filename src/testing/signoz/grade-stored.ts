// Grading a run that was read from SigNoz. A rule's answer stands only if all that SigNoz blurs leaves it the same.
import type { Finding } from "../../rules/finding.ts";
import { gradeRun } from "../../rules/grade.ts";
import type { RuleSet } from "../../rules/rule-set.ts";
import type { Run } from "../../run/run.ts";
import { shorten } from "../../run/values.ts";
import { type Doubt, inconclusive } from "../result.ts";
import { despiteRounding, mayMatchRounded } from "./rounded-run.ts";
import { countOrders, everyOrder, tiesThatMatter } from "./tied-calls.ts";

/** Orders times steps. */
const MOST_WORK = 100_000;

const ROUNDED: Doubt = {
  cause: "SigNoz rounds numbers, and gave no exact value for one that this rule turns on.",
  cure: "Let the credential reach SigNoz's trace waterfall API, or record the number as text.",
};
const NESTED: Doubt = {
  cause: "SigNoz stores a list as text and takes a map apart, so this rule cannot match one.",
  cure: "Match the text or the dotted keys, or use the embedded receiver.",
};

function unordered(run: Run, ties: number[][]): Doubt {
  const tools = new Set(ties.flat().map((index) => run.toolCalls[index]!.tool));
  return {
    cause: `Calls of ${shorten([...tools].join(", "), 200)} have the same start time, and SigNoz does not keep which came first.`,
    cure: "Give tool spans a startTime finer than a millisecond, or use the embedded receiver.",
  };
}

/** For each rule that did not pass, its worst verdict. */
function verdictsOf(findings: readonly Finding[]): Map<string, string> {
  const verdicts = new Map<string, string>();
  for (const { rule, verdict } of findings) if (verdicts.get(rule) !== "fail") verdicts.set(rule, verdict);
  return verdicts;
}

export function gradeStored(rules: RuleSet, stored: Run): Finding[] {
  const { run, extremes } = despiteRounding(stored);
  const findings = gradeRun(rules, run);
  const verdicts = verdictsOf(findings);
  const doubts = new Map<string, Doubt>();
  const compare = (readings: Iterable<Run>, doubt: Doubt): void => {
    for (const reading of readings) {
      const others = verdictsOf(gradeRun(rules, reading));
      for (const { id } of rules.rules) if (others.get(id) !== verdicts.get(id)) doubts.set(id, doubt);
    }
  };

  compare(extremes, ROUNDED);
  for (const { id, mentions } of rules.rules) {
    if (mayMatchRounded(run, mentions)) doubts.set(id, ROUNDED);
    if (mentions.has("nested attribute")) doubts.set(id, NESTED);
  }

  const ties = tiesThatMatter(rules, stored);
  if (ties.length > 0 && countOrders(ties) * run.steps.length <= MOST_WORK) {
    compare(everyOrder(run, ties), unordered(run, ties));
  } else if (ties.length > 0) {
    for (const rule of rules.rules) {
      const own = tiesThatMatter(rules.with({ rules: [rule] }), stored);
      if (own.length > 0) doubts.set(rule.id, unordered(run, own));
    }
  }

  const open = rules.rules.flatMap(({ id, place }) =>
    doubts.has(id) ? [{ ...inconclusive(id, doubts.get(id)!), ...(place && { place }) }] : [],
  );
  return [...findings.filter(({ rule }) => !doubts.has(rule)), ...open];
}
