import { passesAmong, type Result } from "./result.ts";

export interface Summary {
  total: number;
  passed: number;
  failed: number;
  inconclusive: number;
  /** Checks that were switched off. */
  skipped: number;
  durationMs: number;
  /** With `--repeat`: the chance that 1, 2, … attempts at a scenario all pass, averaged over scenarios. */
  passK?: number[] | undefined;
  interrupted?: true | undefined;
}

/** Adds results up without keeping them. */
export class SummaryBuilder {
  readonly #began = performance.now();
  readonly #counts = { pass: 0, fail: 0, inconclusive: 0 };
  readonly #passKSums: number[] = [];
  #skipped = 0;

  add({ verdict, skipped, attempts = [] }: Result): void {
    this.#counts[verdict]++;
    this.#skipped += skipped?.length ?? 0;
    const passes = passesAmong(attempts);
    // C(passes, k) / C(attempts, k), one factor at a time.
    let chance = 1;
    for (let drawn = 0; drawn < attempts.length; drawn++) {
      chance *= Math.max(0, passes - drawn) / (attempts.length - drawn);
      this.#passKSums[drawn] = (this.#passKSums[drawn] ?? 0) + chance;
    }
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
      passK: this.#passKSums.length > 0 ? this.#passKSums.map((sum) => sum / total) : undefined,
    };
  }
}
