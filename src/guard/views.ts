// A run as people and dashboards see it. Times are milliseconds since 1970.
import { show } from "../rules/expression/values.ts";
import type { Finding } from "../rules/finding.ts";
import type { Plan } from "../rules/plan.ts";
import { shorten } from "../run/values.ts";
import type { CallDecided } from "./events.ts";
import { progressOf } from "./policy.ts";
import type { Approval, Checkpoint, GuardedCall } from "./records.ts";
import type { RunState, RunStatus } from "./run-state.ts";
import { type ApprovalView, approvalView, type UnsettledView, unsettledViews } from "./waiting.ts";
import { earliestReachable } from "./steps/rollback-target.ts";

/** A view of a longer run has its newest decisions and checkpoints; the journal has them all. */
const MOST_SHOWN = 1000;

export interface RunSummary {
  id: string;
  agent: string | null;
  goal: string | null;
  status: RunStatus;
  startedAt: number;
  endedAt: number | null;
  /** Includes what is reserved for calls whose outcome is unknown. */
  spent: number;
  budget: number | null;
  currency: string | null;
  recoveries: number;
  highestScore: number;
  /** How many approvals, unknown outcomes and undos are open. */
  waiting: number;
  /** When the first unanswered approval expires. */
  expiresAt: number | null;
}

export type CallOutcome = "waiting" | "refused" | "running" | "unknown" | "succeeded" | "failed" | "undone";

export interface DecisionView extends Pick<
  CallDecided,
  | "callId"
  | "tool"
  | "decision"
  | "score"
  | "findings"
  | "explanation"
  | "step"
  | "price"
  | "effect"
  | "shadow"
> {
  at: number;
  /** The start of the arguments. The journal has them whole. */
  argsText: string | null;
  /** What has become of the call since. */
  outcome: CallOutcome;
  approval?: { id: string } & Approval["settled"];
}

export interface CheckpointView extends Pick<Checkpoint, "id" | "at" | "kind"> {
  callId: string | null;
  tool: string | null;
  /** Whether an operator may roll back to it. */
  reachable: boolean;
}

export interface RunView extends RunSummary {
  stopReason: string | null;
  traceId: string;
  plan: Plan | null;
  steps: { id: string; description: string | null; tool: string; status: "done" | "running" | "open" }[];
  decisionCount: number;
  decisions: DecisionView[];
  checkpoints: CheckpointView[];
  rollbacks: { at: number; checkpoint: number; callId: string | null; recovered: boolean }[];
  approvals: ApprovalView[];
  unsettled: UnsettledView[];
  /** A model's longer explanations. */
  accounts: RunState["accounts"];
  /** From `finish`. */
  findings: Finding[];
}

export function runSummary(state: RunState): RunSummary {
  const expiries = state.pendingApprovals.map(({ expiresAt }) => expiresAt);
  return {
    id: state.id,
    agent: state.started.agent ?? null,
    goal: state.goal === undefined ? null : shorten(state.goal, 300),
    status: state.status,
    startedAt: state.startedAt,
    endedAt: state.ended?.at ?? null,
    spent: state.history.spent,
    budget: state.plan?.maxBudget ?? null,
    currency: state.plan?.currency ?? null,
    recoveries: state.recoveries.length,
    highestScore: state.highestScore,
    waiting: expiries.length + state.unknownCalls.length + state.openUndos.size,
    expiresAt: expiries.length > 0 ? Math.min(...expiries) : null,
  };
}

function outcomeOf(state: RunState, { past, ended, lost, approval }: GuardedCall): CallOutcome {
  if (!past) return approval && state.openApprovals.has(approval) ? "waiting" : "refused";
  if (past.undone) return "undone";
  if (!ended) return lost === undefined ? "running" : "unknown";
  if (ended.doubt) return "unknown";
  return ended.ok ? "succeeded" : "failed";
}

function decisionView(state: RunState, { at, decided }: RunState["decisions"][number]): DecisionView {
  const { callId, tool, decision, score, findings, explanation, step, price, effect, shadow, request } =
    decided;
  const approval = request && {
    id: request.approvalId,
    ...state.approvals.get(request.approvalId)!.settled!,
  };
  const call = state.calls.get(callId)!;
  return {
    at,
    callId,
    tool,
    decision,
    score,
    findings,
    explanation,
    step,
    price,
    effect,
    shadow,
    argsText: call.args === undefined ? null : show(call.args),
    outcome: outcomeOf(state, call),
    ...(approval && { approval }),
  };
}

export function runView(state: RunState): RunView {
  const { history, plan } = state;
  const progress = plan && progressOf(plan);
  const earliest = earliestReachable(state);
  return {
    ...runSummary(state),
    goal: state.goal ?? null,
    stopReason: state.ended?.reason ?? null,
    traceId: state.started.trace.traceId,
    plan: plan ?? null,
    steps: (progress?.steps ?? []).map((step) => ({
      id: step.id,
      description: step.description ?? null,
      tool: step.expectedTool,
      status: progress!.completion(history, step)
        ? "done"
        : progress!.isRunning(history, step)
          ? "running"
          : "open",
    })),
    decisionCount: state.decisions.length,
    decisions: state.decisions.slice(-MOST_SHOWN).map((decision) => decisionView(state, decision)),
    checkpoints: state.checkpoints.slice(-MOST_SHOWN).map(({ id, at, kind, call }) => ({
      id,
      at,
      kind,
      callId: call?.callId ?? null,
      tool: call?.tool ?? null,
      reachable: !state.ended && id >= earliest,
    })),
    rollbacks: state.recoveries.slice(-MOST_SHOWN).map(({ at, checkpoint, cause, recovered }) => ({
      at,
      checkpoint: checkpoint.id,
      callId: cause?.callId ?? null,
      recovered,
    })),
    approvals: state.pendingApprovals.map((approval) => approvalView(state, approval)),
    unsettled: unsettledViews(state),
    accounts: [...state.accounts],
    findings: state.finalFindings ?? [],
  };
}
