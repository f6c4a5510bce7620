import { expect, test } from "vitest";
import { project, spanwarden, startNode, startSpanwarden, CLI } from "../support/cli.ts";
import { readReport, transcript } from "./support.ts";

const files = {
  "rules.yaml": "rules:\n  - max_tool_repeats: 2\n  - tool: issue_refund\n    after: lookup_order\n",
  "runs.jsonl":
    transcript("good", ["lookup_order", "issue_refund"]) +
    transcript("loop", Array(6).fill("lookup_order")) +
    transcript("hasty", ["search_faq", "issue_refund"]),
};
const check = (args: string[], more = {}) =>
  spanwarden(["check", ...args], { cwd: project({ ...files, ...more }) });

test("each recorded run gets a result under its id", async () => {
  const { results, code } = readReport(
    await check(["runs.jsonl", "--rules", "rules.yaml", "--reporter", "json"]),
  );
  expect(results).toMatchObject([
    { name: "good", verdict: "pass", findings: [] },
    { name: "loop", verdict: "fail", findings: [{ call: 2 }, { call: 3 }, { call: 4 }, { call: 5 }] },
    {
      name: "hasty",
      verdict: "fail",
      findings: [{ call: 1, score: 70, place: { file: "rules.yaml", line: 3 } }],
    },
  ]);
  expect(code).toBe(1);
});

test("passes are only counted, and the rules may come from the settings", async () => {
  const { stdout } = await check(["runs.jsonl"], { "spanwarden.yaml": "rules: rules.yaml" });
  expect(stdout).not.toContain("good");
  expect(stdout).toContain("2 failed, 1 passed");
});

test("a plan is applied like rules", async () => {
  const steps = ["lookup_order", "issue_refund"].map((tool, order) => ({
    id: tool,
    order,
    description: tool,
    expectedTool: tool,
    constraints: {},
  }));
  const plan = { "plan.json": JSON.stringify({ goal: "Refund", steps }) };
  const { verdicts } = readReport(
    await check(["runs.jsonl", "--plan", "plan.json", "--reporter", "json"], plan),
  );
  expect(verdicts).toMatchObject({ good: "pass", hasty: "fail" });
});

test.each([
  [["runs.jsonl"], "no rules"],
  [["runs.jsonl", "--rules", "empty"], "no rules"],
  [["empty", "--rules", "rules.yaml"], "empty"],
  [["runs.jsonl", "--rules", "rules.yaml", "--reporter", "json=./runs.jsonl"], "would overwrite"],
  [["missing.jsonl", "--rules", "rules.yaml"], "missing.jsonl"],
])("check %j is bad input", async (args, message) => {
  expect(await check(args, { empty: "" })).toEqual({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});

test("a file that cannot be read keeps the results before it, in a report that is not a pass", async () => {
  const more = { "good.jsonl": transcript("good", ["lookup_order"]), "bad.jsonl": "{{{\n" };
  const { verdicts, code } = readReport(
    await check(["good.jsonl", "bad.jsonl", "--rules", "rules.yaml", "--reporter", "json"], more),
  );
  expect(verdicts).toEqual({ good: "pass", "Unread runs": "inconclusive" });
  expect(code).toBe(2);
});

test("a reader that closes the pipe early does not change the exit code", async () => {
  const cwd = project({ ...files, "many.jsonl": transcript("hasty", ["issue_refund"]).repeat(5000) });
  const { child, exited } = startSpanwarden(
    ["check", "many.jsonl", "--rules", "rules.yaml", "--reporter", "json"],
    { cwd },
  );
  child.stdout.once("data", () => child.stdout.destroy());
  expect(await exited).toMatchObject({ code: 1, stderr: "" });
});

test("far more runs than fit in memory are streamed", async () => {
  const many = transcript("hasty", ["issue_refund"], "x".repeat(4000)).repeat(20_000);
  const args = [
    "--max-old-space-size=48",
    CLI,
    "check",
    "many.jsonl",
    "--rules",
    "rules.yaml",
    "--reporter",
    "json",
  ];
  const { summary } = readReport(
    await startNode(args, { cwd: project({ ...files, "many.jsonl": many }) }).exited,
  );
  expect(summary.failed).toBe(20_000);
});
