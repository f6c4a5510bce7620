import fc from "fast-check";
import { expect, test } from "vitest";
import type { Entry } from "../../src/testing/baseline/baseline-file.ts";
import { compareWithBaseline } from "../../src/testing/baseline/compare.ts";
import { diffSequences } from "../../src/testing/baseline/sequence-diff.ts";
import { combineAttempts } from "../../src/testing/result.ts";
import { passK, rateOf } from "../../src/testing/statistics/rates.ts";
import { fisherTest, rankTest, signTest } from "../../src/testing/statistics/significance.ts";

test.each([
  [8, 10, 0.4902, 0.9433],
  [0, 10, 0, 0.2775],
  [5, 5, 0.5655, 1],
])("Wilson's interval for %i of %i", (count, of, low, high) => {
  expect(rateOf(count, of)).toMatchObject({ low: expect.closeTo(low, 4), high: expect.closeTo(high, 4) });
});

test("pass^k goes as far as the task with the fewest attempts", () => {
  const tasks = [
    { passes: 2, attempts: 4 },
    { passes: 3, attempts: 3 },
  ];
  expect(passK(tasks)).toEqual([0.75, expect.closeTo((1 / 6 + 1) / 2, 9), 0.5]);
});

test("the sign test doubles the binomial tail", () => {
  expect(signTest(9, 1).p).toBeCloseTo(22 / 1024, 9);
  expect(signTest(5000, 5000).p).toBe(1);
});

test("the rank test agrees with trying every split, and on passes and failures with Fisher's", () => {
  const sample = (max: number) => fc.array(fc.nat(max), { minLength: 1, maxLength: 5 });
  const byEverySplit = (before: number[], after: number[]) => {
    const all = [...before, ...after];
    const wins = (chosen: (index: number) => boolean) =>
      all.reduce(
        (sum, a, i) => sum + all.reduce((n, b, j) => n + (chosen(i) && !chosen(j) ? Math.sign(a - b) : 0), 0),
        0,
      );
    const splits = [...Array(2 ** all.length).keys()]
      .filter((bits) => bits.toString(2).replaceAll("0", "").length === before.length)
      .map((bits) => wins((index) => Boolean((bits >> index) & 1)));
    const seen = wins((index) => index < before.length);
    const tail = Math.min(splits.filter((u) => u <= seen).length, splits.filter((u) => u >= seen).length);
    return Math.min(1, (2 * tail) / splits.length);
  };
  const trials = (outcomes: number[]) => ({
    passes: outcomes.filter(Boolean).length,
    attempts: outcomes.length,
  });
  fc.assert(
    fc.property(sample(6), sample(6), sample(1), sample(1), (a, b, c, d) => {
      expect(rankTest(a, b).p).toBeCloseTo(byEverySplit(a, b), 9);
      expect(fisherTest(trials(c), trials(d)).p).toBeCloseTo(byEverySplit(c, d), 9);
    }),
    { seed: 1, numRuns: 60 },
  );
});

const entry = (name: string, tokens: number[]): Entry => ({
  name,
  file: "",
  verdict: "pass",
  passes: tokens.length,
  attempts: tokens.length,
  tokens,
  sequences: [],
  cost: [],
  durationMs: [],
});

test("an unchanged noisy suite seldom shows a shift, and a doubled scenario nearly always does", () => {
  const noise = fc.sample(fc.noBias(fc.integer({ min: 700, max: 1300 })), { seed: 2, numRuns: 48_000 });
  const suite = (factor = 1) =>
    Array.from({ length: 20 }, (_, at) =>
      entry(
        `s${at}`,
        noise.splice(-8).map((n) => n * (at ? 1 : factor)),
      ),
    );
  const shiftsIn = (factor: number) =>
    compareWithBaseline("", suite(), suite(factor)).differences.filter(
      ({ call, name }) => name && call === "shift",
    );
  expect(
    Array.from({ length: 100 }, () => shiftsIn(1)).filter(({ length }) => length).length,
  ).toBeLessThanOrEqual(8);
  expect(
    Array.from({ length: 20 }, () => shiftsIn(2)).filter(([first]) => first?.name === "s0"),
  ).toHaveLength(20);
});

test("single attempts cannot tell for a scenario, but many scenarios can for the suite", () => {
  const suite = (tokens: number) => Array.from({ length: 8 }, (_, at) => entry(`s${at}`, [tokens + at]));
  const [whole, ...each] = compareWithBaseline("", suite(100), suite(200)).differences;
  expect(whole).toEqual({
    measure: "tokens",
    before: 103.5,
    now: 203.5,
    p: expect.closeTo(2 / 256, 9),
    call: "shift",
  });
  expect(each).toEqual(Array(8).fill(expect.objectContaining({ call: "too few", attemptsNeeded: 6 })));
});

test("a diff of sequences holds both of them", () => {
  const tools = fc.array(fc.constantFrom("a", "b", "c"), { maxLength: 8 });
  fc.assert(
    fc.property(tools, tools, (before, after) => {
      const without = (mark: string) =>
        diffSequences(before, after).flatMap((line) => (line[0] === mark ? [] : line.slice(2)));
      expect([without("+"), without("-")]).toEqual([before, after]);
    }),
    { seed: 3 },
  );
  expect(diffSequences(["a", "b", "c"], ["b", "c", "a"])).toEqual(["- a", "  b", "  c", "+ a"]);
});

test.each([
  ["pppf", 1, "fail"],
  ["pppi", 1, "inconclusive"],
  ["pppf", 0.75, "pass"],
  ["pppi", 0.75, "pass"],
  ["ppif", 0.75, "inconclusive"],
  ["ppff", 0.75, "fail"],
  ["iiii", 0.01, "inconclusive"],
  ["ffff", 0.01, "fail"],
])("attempts %s with a required rate of %f come to %s", (letters, required, expected) => {
  const attempts = letters.split("").map((letter): any => {
    const verdict = { p: "pass", f: "fail", i: "inconclusive" }[letter];
    return { verdict, findings: letter === "p" ? [] : [{ verdict }] };
  });
  const { verdict, findings } = combineAttempts(attempts, required);
  expect(verdict).toBe(expected);
  expect(findings.some((finding) => finding.verdict === expected)).toBe(expected !== "pass");
});
