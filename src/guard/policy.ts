import { type Finding, highestScore } from "../rules/finding.ts";
import { PlanProgress } from "../rules/plan-progress.ts";
import type { Plan } from "../rules/plan.ts";
import { NO_RULES, type RuleSet, withBudget, withPlan } from "../rules/rule-set.ts";
import { type Thresholds, thresholdsOf } from "../settings/thresholds.ts";
import type { Decision, Safeguard } from "./events.ts";

const DEFAULT_APPROVAL_TIMEOUT_MS = 3_600_000;
const MOST_PLANS_KEPT = 100;
const LONGEST_PLAN_KEPT = 20_000;

export interface PolicyOptions {
  rules?: RuleSet | undefined;
  maxBudget?: number | undefined;
  thresholds?: Thresholds | undefined;
  shadow?: boolean | undefined;
  approvalTimeoutMs?: number | undefined;
}

const progressOfPlan = new WeakMap<Plan, PlanProgress>();

/** Needs no rule file, so that any process can roll a run back or show it. */
export function progressOf(plan: Plan): PlanProgress {
  if (!progressOfPlan.has(plan)) progressOfPlan.set(plan, new PlanProgress(plan));
  return progressOfPlan.get(plan)!;
}

/** What this guard holds runs to, and how it turns findings into decisions. */
export class Policy {
  readonly rules: RuleSet;
  readonly safeguards: Safeguard[] = [];
  readonly maxBudget: number | undefined;
  readonly thresholds: Thresholds;
  readonly shadow: boolean;
  readonly approvalTimeoutMs: number;
  readonly #compiled = new WeakMap<object, RuleSet>();
  readonly #recentPlans = new Map<string, Plan>();

  constructor({ rules, maxBudget, thresholds, shadow, approvalTimeoutMs }: PolicyOptions) {
    this.rules = rules ?? NO_RULES;
    if (rules) this.safeguards.push("a rule file");
    if (maxBudget !== undefined) this.safeguards.push("a maximum budget");
    this.maxBudget = maxBudget;
    this.thresholds = thresholds ?? thresholdsOf();
    this.shadow = shadow ?? false;
    this.approvalTimeoutMs = approvalTimeoutMs ?? DEFAULT_APPROVAL_TIMEOUT_MS;
  }

  /** An equal plan that an earlier run had, if there is one, so that it is compiled only once. */
  shared(plan: Plan): Plan {
    const text = JSON.stringify(plan);
    const known = this.#recentPlans.get(text);
    if (known || text.length > LONGEST_PLAN_KEPT) return known ?? plan;
    if (this.#recentPlans.size === MOST_PLANS_KEPT) this.#recentPlans.clear();
    this.#recentPlans.set(text, plan);
    return plan;
  }

  /** Throws an `InputError` if the plan's expressions do not compile. */
  rulesFor(plan: Plan | undefined): RuleSet {
    let rules = this.#compiled.get(plan ?? this);
    if (!rules) {
      rules = plan ? withPlan(this.rules, plan) : this.rules;
      if (this.maxBudget !== undefined) rules = withBudget(rules, this.maxBudget, this.thresholds.pause);
      this.#compiled.set(plan ?? this, rules);
    }
    return rules;
  }

  decisionOn(findings: readonly Finding[]): Decision {
    const score = highestScore(findings);
    if (score >= this.thresholds.stop) return "stop";
    if (score >= this.thresholds.rollback) return "rollback";
    // No threshold lets through what could not be evaluated.
    const unevaluated = findings.some((finding) => finding.verdict === "inconclusive");
    return score >= this.thresholds.pause || unevaluated ? "pause" : "allow";
  }
}
