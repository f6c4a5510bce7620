// The journal's format. Stored journals must stay readable: add fields and types, and change none.
import type { Finding } from "../rules/finding.ts";
import type { Outcome } from "../rules/past-call.ts";
import type { Plan } from "../rules/plan.ts";
import type { Effect, UndoCall } from "../rules/tools.ts";
import type { Signature } from "./requests.ts";
import type { Delta } from "./state-delta.ts";

export type Decision = "allow" | "pause" | "rollback" | "stop";

export interface ToolDescription {
  name: string;
  description?: string | undefined;
}

export type Safeguard = "a rule file" | "a maximum budget";

export interface RunStarted {
  type: "run_started";
  agent?: string | undefined;
  goal?: string | undefined;
  plan?: Plan | undefined;
  tools?: ToolDescription[] | undefined;
  /** What the run began under, so that a guard which lacks it does not decide in its place. */
  under: Safeguard[];
  /** The ids of the run's root span, so that any process can add to its trace. */
  trace: { traceId: string; spanId: string; parentId?: string | undefined };
}

export interface Request {
  approvalId: string;
  expiresAt: number;
}

export interface CallDecided {
  type: "call_decided";
  callId: string;
  tool: string;
  /** Only in the first decision on a call. */
  args?: unknown;
  decision: Decision;
  score: number;
  findings: Finding[];
  explanation?: string | undefined;
  effect: Effect;
  step?: string | undefined;
  price?: number | undefined;
  attempt?: string | undefined;
  /** With `pause`. */
  request?: Request | undefined;
  /** In shadow mode, where `decision` is always `allow`: what it would have been. */
  shadow?: Decision | undefined;
  signoz?: "unavailable" | undefined;
}

export interface CallEnded extends Omit<Outcome, "durationMs"> {
  type: "call_ended";
  callId: string;
  /** What the caller said, before `failed_when`. */
  reportedOk: boolean;
  state?: Delta | undefined;
  /** Worked out now, so that whoever rolls back needs no rule file. */
  undo?: UndoCall | undefined;
  /** Set when an operator gave the outcome. */
  settled?: Signature | undefined;
}

export interface PlanProposed extends Request {
  type: "plan_proposed";
  plan: Plan;
  /** How it goes beyond the plan in force. Empty for a first draft. */
  widens: string[];
}

export interface RolledBack {
  type: "rolled_back";
  checkpoint: number;
  /** The calls that no longer stand, newest first. */
  undone: string[];
  /** The refused call, unless an operator asked. */
  callId?: string | undefined;
  operator?: Signature | undefined;
}

/** `void`: the need for it went away. Rollback, stop and finish void approvals without an event. */
export type Settlement = "approve" | "reject" | "expire" | "cancel" | "void";

export type GuardEvent =
  | RunStarted
  | CallDecided
  | CallEnded
  | PlanProposed
  | RolledBack
  | { type: "user_message"; text: string }
  | {
      type: "model_call";
      inputTokens?: number | undefined;
      outputTokens?: number | undefined;
      model?: string | undefined;
      cost?: number | undefined;
    }
  /** With `unclear`, the call has a result, but `failed_when` could not tell what it means. */
  | { type: "outcome_unknown"; callId: string; reason: string; unclear?: Outcome | undefined }
  | ({
      type: "approval_settled";
      approvalId: string;
      verdict: Settlement;
      attempt?: string | undefined;
    } & Signature)
  | { type: "plan_adopted"; plan: Plan }
  | { type: "undo_began"; callId: string; attempt?: string | undefined }
  | { type: "undo_ended"; callId: string; ok: boolean; result: unknown; settled?: Signature | undefined }
  /** Every undo of the last rollback is done. */
  | { type: "run_resumed"; durationMs: number }
  /** The run has made progress since its last rollback. */
  | { type: "run_recovered"; durationMs: number }
  | { type: "explanation_added"; callId: string; text: string; model: string }
  | { type: "run_stopped"; reason: string; operator?: Signature | undefined }
  | { type: "run_finished"; findings: Finding[] };

/** One append: these events took effect together or not at all. */
export interface JournalEntry {
  /** Milliseconds since 1970. */
  at: number;
  events: GuardEvent[];
}
