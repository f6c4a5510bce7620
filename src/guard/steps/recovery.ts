import { GuardError } from "../guard-error.ts";
import type { Checkpoint, GuardedCall } from "../records.ts";
import type { RollbackRequest, Signature } from "../requests.ts";
import type { RunState } from "../run-state.ts";
import { type Draft, requireLive } from "./draft.ts";
import { callsUndoneBy, earliestReachable, lastBarrier, rollbackTarget } from "./rollback-target.ts";

export const MAX_RECOVERIES_IN_A_ROW = 3;

export function resumeIfUndone(draft: Draft): void {
  const { state, now } = draft;
  const recovery = state.recoveries.at(-1);
  if (recovery && !recovery.resumed && state.openUndos.size === 0 && !state.ended) {
    draft.emit({ type: "run_resumed", durationMs: now - recovery.at });
  }
}

/** The run has got somewhere, which ends a row of recoveries. */
export function noteProgress(draft: Draft): void {
  const recovery = draft.state.recoveries.at(-1);
  if (recovery && !recovery.recovered && !draft.state.ended) {
    draft.emit({ type: "run_recovered", durationMs: draft.now - recovery.at });
  }
}

function rollBackTo(
  draft: Draft,
  target: Checkpoint,
  cause: { callId: string } | { operator: Signature },
): void {
  const undone = callsUndoneBy(draft.state, target).map(({ callId }) => callId);
  draft.emit({ type: "rolled_back", checkpoint: target.id, undone, ...cause });
  resumeIfUndone(draft);
}

/** Rolls back from a refused call, or stops a run that keeps being refused. */
export function recoverFrom(draft: Draft, offender: GuardedCall): void {
  if (draft.state.recoveriesInARow >= MAX_RECOVERIES_IN_A_ROW) {
    const reason = `${offender.tool} was refused after ${MAX_RECOVERIES_IN_A_ROW} recoveries in a row had made no progress.`;
    draft.emit({ type: "run_stopped", reason });
  } else {
    rollBackTo(draft, rollbackTarget(draft.state, offender), { callId: offender.callId });
  }
}

/** The checkpoint that an operator points at, if the run may go back to it. */
export function operatorTarget(state: RunState, checkpoint: number | undefined): Checkpoint {
  if (state.pendingApprovals.some(({ subject }) => "proposal" in subject && !state.plan)) {
    throw new GuardError("conflict", "The run has not begun: its plan is waiting for approval.");
  }
  const target =
    checkpoint === undefined ? state.latestCheckpoint : state.checkpoints.find(({ id }) => id === checkpoint);
  if (!target)
    throw new GuardError("not_found", `Run "${state.id}" has no checkpoint ${checkpoint} to go back to.`);
  if (checkpoint !== undefined && checkpoint < earliestReachable(state)) {
    const blocker = lastBarrier(state)!;
    const outcome = blocker.ended ? "succeeded" : "may have taken effect";
    throw new GuardError(
      "conflict",
      `A rollback cannot cross ${blocker.tool} (call "${blocker.callId}"): it is irreversible and ${outcome}.`,
    );
  }
  return target;
}

export function rollBackByOperator(draft: Draft, { checkpoint, ...operator }: RollbackRequest): void {
  requireLive(draft);
  rollBackTo(draft, operatorTarget(draft.state, checkpoint), { operator });
}
