// How a graded attempt is put into words, whether it has just run or was recorded.
import { type Finding, verdictOf } from "../rules/finding.ts";
import { usageOf } from "../run/usage.ts";
import type { Material } from "./material.ts";
import { outlineOf } from "./outline.ts";
import { type Doubt, inconclusive, type Outcome } from "./result.ts";
import { partsOf, type Scenario } from "./scenarios/load.ts";
import { excerpt } from "./secrets.ts";

const KEPT_REPLY_LENGTH = 10_000;

const ONLY_SKIPPED: Doubt = {
  cause: "Nothing was checked: this scenario has only judge checks, and they were skipped.",
  cure: "Leave out --no-judge, or add another assertion.",
};

/** Tokens and cost, where the whole of them is known. */
function spendingIn({ run, doubt }: Material): Pick<Outcome, "tokens" | "cost"> {
  if (doubt || run.gaps.some(({ missing }) => missing !== "tools")) return {};
  const { inputTokens, outputTokens, cost } = usageOf(run);
  const counted = inputTokens.total !== null && outputTokens.total !== null;
  return {
    tokens: counted ? inputTokens.atLeast + outputTokens.atLeast : undefined,
    cost: cost.total === null ? undefined : Number(cost.total.toPrecision(12)),
  };
}

export function outcomeFrom(findings: Finding[], material: Material): Outcome {
  const { run, reply } = material;
  const traceId = run.spans?.[0]?.traceId;
  return {
    verdict: verdictOf(findings),
    findings,
    traceId,
    reply: reply && excerpt(reply, KEPT_REPLY_LENGTH),
    ...spendingIn(material),
    outline: traceId === undefined ? undefined : outlineOf(run, findings),
  };
}

/** The outcome under `--no-judge`, which cannot be a pass if nothing else was checked. */
export function withoutJudge(outcome: Outcome, scenario: Scenario): Outcome {
  const parts = partsOf(scenario);
  const checks = parts.flatMap(({ outputChecks }) => outputChecks);
  const skipped = checks.filter((check) => "criterion" in check).map(({ expected }) => `judge: ${expected}`);
  if (skipped.length === 0) return outcome;
  const unchecked = skipped.length === checks.length && parts.every(({ rules }) => rules.rules.length === 0);
  const findings = unchecked ? [...outcome.findings, inconclusive("judge", ONLY_SKIPPED)] : outcome.findings;
  return { ...outcome, verdict: verdictOf(findings), findings, skipped };
}
