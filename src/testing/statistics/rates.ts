const Z_95 = 1.959964;

/** A share of trials, with its 95% Wilson score interval. */
export interface Rate {
  count: number;
  of: number;
  rate: number;
  low: number;
  high: number;
}

export function rateOf(count: number, of: number): Rate {
  if (of === 0) return { count, of, rate: 0, low: 0, high: 1 };
  const squared = Z_95 ** 2;
  const centre = (count + squared / 2) / (of + squared);
  const reach = (Z_95 * Math.sqrt((count * (of - count)) / of + squared / 4)) / (of + squared);
  const [low, high] = [count === 0 ? 0 : centre - reach, count === of ? 1 : centre + reach];
  return { count, of, rate: count / of, low, high };
}

export interface Trials {
  passes: number;
  attempts: number;
}

/** τ-bench's pass^1, pass^2, …: the mean of C(passes, k) / C(attempts, k), as far as every task has k attempts. */
export function passK(tasks: readonly Trials[]): number[] | undefined {
  if (tasks.length === 0) return undefined;
  const fewest = tasks.reduce((least, { attempts }) => Math.min(least, attempts), Infinity);
  const sums = Array<number>(fewest).fill(0);
  for (const { passes, attempts } of tasks) {
    let chance = 1;
    for (let drawn = 0; drawn < fewest; drawn++) {
      chance *= Math.max(0, passes - drawn) / (attempts - drawn);
      sums[drawn]! += chance;
    }
  }
  return sums.map((sum) => sum / tasks.length);
}
