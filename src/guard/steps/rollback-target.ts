// Where a rollback goes, and which calls it takes back.
import { progressOf } from "../policy.ts";
import type { Checkpoint, GuardedCall } from "../records.ts";
import type { RunState } from "../run-state.ts";

/** Of the irreversible calls that succeeded or may have, the one that a rollback would meet first. */
export function lastBarrier(state: RunState): GuardedCall | undefined {
  return state.checkpoints.findLast((checkpoint) => checkpoint.call?.barrier === checkpoint)?.call;
}

function checkpointsAfter({ checkpoints }: RunState, checkpoint: Checkpoint): Checkpoint[] {
  return checkpoints.slice(checkpoints.lastIndexOf(checkpoint) + 1);
}

/** The checkpoint that the plan alone would choose for a refused call. */
function wantedCheckpoint(state: RunState, offender: GuardedCall): Checkpoint {
  if (!state.plan) return state.latestCheckpoint;
  const progress = progressOf(state.plan);
  const orders = new Map<string | undefined, number>(progress.steps.map(({ id, order }) => [id, order]));
  const offendingOrder = orders.get(offender.decided.step) ?? Infinity;
  let wanted = state.checkpoints[0]!;
  for (const step of progress.steps) {
    if (step.order >= offendingOrder) break;
    const completion = progress.completion(state.history, step);
    const checkpoint = completion && state.allowed[completion.index]!.checkpoint;
    if (checkpoint && checkpoint.id > wanted.id) wanted = checkpoint;
  }
  // A step ends with its last repeat. Taking back a second search would bring back the first one's prices.
  for (const checkpoint of checkpointsAfter(state, wanted)) {
    const { decided, ended } = checkpoint.call!;
    if (checkpoint.kind !== "result" || !ended!.ok) continue;
    const order = orders.get(decided.step);
    if (order !== undefined && order >= offendingOrder) break;
    if (order !== undefined) wanted = checkpoint;
  }
  return wanted;
}

export function rollbackTarget(state: RunState, offender: GuardedCall): Checkpoint {
  const wanted = wantedCheckpoint(state, offender);
  // Only checkpoints after the wanted one are looked at, so the cost does not grow with the run.
  const reached = state.checkpoints.findLast(
    (checkpoint) => checkpoint === wanted || checkpoint.call?.barrier === checkpoint,
  );
  return reached!;
}

/** Newest first. */
export function callsUndoneBy(state: RunState, target: Checkpoint): GuardedCall[] {
  const ended = checkpointsAfter(state, target).flatMap(({ kind, call }) =>
    kind === "result" ? [call!] : [],
  );
  // A read that is no step of a plan leaves nothing to take back, and its result is still to come.
  const running = [...state.running].filter(
    ({ decided }) => decided.effect !== "read" || decided.step !== undefined,
  );
  return [...ended, ...running]
    .filter((call) => !call.barrier && !call.past!.undone)
    .sort((a, b) => b.past!.index - a.past!.index);
}

/** The lowest checkpoint id that an operator may point at. */
export function earliestReachable(state: RunState): number {
  const barrier = lastBarrier(state)?.barrier;
  // The checkpoint made just before a call of unknown outcome is on the wrong side of that call.
  return barrier ? barrier.id + Number(barrier.kind === "pre_irreversible") : 0;
}
