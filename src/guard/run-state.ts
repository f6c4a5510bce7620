import type { Finding } from "../rules/finding.ts";
import { History } from "../rules/history.ts";
import type { Plan } from "../rules/plan.ts";
import { canonicalJson } from "../run/values.ts";
import type { CallDecided, RunStarted } from "./events.ts";
import type { Approval, Checkpoint, GuardedCall, Recovery, Undo } from "./records.ts";
import { type Saved, stateFrom } from "./state-delta.ts";

export type RunStatus = "running" | "paused" | "completed" | "stopped";

/** The same for two calls that would do the same thing. */
export function callKey({ tool, args }: { tool: string; args?: unknown }): string {
  return canonicalJson([tool, args]);
}

/** A run as its journal leaves it. Only `applyEvent` changes it, and that needs no rules and no clock. */
export class RunState {
  readonly id: string;
  readonly started: RunStarted;
  readonly startedAt: number;
  eventCount = 0;
  ended: { status: "completed" | "stopped"; at: number; reason?: string } | undefined;
  finalFindings: Finding[] | undefined;
  plan: Plan | undefined;
  readonly history = new History({ live: true });

  readonly calls = new Map<string, GuardedCall>();
  /** Allowed calls, by their index in the history. */
  readonly allowed: GuardedCall[] = [];
  /** Allowed calls that have no outcome. */
  readonly running = new Set<GuardedCall>();
  /** The irreversible ones among them. */
  readonly unknown = new Set<GuardedCall>();
  /** Irreversible calls that were allowed, oldest first. */
  readonly irreversible: GuardedCall[] = [];
  /** The `callKey`s of irreversible calls that succeeded. */
  readonly committed = new Set<string>();
  /** The `callKey`s of calls that a person rejected, or let expire. */
  readonly rejected = new Map<string, Approval>();
  readonly decisions: { at: number; decided: CallDecided }[] = [];
  readonly accounts: { at: number; callId: string; text: string; model: string }[] = [];
  highestScore = 0;

  readonly approvals = new Map<string, Approval>();
  /** Approvals that are unanswered, or granted to a call that has not yet been allowed. */
  readonly openApprovals = new Set<Approval>();

  /** Those that can still be returned to, oldest first. */
  readonly checkpoints: Checkpoint[];
  checkpointsMade = 0;
  readonly undos = new Map<string, Undo>();
  /** Undos that are not done, in the order in which to run them. */
  readonly openUndos = new Set<Undo>();
  readonly recoveries: Recovery[] = [];
  recoveriesInARow = 0;
  readonly stepsEverCompleted = new Set<string>();

  pausedSince: number | undefined;
  pausedMs = 0;
  /** A cache of `stateFrom`, which spares each result, and most rollbacks, a replay of all earlier deltas. */
  knownCallerState: { saved: Saved | undefined; value: unknown } | undefined;

  constructor(id: string, started: RunStarted, at: number) {
    this.id = id;
    this.started = started;
    this.startedAt = at;
    this.plan = started.plan;
    this.checkpoints = [{ id: 0, at, kind: "start" }];
  }

  get status(): RunStatus {
    if (this.ended) return this.ended.status;
    // A re-plan waits beside the run; the plan in force stays in force meanwhile.
    const asking = this.pendingApprovals.some(({ subject }) => "call" in subject || !this.plan);
    return asking || [...this.openUndos].some((undo) => undo.status === "failed") ? "paused" : "running";
  }

  get goal(): string | undefined {
    return this.started.goal ?? this.plan?.goal;
  }

  get pendingApprovals(): Approval[] {
    return [...this.openApprovals].filter((approval) => !approval.settled);
  }

  /** Irreversible calls that may or may not have taken effect. */
  get unknownCalls(): GuardedCall[] {
    return [...this.unknown];
  }

  get latestCheckpoint(): Checkpoint {
    return this.checkpoints.at(-1)!;
  }

  /** The caller's state at a checkpoint. It must not be changed. */
  callerStateAt({ saved }: Checkpoint): unknown {
    const known = this.knownCallerState;
    return known && known.saved === saved ? known.value : stateFrom(saved);
  }

  /** Time spent waiting for people is left out. */
  elapsedMs(now: number): number {
    return Math.max(0, (this.pausedSince ?? now) - this.startedAt - this.pausedMs);
  }
}
