import { Moment } from "../../rules/moment.ts";
import { type CallAnswer, duplicateAnswer, undosToRun } from "../answers.ts";
import { GuardError } from "../guard-error.ts";
import type { Undo } from "../records.ts";
import type { CallRequest, ResultRequest, Signature } from "../requests.ts";
import { callKey, type RunState } from "../run-state.ts";
import { type Draft, requireRules } from "./draft.ts";
import { resumeIfUndone } from "./recovery.ts";

/** The answer to every other call while a rollback is not finished. */
export function heldByUndos(state: RunState): CallAnswer {
  const [first] = state.openUndos;
  const failed = [...state.openUndos].find(({ status }) => status === "failed");
  const explanation = failed
    ? `The undo "${failed.callId}" (${failed.tool}) failed. An operator has to settle it before the run goes on.`
    : `The run was rolled back. Run the undo "${first!.callId}" (${first!.tool}) and post its result before any other call.`;
  return { decision: "pause", score: 0, findings: [], explanation, undo: undosToRun(state) };
}

/** Asking before an undo is optional. It keeps two callers from both running it. */
export function claimUndo(draft: Draft, undo: Undo, request: CallRequest): CallAnswer {
  if (callKey(undo) !== callKey(request)) {
    throw new GuardError(
      "conflict",
      `"${undo.callId}" is the id of an undo with another tool or other arguments.`,
    );
  }
  const allow: CallAnswer = { decision: "allow", score: 0, findings: [] };
  if (undo.status === "done" || undo.status === "failed")
    return duplicateAnswer({ ok: undo.status === "done", result: undo.result });
  if (undo.status === "running" && request.attempt !== undefined && request.attempt === undo.attempt)
    return allow;
  const mayRepeat = draft.policy.rulesFor(draft.state.plan).effectOf(undo.tool) !== "irreversible";
  if (undo.status === "running" && !mayRepeat) return duplicateAnswer(undefined);
  draft.emit({ type: "undo_began", callId: undo.callId, attempt: request.attempt });
  return allow;
}

function undoSucceeded(draft: Draft, undo: Undo, { ok, result = null }: ResultRequest): boolean {
  requireRules(draft);
  return draft.policy.rules.tools.outcomeAt(new Moment(draft.state.history, undo, result), ok === true).ok;
}

export function endUndo(draft: Draft, undo: Undo, report: ResultRequest, settled?: Signature): void {
  const ok = settled ? report.ok === true : undoSucceeded(draft, undo, report);
  if (undo.status === (ok ? "done" : "failed")) return;
  // Only a person can say that what a failed undo left behind has been dealt with.
  if (undo.status === "done" || (undo.status === "failed" && !settled)) {
    throw new GuardError(
      "conflict",
      `The undo "${undo.callId}" ${undo.status === "done" ? "is already done" : "has failed; an operator must settle it"}.`,
    );
  }
  draft.emit({ type: "undo_ended", callId: undo.callId, ok, result: report.result ?? null, settled });
  resumeIfUndone(draft);
}
