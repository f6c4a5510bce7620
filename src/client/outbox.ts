import { GuardError } from "../guard/guard-error.ts";
import { messageOf } from "../run/values.ts";

/**
 * News that the guard must have before it decides anything more: results, above all. A tool's result
 * goes back to its caller even when the guard is away, or the caller would take a booking for failed.
 */
export class Outbox {
  closed = false;
  readonly #unsent = new Set<() => Promise<unknown>>();
  #flushing: Promise<void> | undefined;

  /** Never rejects. Gives `undefined` if the guard could not be told, or would not have it. */
  async send<T>(tell: () => Promise<T>): Promise<T | undefined> {
    try {
      return await tell();
    } catch (error) {
      if (isOutage(error) && !this.closed) this.#unsent.add(tell);
      else warn(error);
      return undefined;
    }
  }

  /** Like `send`, but does not wait for a guard that `cause` shows to be away. */
  async later(tell: () => Promise<unknown>, cause: unknown): Promise<void> {
    if (isOutage(cause)) this.#unsent.add(tell);
    else await tell().catch((error: unknown) => isOutage(error) && this.#unsent.add(tell));
  }

  /** Rejects while the guard is still away. */
  flush(): Promise<void> | undefined {
    if (this.#unsent.size === 0) return undefined;
    return (this.#flushing ??= this.#sendUnsent().finally(() => (this.#flushing = undefined)));
  }

  async #sendUnsent(): Promise<void> {
    for (const tell of this.#unsent) {
      await tell().catch((error: unknown) => {
        if (isOutage(error)) throw error;
        warn(error);
      });
      this.#unsent.delete(tell);
    }
  }
}

export function isOutage(error: unknown): boolean {
  return error instanceof GuardError && error.code === "unavailable";
}

function warn(error: unknown): void {
  process.emitWarning(`Spanwarden could not record a call's outcome: ${messageOf(error)}`);
}
