import { expect, test } from "vitest";
import { project, spanwarden } from "../support/cli.ts";
import { readReport, transcript } from "./support.ts";

const labelled = (id: string, tools: string[], labels: object) =>
  `${JSON.stringify({ ...JSON.parse(transcript(id, tools)), ...labels })}\n`;
const TOOLS = "tools: { lookup: { effect: read }, search: { effect: read } }\n";
const ORDER = "  - { id: order, tool: refund, after: lookup }\n";
const files = {
  "old.yaml": `${TOOLS}rules:\n${ORDER}`,
  "rules.yaml": `${TOOLS}rules:\n${ORDER}  - { id: loop, max_tool_repeats: 2, score: 40 }\n  - { id: never, tool_not_called: wipe, score: 90 }\n  - { id: idle, max_tool_calls: 99 }\n`,
  "runs.jsonl":
    labelled("caught", ["refund"], { wrong: [0], reward: 0, task: "a" }) +
    labelled("caught early", ["search", "search", "search", "mail"], { wrong: [3], reward: 0, task: "a" }) +
    labelled("too late", ["mail", "wipe"], { wrong: [1, 0], reward: 0.5, task: "b" }) +
    labelled("flagged", ["search", "search", "search"], { wrong: [], reward: 1, task: "b" }) +
    labelled("stopped", ["refund"], { wrong: false, reward: "1.0", task: "c" }) +
    labelled("clean", ["lookup", "refund"], { reward: true, task: "c" }),
};
const check = (flags: string) =>
  spanwarden(["check", "runs.jsonl", ...flags.split(" ")], { cwd: project(files) });

test("check sums up by rule, against labels and against earlier rules", async () => {
  const { summary, results } = readReport(
    await check("--rules rules.yaml --compare old.yaml --bad wrong --good reward --reporter json"),
  );
  expect(summary.fates).toEqual({ paused: 2, rolledBack: 2, stopped: 1, noted: 0, clean: 1 });
  expect(summary.rules).toMatchObject([
    {
      rule: "order",
      runs: 2,
      rolledBack: 2,
      caught: 1,
      wronglyStopped: 1,
      examples: [{ run: "caught", call: 0 }, {}],
    },
    { rule: "loop", runs: 2, paused: 2, caught: 1, wronglyStopped: 0 },
    { rule: "never", runs: 1, stopped: 1, caught: 0 },
    { rule: "idle", runs: 0 },
  ]);
  expect(summary.labels).toMatchObject({
    bad: 3,
    good: 3,
    caughtAtWrongCall: 1,
    caught: { names: ["caught", "caught early"] },
    missed: { names: ["too late"] },
    wronglyStopped: { names: ["stopped"] },
    flagged: { names: ["flagged", "stopped"] },
  });
  expect(summary.compared.changes).toMatchObject({
    newlyFlagged: { count: 3 },
    noLongerFlagged: { count: 0 },
    newlyCaught: { names: ["caught early"] },
  });
  expect(results[1]).toMatchObject({ marks: ["caught"], changes: ["newlyFlagged", "newlyCaught"] });
});

test("the summary reporter prints the sums alone", async () => {
  const { stdout } = await check("--rules rules.yaml --bad wrong --good reward --reporter summary");
  expect(stdout).toMatchInlineSnapshot(`
    "By rule

      Rule   Runs  Paused  Rolled back  Stopped  Caught  Wrongly stopped  Example
      order     2       0            2        0       1                1  caught #0
      loop      2       2            0        0       1                0  caught early #2
      never     1       0            0        1       0                0  too late #1

      The guard would have paused 2 runs, rolled back 2 and stopped 1.
      Rules that found nothing (1): idle

    Against the labels

      Measure                        Runs  Of  Share  95% interval
      Bad runs caught                   2   3  67%    20–94%
        at the wrong call itself        1   3  33%    6–80%
      Good runs wrongly stopped         1   3  33%    6–80%
      Good runs flagged at any call     2   3  67%    20–94%

      Missed (1): too late
      Wrongly stopped (1): stopped

    5 failed, 1 passed
    "
  `);
});

test("pass^k over groups counts labels, or else verdicts", async () => {
  const passK = async (flags: string) =>
    readReport(await check(`${flags} --group-by task --reporter json`)).summary.passK;
  expect(await passK("--good reward")).toEqual([0.5, 1 / 3]);
  expect(await passK("--good reward --where task=b --where task=c")).toEqual([0.75, 0.5]);
  expect(await passK("--rules old.yaml")).toEqual([2 / 3, 1 / 3]);
});

test.each([
  ["--good rewad", '--good: no run has the field "rewad". Did you mean "reward"?'],
  ["--where tsk=a", '--where: no run has the field "tsk". Did you mean "task"?'],
  ["--where task=z", "There are no runs that match --where"],
  ["--good task", "--good task=VALUE"],
])("check %s is bad input", async (flags, message) => {
  const { code, stderr } = await check(`--rules rules.yaml ${flags}`);
  expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
});
