import {
  attemptsToReach,
  barAmong,
  type Call,
  callOf,
  fisherTest,
  median,
  rankTest,
  signTest,
  type Test,
} from "../statistics/significance.ts";
import type { Entry } from "./baseline-file.ts";
import { diffSequences } from "./sequence-diff.ts";

export type Measure = "passRate" | "tokens" | "cost" | "durationMs";
type Pair = [before: Entry, now: Entry];

interface Gauge {
  levelOf: (entry: Entry) => number | undefined;
  /** Whether a difference is large enough to speak of, should it be real. */
  matters: (before: number, now: number) => boolean;
  test: (pair: Pair) => Test;
}

function sampled(measure: Exclude<Measure, "passRate">, share: number, floor = 0): Gauge {
  return {
    levelOf: (entry) => (entry[measure].length > 0 ? median(entry[measure]) : undefined),
    matters: (before, now) => Math.abs(now - before) > Math.max(share * before, floor),
    test: ([before, now]) => rankTest(before[measure], now[measure]),
  };
}

const GAUGES: Record<Measure, Gauge> = {
  passRate: {
    levelOf: ({ passes, attempts }) => passes / attempts,
    matters: (before, now) => before !== now,
    test: (pair) => fisherTest(...pair),
  },
  tokens: sampled("tokens", 0.05),
  cost: sampled("cost", 0.05),
  durationMs: sampled("durationMs", 0.25, 100),
};

/** A difference that is large enough to matter, and whether it is more than noise. */
export interface Difference {
  /** Left out for the suite as a whole, whose levels are the means of its scenarios'. */
  name?: string;
  measure: Measure;
  before: number;
  now: number;
  p: number;
  call: Call;
  /** With "too few": the `--repeat`, on both sides, from which a shift could be told. */
  attemptsNeeded?: number;
}

export interface Comparison {
  file: string;
  /** Scenarios that are in both. */
  compared: number;
  newlyFailing: string[];
  newlyInconclusive: string[];
  newlyPassing: string[];
  added: string[];
  notRun: string[];
  /** A sequence that the baseline does not have, against the baseline's commonest. */
  sequences: { name: string; diff: string[] }[];
  differences: Difference[];
}

const NO_EVIDENCE: Test = { p: 1, smallestP: 1 };

function differencesIn(measure: Measure, pairs: readonly Pair[]): Difference[] {
  const { levelOf, matters, test } = GAUGES[measure];
  const levels = pairs.flatMap((pair) => {
    const [before, now] = pair.map(levelOf);
    if (before === undefined || now === undefined) return [];
    // One that does not matter still counts among the tests, or choosing by size would favour noise.
    return { name: pair[1].name, before, now, test: matters(before, now) ? test(pair) : NO_EVIDENCE };
  });
  const bar = barAmong(levels.map((level) => level.test));
  const differences = levels
    .filter((level) => level.test !== NO_EVIDENCE)
    .map(({ test: found, ...level }): Difference => {
      const call = callOf(found, bar);
      return {
        ...level,
        measure,
        p: found.p,
        call,
        ...(call === "too few" && { attemptsNeeded: attemptsToReach(bar) }),
      };
    });

  const [before, now] = (["before", "now"] as const).map(
    (side) => levels.reduce((sum, level) => sum + level[side], 0) / levels.length,
  ) as [number, number];
  const count = (sign: number): number =>
    levels.filter((each) => Math.sign(each.now - each.before) === sign).length;
  const [rose, fell] = [count(1), count(-1)];
  const whole = signTest(rose, fell);
  // The sign test speaks only for the way that most scenarios went.
  const shifted = callOf(whole, barAmong([whole])) === "shift" && rose > fell === now > before;
  if (shifted && matters(before, now))
    differences.unshift({ measure, before, now, p: whole.p, call: "shift" });
  return differences;
}

export function compareWithBaseline(
  file: string,
  baseline: readonly Entry[],
  entries: readonly Entry[],
): Comparison {
  const earlier = new Map(baseline.map((entry) => [entry.name, entry]));
  const ran = new Set(entries.map(({ name }) => name));
  const pairs = entries.flatMap((now): Pair[] =>
    earlier.has(now.name) ? [[earlier.get(now.name)!, now]] : [],
  );
  const newly = (verdict: Entry["verdict"]): string[] =>
    pairs
      .filter(([before, now]) => now.verdict === verdict && before.verdict !== verdict)
      .map(([{ name }]) => name);
  return {
    file,
    compared: pairs.length,
    newlyFailing: newly("fail"),
    newlyInconclusive: newly("inconclusive"),
    newlyPassing: newly("pass"),
    added: [...ran].filter((name) => !earlier.has(name)),
    notRun: [...earlier.keys()].filter((name) => !ran.has(name)),
    sequences: pairs.flatMap(([before, { name, sequences }]) => {
      const known = new Set(before.sequences.map((tools) => JSON.stringify(tools)));
      const fresh = sequences.find((tools) => !known.has(JSON.stringify(tools)));
      return fresh && known.size > 0 ? { name, diff: diffSequences(before.sequences[0]!, fresh) } : [];
    }),
    differences: (Object.keys(GAUGES) as Measure[]).flatMap((measure) => differencesIn(measure, pairs)),
  };
}
