// Exact two-sided tests, which hold for a handful of attempts and assume no shape of distribution.
import type { Trials } from "./rates.ts";

/** The share of reported shifts that may, on average, be noise. */
const FALSE_DISCOVERY_RATE = 0.05;

export interface Test {
  p: number;
  /** The p-value of the starkest outcome that this many attempts allow. */
  smallestP: number;
}

export type Call = "shift" | "noise" | "too few";

function logChoose(n: number, k: number): number {
  let sum = 0;
  for (let factor = 1; factor <= Math.min(k, n - k); factor++) sum += Math.log((n - factor + 1) / factor);
  return sum;
}

/** Twice the smaller tail at `observed`, of a distribution given by weights. */
function twoSided(weights: ArrayLike<number>, observed: number): number {
  let [below, above] = [0, 0];
  for (let value = 0; value < weights.length; value++) {
    if (value < observed) below += weights[value]!;
    if (value > observed) above += weights[value]!;
  }
  const at = weights[observed]!;
  return Math.min(1, (2 * (Math.min(below, above) + at)) / (below + at + above));
}

function pOfNoOverlap(first: number, second: number): number {
  return Math.min(1, 2 * Math.exp(-logChoose(first + second, first)));
}

/** Fisher's exact test of two pass rates. */
export function fisherTest(before: Trials, after: Trials): Test {
  const passes = before.passes + after.passes;
  const all = logChoose(before.attempts + after.attempts, passes);
  const weights = Array.from({ length: Math.min(before.attempts, passes) + 1 }, (_, first) =>
    passes - first > after.attempts
      ? 0
      : Math.exp(logChoose(before.attempts, first) + logChoose(after.attempts, passes - first) - all),
  );
  return { p: twoSided(weights, before.passes), smallestP: pOfNoOverlap(before.attempts, after.attempts) };
}

/** The Mann-Whitney test, counting every way to deal the ranks, so that ties are exact too. */
export function rankTest(before: readonly number[], after: readonly number[]): Test {
  const pooled = [...before, ...after].sort((a, b) => a - b);
  // Doubled, so that the mean rank of a tie is whole.
  const rankOf = (value: number): number => pooled.indexOf(value) + pooled.lastIndexOf(value);
  const size = before.length;
  /** For each number of ranks taken, the ways to reach each sum. */
  const ways = Array.from({ length: size + 1 }, () => new Float64Array(2 * pooled.length * size));
  ways[0]![0] = 1;
  for (const rank of pooled.map(rankOf)) {
    for (let taken = size; taken > 0; taken--) {
      const [from, to] = [ways[taken - 1]!, ways[taken]!];
      for (let sum = 0; sum <= rank * (taken - 1); sum++) to[sum + rank]! += from[sum]!;
    }
  }
  const observed = before.reduce((sum, value) => sum + rankOf(value), 0);
  return { p: twoSided(ways[size]!, observed), smallestP: pOfNoOverlap(size, after.length) };
}

/** The sign test: whether more pairs went one way than chance would have it. */
export function signTest(rose: number, fell: number): Test {
  const moved = rose + fell;
  let logWeight = -moved * Math.LN2;
  const weights = Array.from({ length: moved + 1 }, (_, count) => {
    if (count > 0) logWeight += Math.log((moved - count + 1) / count);
    return Math.exp(logWeight);
  });
  return { p: twoSided(weights, rose), smallestP: Math.min(1, 2 ** (1 - moved)) };
}

/** The p-value that a test must reach when it is one of these: the Benjamini-Hochberg procedure. */
export function barAmong(tests: readonly Test[]): number {
  const barAt = (rank: number): number => (FALSE_DISCOVERY_RATE * rank) / tests.length;
  const ascending = tests.map(({ p }) => p).sort((a, b) => a - b);
  const found = ascending.findLastIndex((p, index) => p <= barAt(index + 1)) + 1;
  return barAt(Math.min(found + 1, tests.length));
}

export function callOf({ p, smallestP }: Test, bar: number): Call {
  if (p <= bar) return "shift";
  return smallestP > bar ? "too few" : "noise";
}

/** The fewest attempts, before and after, with which a shift could reach the bar. */
export function attemptsToReach(bar: number): number {
  let attempts = 1;
  while (pOfNoOverlap(attempts, attempts) > bar) attempts++;
  return attempts;
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}
