import type { Plan } from "../../rules/plan.ts";
import { canonicalJson } from "../../run/values.ts";
import type { PlanAnswer } from "../answers.ts";
import { GuardError } from "../guard-error.ts";
import { checked } from "../requests.ts";
import { widenings } from "../widening.ts";
import { type Draft, newRequest, requireLive, requireRules } from "./draft.ts";

/** Asks a person about a plan. Gives the approval's id. */
export function propose(draft: Draft, plan: Plan, widens: string[] = []): string {
  const request = newRequest(draft);
  draft.emit({ type: "plan_proposed", plan, widens, ...request });
  return request.approvalId;
}

/** A re-plan takes effect at once, unless it widens the plan in force. */
export function replan(draft: Draft, plan: Plan): PlanAnswer {
  requireLive(draft);
  requireRules(draft);
  const { state, policy } = draft;
  const current = state.plan;
  if (!current) throw new GuardError("conflict", `Run "${state.id}" has no approved plan to replace.`);
  if (canonicalJson(plan) === canonicalJson(current))
    return { outcome: "kept", plan: current, reason: "The new plan is the same." };
  checked(() => policy.rulesFor(plan));
  const widens = widenings(
    current,
    plan,
    (tool) => policy.rulesFor(current).effectOf(tool) === "irreversible",
  );

  // An earlier proposal was shown against a plan, or asks for one, that this replaces.
  for (const { approvalId, subject } of state.pendingApprovals) {
    if ("proposal" in subject) draft.emit({ type: "approval_settled", approvalId, verdict: "void" });
  }
  if (widens.length === 0) {
    draft.emit({ type: "plan_adopted", plan });
    return { outcome: "adopted", plan };
  }
  return { outcome: "pending", plan: current, approvalId: propose(draft, plan, widens), widens };
}
