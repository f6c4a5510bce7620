// The parts of a run's state.
import type { PastCall } from "../rules/past-call.ts";
import type { UndoCall } from "../rules/tools.ts";
import type { CallDecided, CallEnded, PlanProposed, Request, Settlement } from "./events.ts";
import type { Signature } from "./requests.ts";
import type { Saved } from "./state-delta.ts";

export interface GuardedCall {
  callId: string;
  tool: string;
  args: unknown;
  /** The last decision on it. */
  decided: CallDecided;
  approval?: Approval;
  /** The rollback that refused it, or voided its approval. */
  recovery?: Recovery;
  /** Set once it has been allowed. */
  past?: PastCall;
  allowedAt?: number;
  /** For an irreversible call, the earliest checkpoint that a rollback may reach while the call stands. */
  barrier?: Checkpoint | undefined;
  ended?: CallEnded;
  /** Made by its result. */
  checkpoint?: Checkpoint;
  /** Why its outcome is not known, once the caller has said so. */
  lost?: string;
  /** The attempt that withdrew it while it waited. */
  withdrawnBy?: string | undefined;
}

export interface Approval extends Request {
  askedAt: number;
  /** How long the run had taken by then. */
  askedAfterMs: number;
  /** A call, with the decision that was shown, or a plan. */
  subject: { call: GuardedCall; shown: CallDecided } | { proposal: PlanProposed };
  settled?: Signature & { verdict: Settlement; at: number };
}

export interface Checkpoint {
  /** The number of events in the journal before the one that made it. */
  id: number;
  at: number;
  kind: "start" | "result" | "pre_irreversible";
  call?: GuardedCall;
  /** The `state` that the caller had last given. */
  saved?: Saved | undefined;
}

export interface Undo extends UndoCall {
  callId: string;
  of: GuardedCall;
  status: "pending" | "running" | "failed" | "done";
  attempt?: string | undefined;
  result?: unknown;
}

export interface Recovery {
  at: number;
  checkpoint: Checkpoint;
  cause: GuardedCall | undefined;
  /** Newest first. */
  undone: GuardedCall[];
  operator: Signature | undefined;
  resumed: boolean;
  recovered: boolean;
}
