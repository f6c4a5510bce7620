import { findingsAtCall } from "../../rules/evaluate.ts";
import { type Finding, highestScore } from "../../rules/finding.ts";
import { Moment } from "../../rules/moment.ts";
import type { RuleSet } from "../../rules/rule-set.ts";
import { answerFor, type CallAnswer, duplicateAnswer } from "../answers.ts";
import type { CallDecided, Decision } from "../events.ts";
import { explainFindings } from "../explanation.ts";
import { GuardError } from "../guard-error.ts";
import type { GuardedCall } from "../records.ts";
import type { CallRequest } from "../requests.ts";
import { callKey } from "../run-state.ts";
import { type Draft, newRequest, requireRules } from "./draft.ts";
import { noteProgress, recoverFrom } from "./recovery.ts";
import { REJECTED_CALL, safetyFindings, UNKNOWN_OUTCOME } from "./safety.ts";
import { claimUndo, heldByUndos } from "./undos.ts";

/** What SigNoz knows of earlier violations. `unasked` makes `decide` come back if it would matter. */
export type Advice = { violations: number; detail?: string } | "unavailable" | "unasked" | undefined;

export const NEEDS_ADVICE = Symbol("needs advice");

function priceOrNothing(rules: RuleSet, moment: Moment): number | undefined {
  try {
    return rules.tools.priceAt(moment);
  } catch {
    return undefined;
  }
}

function keyOf({ rule, verdict, score, message, actual }: Finding): string {
  return JSON.stringify([rule, verdict, score, message, actual]);
}

/** The findings that the call's approval does not cover. It covers what it showed, at the price that it showed. */
function notWaived(
  findings: Finding[],
  price: number | undefined,
  { approval, decided: shown }: GuardedCall,
  rules: RuleSet,
  { history, call }: Moment,
): Finding[] {
  if (price !== shown.price) return findings;
  const waived = new Set(shown.findings.map(keyOf));
  const changed = findings.filter((finding) => !waived.has(keyOf(finding)));
  if (changed.length === 0) return changed;
  // A rule that reads the clock never says the same thing twice, so see whether only the clock has moved.
  const whenAsked = new Moment(history, {
    ...call,
    timeMs: approval!.askedAt,
    elapsedMs: approval!.askedAfterMs,
  });
  const unchanged = findingsAtCall(rules, whenAsked).filter((finding) => waived.has(keyOf(finding)));
  return changed.filter(
    ({ rule, verdict }) => !unchanged.some((finding) => finding.rule === rule && finding.verdict === verdict),
  );
}

/** A rejected call rolls back wherever the thresholds stand. */
function decisionOn({ policy }: Draft, findings: readonly Finding[]): Decision {
  const others = findings.filter(({ rule }) => rule !== REJECTED_CALL);
  const decision = policy.decisionOn(others);
  return decision !== "stop" && others.length < findings.length ? "rollback" : decision;
}

function evaluate(
  draft: Draft,
  request: CallRequest,
  known: GuardedCall | undefined,
  advice: Advice,
): CallDecided | typeof NEEDS_ADVICE {
  const { state, policy, now } = draft;
  const { callId, tool, args, attempt } = request;
  const rules = policy.rulesFor(state.plan);
  const moment = new Moment(state.history, { tool, args, timeMs: now, elapsedMs: state.elapsedMs(now) });
  const effect = rules.effectOf(tool);
  const price = priceOrNothing(rules, moment);
  const findings = [...findingsAtCall(rules, moment), ...safetyFindings(draft, request, effect)];
  const approved = known?.approval?.settled?.verdict === "approve";
  let decision = decisionOn(draft, approved ? notWaived(findings, price, known, rules, moment) : findings);

  const advisable = decision === "allow" && !approved && highestScore(findings) > 0;
  if (advisable && advice === "unasked") return NEEDS_ADVICE;
  if (advisable && typeof advice === "object" && advice.violations > 0) {
    const message = `SigNoz has ${advice.violations} earlier violation${advice.violations === 1 ? "" : "s"} by this run or agent.${advice.detail ? ` ${advice.detail}` : ""}`;
    findings.push({
      rule: "signoz.earlier-violations",
      verdict: "fail",
      score: policy.thresholds.pause,
      message,
      call: state.history.calls.length,
    });
    decision = "pause";
  }
  return {
    type: "call_decided",
    callId,
    tool,
    args: known ? undefined : args,
    decision: policy.shadow ? "allow" : decision,
    shadow: policy.shadow ? decision : undefined,
    score: highestScore(findings),
    findings,
    explanation: findings.length > 0 ? explainFindings(state, request, findings) : undefined,
    effect,
    step: rules.stepAt(moment)?.id,
    price,
    attempt,
    request: decision === "pause" && !policy.shadow ? newRequest(draft) : undefined,
    signoz: advisable && advice === "unavailable" ? advice : undefined,
  };
}

/** A call that waited only for an earlier one's outcome needs nobody once that has come. */
function waitIsOver({ state, policy }: Draft, { tool, decided }: GuardedCall): boolean {
  const others = decided.findings.filter(({ rule }) => rule !== UNKNOWN_OUTCOME);
  return policy.decisionOn(others) === "allow" && !state.unknownCalls.some((call) => call.tool === tool);
}

/** The answer, where the call's own past or the run's status gives it without any rule. */
function answerFromState(
  draft: Draft,
  request: CallRequest,
  known: GuardedCall | undefined,
): CallAnswer | undefined {
  const { state, policy } = draft;
  if (known && callKey(known) !== callKey(request)) {
    throw new GuardError(
      "conflict",
      `Call "${request.callId}" was first made with another tool or other arguments.`,
    );
  }
  if (known?.past) {
    const replyWasLost =
      request.attempt !== undefined &&
      request.attempt === known.decided.attempt &&
      !known.ended &&
      known.lost === undefined;
    return replyWasLost ? answerFor(state, known) : duplicateAnswer(known.ended, known.past.undone);
  }
  if (state.ended || known?.recovery) return answerFor(state, known);
  // A poll that was under way must not bring a withdrawn call back, but a fresh attempt may.
  const withdrawn = known?.approval?.settled?.verdict === "cancel";
  if (withdrawn && [undefined, known.withdrawnBy, known.decided.attempt].includes(request.attempt)) {
    throw new GuardError(
      "conflict",
      `Call "${request.callId}" was withdrawn. Make it again with a new attempt or callId.`,
    );
  }
  if (policy.shadow) return undefined;
  if (known && !known.approval!.settled && !waitIsOver(draft, known)) return answerFor(state, known);
  if (state.openUndos.size > 0) return heldByUndos(state);
  const draftPlan = state.plan
    ? undefined
    : state.pendingApprovals.find(({ subject }) => "proposal" in subject);
  if (!draftPlan) return undefined;
  const explanation = "The drafted plan is waiting for a person's approval.";
  return { decision: "pause", score: 0, findings: [], explanation, approvalId: draftPlan.approvalId };
}

export function decide(draft: Draft, request: CallRequest, advice: Advice): CallAnswer | typeof NEEDS_ADVICE {
  const { state } = draft;
  const undo = state.undos.get(request.callId);
  if (undo) return claimUndo(draft, undo, request);
  const known = state.calls.get(request.callId);
  const answer = answerFromState(draft, request, known);
  if (answer) return answer;

  requireRules(draft);
  const decided = evaluate(draft, request, known, advice);
  if (decided === NEEDS_ADVICE) return decided;
  if (known?.approval && !known.approval.settled) {
    draft.emit({ type: "approval_settled", approvalId: known.approval.approvalId, verdict: "void" });
  }
  draft.emit(decided);
  const call = state.calls.get(request.callId)!;
  if (decided.decision === "allow" && !state.plan) noteProgress(draft);
  if (decided.decision === "rollback") recoverFrom(draft, call);
  if (decided.decision === "stop") {
    const worst = decided.findings.find(({ score }) => score === decided.score)!;
    draft.emit({ type: "run_stopped", reason: `${call.tool} broke the rule ${worst.rule}.` });
  }
  return answerFor(state, call);
}
