import type { GuardEvent } from "./events.ts";

/** How soon a paused caller learns of an approval that another process recorded. */
const POLL_MS = 100;
/** A crowd polls more slowly, so that together it asks the store at most 500 times a second. */
const POLL_MS_PER_SLEEPER = 2;
/** These end no pause, unless another event comes with them. */
const QUIET = new Set<GuardEvent["type"]>([
  "call_decided",
  "user_message",
  "model_call",
  "explanation_added",
]);

/** Lets a paused caller sleep until its run may have changed. */
export class Wakeups {
  closed = false;
  #sleeping = 0;
  readonly #sleepers = new Map<string, Set<() => void>>();

  next(runId: string, withinMs: number, signal: AbortSignal | undefined): Promise<void> {
    if (this.closed || signal?.aborted) return Promise.resolve();
    const sleepers = this.#sleepers.get(runId) ?? new Set();
    this.#sleepers.set(runId, sleepers);
    return new Promise((resolve) => {
      const wake = (): void => {
        this.#sleeping--;
        clearTimeout(timer);
        signal?.removeEventListener("abort", wake);
        sleepers.delete(wake);
        if (sleepers.size === 0) this.#sleepers.delete(runId);
        resolve();
      };
      const pollMs = Math.max(POLL_MS, ++this.#sleeping * POLL_MS_PER_SLEEPER);
      const timer = setTimeout(wake, Math.min(withinMs, pollMs));
      signal?.addEventListener("abort", wake);
      sleepers.add(wake);
    });
  }

  notice(runId: string, events: readonly GuardEvent[]): void {
    if (events.some(({ type }) => !QUIET.has(type))) this.#wake(runId);
  }

  #wake(runId: string): void {
    for (const wake of this.#sleepers.get(runId) ?? []) wake();
  }

  close(): void {
    this.closed = true;
    for (const runId of this.#sleepers.keys()) this.#wake(runId);
  }
}
