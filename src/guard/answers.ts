// What the guard tells a caller.
import { show } from "../rules/expression/values.ts";
import type { Finding } from "../rules/finding.ts";
import type { Plan } from "../rules/plan.ts";
import type { Decision } from "./events.ts";
import { explainRefusal } from "./explanation.ts";
import { progressOf } from "./policy.ts";
import type { GuardedCall, Recovery } from "./records.ts";
import type { RunState } from "./run-state.ts";

export interface UndoEntry {
  callId: string;
  tool: string;
  args: unknown;
}

export interface Restored {
  checkpoint: number;
  /** The `state` last given at the checkpoint, or `null`. */
  state: unknown;
  plan: Plan | null;
  /** The ids of the plan's steps that are left to do. */
  stepsLeft: string[];
  /** Newest first. */
  undo: UndoEntry[];
}

export interface CallAnswer extends Partial<Restored> {
  decision: Decision | "duplicate";
  score: number;
  findings: Finding[];
  explanation?: string | undefined;
  approvalId?: string | undefined;
  /** In shadow mode: what the decision would have been. */
  shadow?: Decision | undefined;
  signoz?: "unavailable" | undefined;
  /** With `duplicate`, once the first call has an outcome. */
  ok?: boolean;
  result?: unknown;
  /** With `duplicate`: a rollback has taken the first call back, so its result no longer holds. */
  undone?: true;
}

export interface ResultAnswer {
  /** After `failed_when`. `null` while the outcome is unknown. */
  ok: boolean | null;
  /** What is left to undo, such as this very call if the run was rolled back while it ran. */
  undo: UndoEntry[];
}

export interface FinishAnswer {
  /** What can be judged only at the end, such as a required call that was never made. */
  findings: Finding[];
  status: "completed" | "stopped";
  stepsLeft: string[];
  /** The ids of irreversible calls whose outcome is still to be settled. */
  unknown: string[];
  /** Only when undos are still owed. Newest first. */
  undo?: UndoEntry[];
}

export interface PlanAnswer {
  /** `kept`: the plan in force stays. `pending`: the new one widens it and waits for a person. */
  outcome: "adopted" | "pending" | "kept";
  plan: Plan | null;
  approvalId?: string;
  widens?: string[];
  reason?: string;
}

export function undosToRun(state: RunState): UndoEntry[] {
  return [...state.openUndos]
    .filter(({ status }) => status !== "failed")
    .map(({ callId, tool, args }) => ({ callId, tool, args }));
}

export function stepsLeft({ plan, history }: RunState): string[] {
  if (!plan) return [];
  const progress = progressOf(plan);
  return progress.steps.filter((step) => !progress.completion(history, step)).map(({ id }) => id);
}

export function restored(state: RunState, { checkpoint }: Recovery): Restored {
  return {
    checkpoint: checkpoint.id,
    state: state.callerStateAt(checkpoint),
    plan: state.plan ?? null,
    stepsLeft: stepsLeft(state),
    undo: undosToRun(state),
  };
}

/** Where a call stands now. `call` is `undefined` for one that came after the run had ended. */
export function answerFor(state: RunState, call: GuardedCall | undefined): CallAnswer {
  const { score = 0, findings = [], explanation, shadow, signoz } = call?.decided ?? {};
  const answer = { score, findings, ...(signoz && { signoz }) };
  if (call?.past)
    return { decision: "allow", ...answer, ...(explanation && { explanation }), ...(shadow && { shadow }) };
  if (!call || state.ended) return { decision: "stop", ...answer, explanation: explainRefusal(state, call) };
  if (call.recovery)
    return {
      decision: "rollback",
      ...answer,
      explanation: explainRefusal(state, call),
      ...restored(state, call.recovery),
    };
  return { decision: "pause", ...answer, explanation, approvalId: call.approval!.approvalId };
}

export function duplicateAnswer(
  outcome: { ok: boolean; result?: unknown } | undefined,
  undone = false,
): CallAnswer {
  const fate = undone
    ? "A rollback has taken it back: to do it again, make a new call."
    : outcome
      ? `It ${outcome.ok ? "succeeded" : `failed: ${show(outcome.result)}`}.`
      : "Its outcome is not known.";
  return {
    decision: "duplicate",
    score: 0,
    findings: [],
    explanation: `This call was allowed before and must not run again. ${fate}`,
    ...(outcome && { ok: outcome.ok, result: outcome.result }),
    ...(undone && { undone }),
  };
}
