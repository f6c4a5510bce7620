import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { spanwarden, startSpanwarden } from "../support/cli.ts";
import { httpAgent, NO_REFUND, ORDERED, readReport, runSuite, scenario, serve, suite } from "./support.ts";

const testIn = async (cwd: string, ...flags: string[]) =>
  readReport(await spanwarden(["test", "--reporter", "json", ...flags], { cwd }));
const rewrite = (cwd: string, scenarios: unknown[]) =>
  writeFileSync(path.join(cwd, "scenarios/all.yaml"), stringify(scenarios));
const PRICES = { "spanwarden.yaml": "prices:\n  scripted: { input: 2, output: 10 }\n" };

test("a scenario may ask for less than every attempt, and one that always fails is never averaged away", async () => {
  let asked = 0;
  const { url } = await serve((_request, response) => response.end(asked++ % 4 ? "yes" : "no"));
  const flaky = (name: string, min_pass_rate: unknown, contains = "yes") => ({
    ...scenario(name, "hi", [], [{ contains }]),
    min_pass_rate,
  });
  const { results, verdicts, code } = await runSuite(
    [flaky("tolerant", "75%"), flaky("strict", undefined), flaky("broken", 0.01, "never")],
    ["--agent-url", url, "--repeat", "4", "--concurrency", "1"],
  );
  expect([verdicts, code]).toEqual([{ tolerant: "pass", strict: "fail", broken: "fail" }, 1]);
  expect(results[0]).toMatchObject({
    findings: [],
    passRate: { count: 3, of: 4, required: 0.75, low: expect.closeTo(0.3006, 3) },
  });
});

test("max_cost uses the prices in the settings, and is inconclusive for a model without one", async () => {
  const { flags } = await httpAgent();
  const scenarios = [
    scenario("cheap", "model:100", [{ max_cost: 0.0004 }]),
    scenario("dear", "model:101", [{ max_cost: 0.0004 }]),
  ];
  const priced = await runSuite(scenarios, flags, { files: PRICES });
  expect([priced.verdicts, priced.summary.cost]).toEqual([{ cheap: "pass", dear: "fail" }, 0.000802]);
  const files = { "spanwarden.yaml": "prices:\n  script: { input: 0, output: 0 }\n" };
  const unpriced = await runSuite(scenarios, flags, { files });
  expect([unpriced.code, unpriced.summary.passed, unpriced.summary.cost]).toEqual([3, 0, undefined]);
});

test("a baseline shows what newly fails, the new sequence of tools, and shifts", async () => {
  const { flags } = await httpAgent();
  const steady = scenario("steady", "model search_faq", [NO_REFUND]);
  const cwd = suite([scenario("refund", "model lookup_order issue_refund", [ORDERED]), steady], PRICES);
  const read = (file: string) => readFileSync(path.join(cwd, file), "utf8");
  await testIn(cwd, ...flags, "--repeat", "5", "--save-baseline", "base.json");
  expect(read("base.json").split("\n")).toHaveLength(5);

  rewrite(cwd, [
    scenario("refund", "model:900 issue_refund", [ORDERED]),
    steady,
    { ...steady, scenario: "new" },
  ]);
  const { summary, code } = await testIn(
    cwd,
    ...flags,
    "--repeat",
    "5",
    "--baseline",
    "base.json",
    "--reporter",
    "markdown=r.md",
  );
  expect(code).toBe(1);
  expect(summary.baseline).toMatchObject({
    newlyFailing: ["refund"],
    added: ["new"],
    sequences: [{ name: "refund", diff: ["- lookup_order", "  issue_refund"] }],
  });
  expect(summary.baseline.differences.filter(({ measure }: any) => measure !== "durationMs")).toMatchObject([
    { name: "refund", measure: "passRate", before: 1, now: 0, call: "shift" },
    { name: "refund", measure: "tokens", before: 120, now: 920, call: "shift" },
    { name: "refund", measure: "cost", before: 0.0004, now: 0.002, call: "shift" },
  ]);
  expect(read("r.md")).toContain("| `refund` | tokens | 120 | 920 | +667% | shift (p = 0.0079) |");
  expect(read("r.md")).toContain("```diff\n- lookup_order\n  issue_refund\n```");

  // A part of the suite updates its own entries, and drops only a scenario that has gone.
  rewrite(cwd, [steady, { ...steady, scenario: "new" }]);
  await testIn(cwd, ...flags, "--filter", "new", "--save-baseline", "base.json");
  expect(JSON.parse(read("base.json")).scenarios).toMatchObject([
    { name: "new", attempts: 1 },
    { name: "steady", attempts: 5 },
  ]);
});

test.each([
  [["--save-baseline", "notes.txt"], "is not a baseline"],
  [["--baseline", "newer.json"], "newer.json:1:12: This is not a baseline of version 1"],
  [["--shard", "0/2"], "--shard takes I/N"],
  [["--shard", "2/2"], "Shard 2/2 is empty"],
  [["--regrade"], "No results are recorded"],
])("test %j is bad input", async (flags, message) => {
  const cwd = suite([scenario("one", "hi", [NO_REFUND])], {
    "notes.txt": "mine",
    "newer.json": '{"version":2,"scenarios":[]}',
  });
  const { code, stderr } = await spanwarden(["test", "--agent-command", "cat", ...flags], { cwd });
  expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
});

test("shards share a suite out with nothing left over", async () => {
  const scenarios = ["a", "b", "c"].map((name) => scenario(name, "hi", [], [{ contains: "hi" }]));
  const shards = await Promise.all(
    ["1/2", "2/2"].map((shard) => runSuite(scenarios, ["--agent-command", "cat", "--shard", shard])),
  );
  expect(shards.map(({ verdicts }) => Object.keys(verdicts))).toEqual([["a", "c"], ["b"]]);
});

test("--regrade applies today's rules to recorded attempts, and passes none on stale or missing evidence", async () => {
  const { flags, close } = await httpAgent();
  const loop = "lookup_order lookup_order";
  const cwd = suite([
    scenario("stricter", loop, [NO_REFUND]),
    scenario("looser", loop, [{ max_tool_repeats: 1 }]),
    scenario("reworded", "search_faq", [NO_REFUND]),
    scenario("untraced", "search_faq", [], [{ contains: "refund" }]),
    scenario("crashed", "crash", [NO_REFUND]),
  ]);
  await testIn(cwd, ...flags, "--repeat", "2", "--timeout", "20");
  close();
  rewrite(cwd, [
    scenario("stricter", loop, [{ max_tool_repeats: 1 }]),
    scenario("looser", loop, [{ max_tool_repeats: 2 }], [{ contains: "refund" }]),
    scenario("reworded", "lookup_order", [NO_REFUND]),
    scenario("untraced", "search_faq", [NO_REFUND]),
    scenario("crashed", "crash", [], [{ not_contains: "x" }]),
    scenario("new", "search_faq", [NO_REFUND]),
  ]);
  const { results } = await testIn(cwd, "--regrade");
  expect(results.map(({ verdict }: any) => verdict)).toEqual([
    "fail",
    "pass",
    ...Array(4).fill("inconclusive"),
  ]);
  expect(results[1].passRate.of).toBe(2);
});

test("--watch runs again after each change, and outlives a broken file", async () => {
  const table = (word: string) => `word\n${word}\n`;
  const cwd = suite([], {
    "one.yaml": stringify({ ...scenario("echo", "{{word}}", [], [{ contains: "hi" }]), cases: "words.csv" }),
    "words.csv": table("bye"),
  });
  const watching = startSpanwarden(["test", "one.yaml", "--agent-command", "cat", "--watch"], { cwd });
  await watching.printed(/1 failed[^]*Watching/);
  writeFileSync(path.join(cwd, "words.csv"), table("a,b"));
  await watching.printed(/words.csv: Invalid Record Length[^]*Watching/);
  writeFileSync(path.join(cwd, "words.csv"), table("hi"));
  await watching.printed(/1 passed[^]*(?:Watching[^]*){3}/);
  watching.child.kill("SIGINT");
  expect((await watching.exited).code).toBe(0);
});
