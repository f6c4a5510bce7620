// What a person is shown when something waits for them.
import type { Finding } from "../rules/finding.ts";
import type { Plan, PlanStep } from "../rules/plan.ts";
import type { Effect } from "../rules/tools.ts";
import { resultText } from "../run/values.ts";
import { progressOf } from "./policy.ts";
import type { Approval, Checkpoint, GuardedCall } from "./records.ts";
import type { RunState } from "./run-state.ts";
import { MAX_RECOVERIES_IN_A_ROW } from "./steps/recovery.ts";
import { callsUndoneBy, rollbackTarget } from "./steps/rollback-target.ts";

const MOST_LISTED = 50;

interface InRun {
  runId: string;
  agent: string | null;
  goal: string | null;
  currency: string | null;
}

interface Asked extends InRun {
  id: string;
  askedAt: number;
  expiresAt: number;
}

export interface RollbackEffects {
  /** Calls that would be taken back, with the tool that undoes each where there is one. */
  undoes: { callId: string; tool: string; effect: Effect; undoTool: string | null }[];
  /** Irreversible calls, which stay. */
  keeps: { callId: string; tool: string; price: number | null; unknown: boolean }[];
  /** How many more there are than each list holds. */
  unlisted: { undoes: number; keeps: number };
}

export interface CallApprovalView extends Asked {
  kind: "call";
  callId: string;
  tool: string;
  args: unknown;
  effect: Effect;
  price: number | null;
  spent: number;
  budget: number | null;
  /** The step that the call would carry out or, for a tool outside the plan, the one that is due. */
  planned: PlanStep | null;
  score: number;
  findings: Finding[];
  explanation: string;
  /** A model's longer explanation, once it has arrived. */
  account: { model: string; text: string } | null;
  ifRejected: RollbackEffects & {
    /** It would be the fourth recovery in a row. */
    stopsRun: boolean;
    /** The tool after which the run would go on; `null` for its start. */
    resumesAfter: string | null;
  };
}

export interface PlanApprovalView extends Asked {
  kind: "plan";
  plan: Plan;
  /** `null` for a first draft. */
  current: Plan | null;
  widens: string[];
}

export type ApprovalView = CallApprovalView | PlanApprovalView;

/** An irreversible call with no outcome, or an undo that is not done. An operator can settle either. */
export interface UnsettledView extends InRun {
  kind: "call" | "undo";
  /** `running`: no word from the caller yet, who may be at work or dead. */
  status: "running" | "unknown" | "pending" | "failed";
  callId: string;
  tool: string;
  args: unknown;
  price: number | null;
  since: number;
  reason: string | null;
}

function inRun(state: RunState): InRun {
  return {
    runId: state.id,
    agent: state.started.agent ?? null,
    goal: state.goal ?? null,
    currency: state.plan?.currency ?? null,
  };
}

/** With no target the run stops where it is, and nothing is taken back. */
export function rollbackEffects(state: RunState, target: Checkpoint | undefined): RollbackEffects {
  const undone = target ? callsUndoneBy(state, target) : [];
  const standing = state.irreversible.filter((call) => call.barrier);
  const beyondList = (calls: unknown[]): number => Math.max(0, calls.length - MOST_LISTED);
  return {
    undoes: undone.slice(0, MOST_LISTED).map(({ callId, tool, decided, ended }) => ({
      callId,
      tool,
      effect: decided.effect,
      undoTool: ended?.undo?.tool ?? null,
    })),
    keeps: standing.slice(-MOST_LISTED).map(({ callId, tool, decided, ended }) => ({
      callId,
      tool,
      price: decided.price ?? null,
      unknown: !ended,
    })),
    unlisted: { undoes: beyondList(undone), keeps: beyondList(standing) },
  };
}

function rejectionOf(state: RunState, offender: GuardedCall): CallApprovalView["ifRejected"] {
  const stopsRun = state.recoveriesInARow >= MAX_RECOVERIES_IN_A_ROW;
  const target = stopsRun ? undefined : rollbackTarget(state, offender);
  return { stopsRun, resumesAfter: target?.call?.tool ?? null, ...rollbackEffects(state, target) };
}

export function approvalView(
  state: RunState,
  { approvalId, askedAt, expiresAt, subject }: Approval,
): ApprovalView {
  const asked = { id: approvalId, askedAt, expiresAt, ...inRun(state) };
  const { plan, history } = state;
  if ("proposal" in subject) {
    return {
      ...asked,
      kind: "plan",
      plan: subject.proposal.plan,
      current: plan ?? null,
      widens: subject.proposal.widens,
    };
  }
  const { call, shown } = subject;
  return {
    ...asked,
    kind: "call",
    callId: call.callId,
    tool: call.tool,
    args: call.args ?? null,
    effect: shown.effect,
    price: shown.price ?? null,
    spent: history.spent,
    budget: plan?.maxBudget ?? null,
    planned:
      (plan && (plan.steps.find(({ id }) => id === shown.step) ?? progressOf(plan).nextStep(history))) ??
      null,
    score: shown.score,
    findings: shown.findings,
    explanation: shown.explanation!,
    account: state.accounts.findLast(({ callId }) => callId === call.callId) ?? null,
    ifRejected: rejectionOf(state, call),
  };
}

export function unsettledViews(state: RunState): UnsettledView[] {
  const calls = state.unknownCalls.map(({ callId, tool, args, decided, allowedAt, lost }): UnsettledView => ({
    ...inRun(state),
    kind: "call",
    status: lost === undefined ? "running" : "unknown",
    callId,
    tool,
    args: args ?? null,
    price: decided.price ?? null,
    since: allowedAt!,
    reason: lost ?? null,
  }));
  const undos = [...state.openUndos].map(
    ({ callId, tool, args, status, problem, result }): UnsettledView => ({
      ...inRun(state),
      kind: "undo",
      status: status as UnsettledView["status"],
      callId,
      tool,
      args,
      price: null,
      since: state.recoveries.at(-1)!.at,
      reason: problem ?? (status === "failed" ? resultText(result) : null),
    }),
  );
  return [...calls, ...undos];
}
