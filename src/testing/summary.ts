import type { BackTestSummary } from "./back-test/back-test.ts";
import type { Comparison } from "./baseline/compare.ts";
import { passesAmong, type Result } from "./result.ts";
import { passK, type Trials } from "./statistics/rates.ts";

export interface Summary extends BackTestSummary {
  total: number;
  passed: number;
  failed: number;
  inconclusive: number;
  /** Checks that were switched off. */
  skipped: number;
  durationMs: number;
  /** With `--repeat`: the chance that 1, 2, … attempts at a scenario all pass, averaged over scenarios. */
  passK?: number[] | undefined;
  /** Of all attempts, when that of each is known. */
  cost?: number | undefined;
  baseline?: Comparison | undefined;
  interrupted?: true | undefined;
}

/** Adds results up without keeping them. */
export class SummaryBuilder {
  readonly #began = performance.now();
  readonly #counts = { pass: 0, fail: 0, inconclusive: 0 };
  readonly #trials: Trials[] = [];
  #cost = 0;
  #skipped = 0;

  add(result: Result): void {
    const { verdict, skipped, attempts } = result;
    this.#counts[verdict]++;
    this.#skipped += skipped?.length ?? 0;
    for (const { cost = NaN } of attempts ?? [result]) this.#cost += cost;
    if (attempts) this.#trials.push({ passes: passesAmong(attempts), attempts: attempts.length });
  }

  build(): Summary {
    const { pass, fail, inconclusive } = this.#counts;
    const total = pass + fail + inconclusive;
    return {
      total,
      passed: pass,
      failed: fail,
      inconclusive,
      skipped: this.#skipped,
      durationMs: Math.round(performance.now() - this.#began),
      // A scenario with no attempts, as one that `--regrade` finds no recording of, would drop out of the mean.
      passK: this.#trials.length === total ? passK(this.#trials) : undefined,
      cost: total > 0 && !Number.isNaN(this.#cost) ? Number(this.#cost.toPrecision(12)) : undefined,
    };
  }
}
