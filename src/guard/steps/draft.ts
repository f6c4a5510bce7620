import type { GuardEvent, Request } from "../events.ts";
import { GuardError } from "../guard-error.ts";
import type { Policy } from "../policy.ts";
import type { GuardedCall } from "../records.ts";
import type { RunState } from "../run-state.ts";

/**
 * All that a step may use. Steps do no I/O and read no clock: what they emit is applied to `state` at
 * once, and committed as one append before their answer is given.
 */
export interface Draft {
  readonly state: RunState;
  readonly policy: Policy;
  readonly now: number;
  emit(event: GuardEvent): void;
  newId(): string;
}

export function newRequest(draft: Draft): Request {
  return { approvalId: draft.newId(), expiresAt: draft.now + draft.policy.approvalTimeoutMs };
}

export function requireCall({ state }: Draft, callId: string): GuardedCall {
  const call = state.calls.get(callId);
  if (!call) throw new GuardError("not_found", `Run "${state.id}" has no call "${callId}".`);
  return call;
}

export function requireLive({ state }: Draft): void {
  if (state.ended)
    throw new GuardError("conflict", `Run "${state.id}" has ended: it is ${state.ended.status}.`);
}

/** A `serve` that was started only to settle pauses must not judge a run by no rules at all. */
export function requireRules({ state, policy }: Draft): void {
  const lacking = state.started.under.find((safeguard) => !policy.safeguards.includes(safeguard));
  if (lacking) {
    throw new GuardError(
      "conflict",
      `Run "${state.id}" was started under ${lacking}, and this guard has none.`,
    );
  }
}
