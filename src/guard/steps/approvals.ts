import type { Settlement } from "../events.ts";
import { GuardError } from "../guard-error.ts";
import type { Approval } from "../records.ts";
import type { ApprovalRequest, Signature } from "../requests.ts";
import type { Draft } from "./draft.ts";
import { recoverFrom } from "./recovery.ts";

const WHY_CLOSED: Record<Settlement, string> = {
  approve: "has been approved",
  reject: "has been rejected",
  expire: "has expired, which counts as a rejection",
  cancel: "is void: the caller withdrew the call",
  void: "is void: the run has moved on",
};

/** An approved call is not released here, but when its caller asks again and it is evaluated afresh. */
function settle(
  draft: Draft,
  { approvalId, subject }: Approval,
  verdict: "approve" | "reject" | "expire",
  signature?: Signature,
): void {
  draft.emit({ type: "approval_settled", approvalId, verdict, ...signature });
  if ("call" in subject) {
    if (verdict !== "approve") recoverFrom(draft, subject.call);
  } else if (verdict === "approve") {
    draft.emit({ type: "plan_adopted", plan: subject.proposal.plan });
  } else if (!draft.state.plan) {
    draft.emit({ type: "run_stopped", reason: `The drafted plan ${WHY_CLOSED[verdict]}.` });
  }
}

export function answerApproval(
  draft: Draft,
  approvalId: string,
  { verdict, ...signature }: ApprovalRequest,
): void {
  const approval = draft.state.approvals.get(approvalId)!;
  if (approval.settled)
    throw new GuardError("conflict", `Approval ${approvalId} ${WHY_CLOSED[approval.settled.verdict]}.`);
  settle(draft, approval, verdict, signature);
}

export function expireApprovals(draft: Draft): void {
  for (const approval of draft.state.pendingApprovals) {
    // The rollback that follows one expiry voids the others.
    if (!approval.settled && approval.expiresAt <= draft.now) settle(draft, approval, "expire");
  }
}
