// How each event changes a run. Replaying a journal is this and nothing else.
import type { CallDecided, CallEnded, GuardEvent, Request, RolledBack } from "./events.ts";
import type { Approval, Checkpoint, GuardedCall, Recovery, Undo } from "./records.ts";
import { callKey, RunState } from "./run-state.ts";
import type { Delta } from "./state-delta.ts";

type EventOf<Type> = Extract<GuardEvent, { type: Type }>;

function addCheckpoint(
  state: RunState,
  checkpoint: Omit<Checkpoint, "id" | "saved">,
  delta?: Delta,
): Checkpoint {
  const before = state.latestCheckpoint.saved;
  state.checkpoints.push({ id: state.eventCount, saved: delta ? { delta, before } : before, ...checkpoint });
  state.checkpointsMade++;
  return state.latestCheckpoint;
}

function ask(
  state: RunState,
  { approvalId, expiresAt }: Request,
  subject: Approval["subject"],
  at: number,
): Approval {
  const approval = { approvalId, expiresAt, askedAt: at, askedAfterMs: state.elapsedMs(at), subject };
  state.approvals.set(approvalId, approval);
  state.openApprovals.add(approval);
  return approval;
}

function voidApprovals(state: RunState, at: number, recovery?: Recovery): void {
  for (const approval of state.openApprovals) {
    approval.settled ??= { verdict: "void", at };
    if (recovery && "call" in approval.subject) approval.subject.call.recovery = recovery;
  }
  state.openApprovals.clear();
}

function oweUndo(state: RunState, of: GuardedCall): void {
  const call = of.ended?.undo;
  if (!call) return;
  let callId = `undo-${of.past!.index}`;
  while (state.calls.has(callId)) callId += "-";
  const undo: Undo = { ...call, callId, of, status: call.problem === undefined ? "pending" : "failed" };
  state.undos.set(callId, undo);
  state.openUndos.add(undo);
}

function callDecided(state: RunState, decided: CallDecided, at: number): void {
  const { callId, tool, args, request } = decided;
  const call = state.calls.get(callId) ?? { callId, tool, args, decided };
  call.decided = decided;
  state.calls.set(callId, call);
  state.decisions.push({ at, decided });
  state.highestScore = Math.max(state.highestScore, decided.score);
  if (call.approval) state.openApprovals.delete(call.approval);
  if (request) call.approval = ask(state, request, { call, shown: decided }, at);
  if (decided.decision !== "allow") return;

  const irreversible = decided.effect === "irreversible";
  call.past = state.history.begin({
    tool,
    args: call.args,
    step: decided.step,
    spends: irreversible ? decided.price : undefined,
  });
  call.allowedAt = at;
  state.allowed.push(call);
  state.running.add(call);
  if (!irreversible) return;
  state.unknown.add(call);
  state.irreversible.push(call);
  call.barrier = addCheckpoint(state, { kind: "pre_irreversible", at, call });
}

function callEnded(state: RunState, ended: CallEnded, at: number): void {
  const call = state.calls.get(ended.callId)!;
  const { ok, result, doubt } = ended;
  call.ended = ended;
  state.running.delete(call);
  state.unknown.delete(call);
  state.history.end(call.past!, { ok, result, doubt, durationMs: at - call.allowedAt! });
  if (call.past!.undone) return oweUndo(state, call);

  call.checkpoint = addCheckpoint(state, { kind: "result", at, call }, ended.state);
  if (ok && call.decided.step !== undefined) state.stepsEverCompleted.add(call.decided.step);
  if (!call.barrier) return;
  if (ok) state.committed.add(callKey(call));
  call.barrier = ok ? call.checkpoint : undefined;
}

function approvalSettled(
  state: RunState,
  { approvalId, verdict, by, note, attempt }: EventOf<"approval_settled">,
  at: number,
): void {
  const approval = state.approvals.get(approvalId)!;
  approval.settled = { verdict, by, note, at };
  const call = "call" in approval.subject ? approval.subject.call : undefined;
  if (verdict !== "approve" || !call) state.openApprovals.delete(approval);
  if (call && verdict === "cancel") call.withdrawnBy = attempt;
  if (call && (verdict === "reject" || verdict === "expire")) state.rejected.set(callKey(call), approval);
}

function rolledBack(state: RunState, { checkpoint, undone, callId, operator }: RolledBack, at: number): void {
  while (state.latestCheckpoint.id > checkpoint) state.checkpoints.pop();
  const cause = callId === undefined ? undefined : state.calls.get(callId);
  const calls = undone.map((id) => state.calls.get(id)!);
  const recovery = {
    at,
    checkpoint: state.latestCheckpoint,
    cause,
    undone: calls,
    operator,
    resumed: false,
    recovered: false,
  };
  state.recoveries.push(recovery);
  if (cause) {
    cause.recovery = recovery;
    state.recoveriesInARow++;
  }
  voidApprovals(state, at, recovery);
  state.history.undo(calls.map((call) => call.past!));
  for (const call of calls) oweUndo(state, call);
}

function change(state: RunState, event: GuardEvent, at: number): void {
  switch (event.type) {
    case "run_started":
      return;
    case "user_message":
      return void state.history.userMessages.push(event.text);
    case "model_call":
      return state.history.usage.add(event);
    case "call_decided":
      return callDecided(state, event, at);
    case "call_ended":
      return callEnded(state, event, at);
    case "outcome_unknown": {
      const call = state.calls.get(event.callId)!;
      call.lost = event.reason;
      if (event.unclear) state.history.end(call.past!, event.unclear);
      return;
    }
    case "approval_settled":
      return approvalSettled(state, event, at);
    case "plan_proposed":
      return void ask(state, event, { proposal: event }, at);
    case "plan_adopted":
      state.plan = event.plan;
      return;
    case "rolled_back":
      return rolledBack(state, event, at);
    case "undo_began":
      return void Object.assign(state.undos.get(event.callId)!, {
        status: "running",
        attempt: event.attempt,
      });
    case "undo_ended": {
      const undo = Object.assign(state.undos.get(event.callId)!, {
        status: event.ok ? "done" : "failed",
        result: event.result,
      });
      if (event.ok) state.openUndos.delete(undo);
      return;
    }
    case "run_resumed":
      state.recoveries.at(-1)!.resumed = true;
      return;
    case "run_recovered":
      state.recoveries.at(-1)!.recovered = true;
      state.recoveriesInARow = 0;
      return;
    case "explanation_added":
      return void state.accounts.push({ at, callId: event.callId, text: event.text, model: event.model });
    case "run_stopped":
      state.ended = { status: "stopped", at, reason: event.reason };
      return voidApprovals(state, at);
    case "run_finished":
      state.ended ??= { status: "completed", at };
      state.finalFindings = event.findings;
      return voidApprovals(state, at);
    default:
      // Skipping it could allow what a newer guard had refused.
      throw new Error(
        `The journal has an event of type "${(event as GuardEvent).type}". Upgrade Spanwarden.`,
      );
  }
}

/** Applies an event in place. A run's first event makes its state. */
export function applyEvent(
  before: RunState | undefined,
  runId: string,
  event: GuardEvent,
  at: number,
): RunState {
  const state = before ?? new RunState(runId, event as EventOf<"run_started">, at);
  change(state, event, at);
  state.eventCount++;
  const paused = state.status === "paused";
  if (!paused && state.pausedSince !== undefined) state.pausedMs += at - state.pausedSince;
  state.pausedSince = paused ? (state.pausedSince ?? at) : undefined;
  return state;
}
