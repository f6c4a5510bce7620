import { type ModelCall, modelCallsOf, type Run } from "./run.ts";

/** A sum over model calls, which is only a lower bound while some call has not reported its part. */
export class Tally {
  atLeast = 0;
  #reported = false;
  #silent = false;

  add(amount: number | undefined, call: ModelCall): void {
    if (amount !== undefined) {
      this.atLeast += amount;
      this.#reported = true;
    } else if (!call.failed) {
      // A failed request has no usage to report, so its silence hides nothing.
      this.#silent = true;
    }
  }

  /** The whole sum, or `null` when the recording does not say. */
  get total(): number | null {
    return this.#reported && !this.#silent ? this.atLeast : null;
  }
}

export class Usage {
  readonly modelCalls = new Tally();
  readonly inputTokens = new Tally();
  readonly outputTokens = new Tally();
  readonly cost = new Tally();

  add(call: ModelCall): void {
    this.modelCalls.add(call.aggregate ? undefined : 1, {});
    this.inputTokens.add(call.inputTokens, call);
    this.outputTokens.add(call.outputTokens, call);
    this.cost.add(call.cost, call);
  }
}

export function usageOf(run: Run): Usage {
  const usage = new Usage();
  for (const call of modelCallsOf(run)) usage.add(call);
  return usage;
}
