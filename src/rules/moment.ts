import type { History } from "./history.ts";

/** A call that is about to begin. Times are left out where the driver has none. */
export interface NextCall {
  tool: string;
  args: unknown;
  /** Milliseconds since 1970. */
  timeMs?: number | undefined;
  /** How long the run has taken so far. */
  elapsedMs?: number | undefined;
}

/** One call against what was known before it: all that a rule may look at. */
export class Moment {
  readonly history: History;
  readonly call: NextCall;
  /** The call's own result, for `failed_when` and `undo`, which run after it. */
  readonly result: unknown;
  #known: Map<unknown, { value: unknown } | { error: unknown }> | undefined;

  constructor(history: History, call: NextCall, result?: unknown) {
    this.history = history;
    this.call = call;
    this.result = result;
  }

  /** Works a value out once for this call, however many rules ask. A throw is repeated too. */
  once<T>(key: unknown, compute: (moment: Moment) => T): T {
    this.#known ??= new Map();
    let known = this.#known.get(key);
    if (!known) {
      try {
        known = { value: compute(this) };
      } catch (error) {
        known = { error };
      }
      this.#known.set(key, known);
    }
    if ("error" in known) throw known.error as Error;
    return known.value as T;
  }
}
