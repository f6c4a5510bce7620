// The evaluator that test, check and the guard share.
import { MissingEvidence } from "./evidence.ts";
import { causeOf } from "./expression/faults.ts";
import { type Finding, INCONCLUSIVE_SCORE } from "./finding.ts";
import type { Moment } from "./moment.ts";
import type { BegunCall } from "./past-call.ts";
import type { RuleSet } from "./rule-set.ts";
import type { Breach, Ending, Rule } from "./rule.ts";

function failed({ id, score, place }: Rule, breach: Breach): Finding {
  return { rule: id, verdict: "fail", score, ...breach, ...(place && { place }) };
}

function unevaluable({ id, place }: Rule, error: unknown): Finding {
  const why =
    error instanceof MissingEvidence
      ? { message: error.message, cure: error.cure }
      : {
          message: `The rule could not be evaluated: ${causeOf(error)}.`,
          cure: 'Supply the value that it needs, or let the rule allow for this case with "when", has(x.field) or x.?field.orValue(…).',
        };
  return { rule: id, verdict: "inconclusive", score: INCONCLUSIVE_SCORE, ...why, ...(place && { place }) };
}

/** What the rules find in a call that is about to begin. */
export function findingsAtCall({ rules }: RuleSet, moment: Moment): Finding[] {
  const findings: Finding[] = [];
  const call = moment.history.calls.length;
  for (const rule of rules) {
    if (!rule.atCall || (rule.tools && !rule.tools.includes(moment.call.tool))) continue;
    try {
      const breach = rule.atCall(moment);
      if (breach) findings.push({ ...failed(rule, breach), call });
    } catch (error) {
      findings.push({ ...unevaluable(rule, error), call });
    }
  }
  return findings;
}

/** What the rules find once the run is over. */
export function findingsAtEnd({ rules }: RuleSet, ending: Ending): Finding[] {
  const findings: Finding[] = [];
  for (const rule of rules) {
    try {
      for (const breach of rule.atEnd?.(ending) ?? []) findings.push(failed(rule, breach));
    } catch (error) {
      findings.push(unevaluable(rule, error));
    }
  }
  return findings;
}

/** The call as the history must record it, should it begin. */
export function asBegun(rules: RuleSet, moment: Moment): BegunCall {
  const { tool, args } = moment.call;
  return { tool, args, step: rules.stepAt(moment)?.id, spends: spendAt(rules, moment) };
}

function spendAt(rules: RuleSet, moment: Moment): BegunCall["spends"] {
  if (rules.effectOf(moment.call.tool) !== "irreversible") return undefined;
  try {
    return rules.tools.priceAt(moment);
  } catch (error) {
    // A price that is there but unusable has had its own finding. One that was not recorded may be anything.
    return error instanceof MissingEvidence && !moment.history.live ? null : undefined;
  }
}
