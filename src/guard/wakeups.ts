/** How soon a paused caller learns of an approval that another process recorded. */
const POLL_MS = 100;

/** Lets a paused caller sleep until its run may have changed. */
export class Wakeups {
  closed = false;
  readonly #sleepers = new Map<string, Set<() => void>>();

  next(runId: string, withinMs: number, signal: AbortSignal | undefined): Promise<void> {
    if (this.closed || signal?.aborted) return Promise.resolve();
    const sleepers = this.#sleepers.get(runId) ?? new Set();
    this.#sleepers.set(runId, sleepers);
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        signal?.removeEventListener("abort", wake);
        sleepers.delete(wake);
        if (sleepers.size === 0) this.#sleepers.delete(runId);
        resolve();
      };
      const timer = setTimeout(wake, Math.min(withinMs, POLL_MS));
      signal?.addEventListener("abort", wake);
      sleepers.add(wake);
    });
  }

  wake(runId: string): void {
    for (const wake of this.#sleepers.get(runId) ?? []) wake();
  }

  close(): void {
    this.closed = true;
    for (const runId of this.#sleepers.keys()) this.wake(runId);
  }
}
