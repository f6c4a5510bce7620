// Results from the caller and from operators, and calls that their caller withdraws.
import { Moment } from "../../rules/moment.ts";
import type { Outcome } from "../../rules/past-call.ts";
import { canonicalJson, resultText, shorten } from "../../run/values.ts";
import { type ResultAnswer, undosToRun } from "../answers.ts";
import { GuardError } from "../guard-error.ts";
import type { GuardedCall } from "../records.ts";
import type { CancelRequest, ResultRequest, Signature } from "../requests.ts";
import { deltaBetween } from "../state-delta.ts";
import { type Draft, requireCall, requireRules } from "./draft.ts";
import { noteProgress } from "./recovery.ts";
import { endUndo } from "./undos.ts";

/** The first outcome wins. Hearing it again is harmless; hearing otherwise is a conflict. */
function requireAgreement(
  { callId, ended }: GuardedCall,
  report: ResultRequest,
  result: unknown,
  settled?: Signature,
): void {
  const first = ended!;
  if (report.ok === null && !settled) return;
  const agrees = first.settled
    ? first.ok === report.ok
    : first.reportedOk === report.ok && canonicalJson(first.result) === canonicalJson(result);
  if (agrees && !settled) return;
  const source = first.settled ? "an operator settled it" : "its caller reported it";
  throw new GuardError(
    "conflict",
    `Call "${callId}" already has an outcome: ${source} as ${first.reportedOk ? "ok" : "failed"}.`,
  );
}

function markUnknown(draft: Draft, call: GuardedCall, reason: string, unclear?: Outcome): void {
  if (call.lost === undefined)
    draft.emit({ type: "outcome_unknown", callId: call.callId, reason: shorten(reason, 2000), unclear });
}

function endCall(
  draft: Draft,
  call: GuardedCall,
  report: ResultRequest,
  result: unknown,
  settled?: Signature,
): void {
  const { state, policy } = draft;
  const irreversible = call.decided.effect === "irreversible";
  if (report.ok === null && irreversible)
    return markUnknown(draft, call, resultText(result ?? "No reason was given."));

  const reportedOk = report.ok === true;
  const moment = new Moment(state.history, call, result);
  const { ok, doubt } = settled
    ? { ok: reportedOk, doubt: undefined }
    : policy.rules.tools.outcomeAt(moment, reportedOk);
  if (doubt && irreversible) return markUnknown(draft, call, doubt.cause, { ok, result, doubt });

  const keepsState = report.state !== undefined && !call.past!.undone;
  const { step } = call.decided;
  const isNewStep = step !== undefined && !state.stepsEverCompleted.has(step);
  draft.emit({
    type: "call_ended",
    callId: call.callId,
    ok,
    reportedOk,
    result,
    doubt,
    state: keepsState ? deltaBetween(state.callerStateAt(state.latestCheckpoint), report.state) : undefined,
    undo: (ok || doubt) && !irreversible ? policy.rules.tools.undoAt(moment) : undefined,
    settled,
  });
  if (keepsState) state.knownCallerState = { saved: state.latestCheckpoint.saved, value: report.state };
  if (isNewStep && state.stepsEverCompleted.has(step)) noteProgress(draft);
}

/** `settled` is given when an operator, and not the caller, says how the call ended. */
export function recordOutcome(
  draft: Draft,
  callId: string,
  report: ResultRequest,
  settled?: Signature,
): ResultAnswer {
  const { state } = draft;
  const undo = state.undos.get(callId);
  if (undo) {
    endUndo(draft, undo, report, settled);
    return { ok: undo.status === "done", undo: undosToRun(state) };
  }
  const call = requireCall(draft, callId);
  if (!call.past)
    throw new GuardError("conflict", `Call "${callId}" has not been allowed, so it cannot have a result.`);
  const result = report.unrecorded
    ? undefined
    : (report.result ?? (settled && call.past.outcome?.result) ?? null);
  if (call.ended) {
    requireAgreement(call, report, result, settled);
  } else {
    // The rules say what counts as failure and how to undo. An operator needs neither for an irreversible call.
    if (!settled || call.decided.effect !== "irreversible") requireRules(draft);
    endCall(draft, call, report, result, settled);
  }
  return { ok: call.ended && !call.ended.doubt ? call.ended.ok : null, undo: undosToRun(state) };
}

/** The caller will not run the call. With its `attempt`, that also covers an `allow` that it never heard. */
export function withdraw(draft: Draft, callId: string, { attempt }: CancelRequest): void {
  const call = draft.state.calls.get(callId);
  if (call?.approval && draft.state.openApprovals.has(call.approval)) {
    draft.emit({
      type: "approval_settled",
      approvalId: call.approval.approvalId,
      verdict: "cancel",
      attempt,
    });
  } else if (
    call?.past &&
    !call.ended &&
    call.lost === undefined &&
    attempt !== undefined &&
    attempt === call.decided.attempt
  ) {
    recordOutcome(draft, callId, { ok: false, result: "The caller withdrew the call without running it." });
  }
}
