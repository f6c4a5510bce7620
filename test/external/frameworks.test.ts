// The examples as programs: real frameworks and instrumentation, on a scripted model. `.ci/frameworks` installs them.
import { existsSync } from "node:fs";
import path from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { project, ROOT, spanwarden, startNode } from "../support/cli.ts";
import { serve, TOKENS } from "../support/guard.ts";
import { readReport } from "../testing/support.ts";

const EXAMPLES = path.join(ROOT, "examples/frameworks");
const NODE_24 = path.join(EXAMPLES, "node_modules/.bin/node");
const RULES = path.join(EXAMPLES, "rules.yaml");

beforeAll(() => expect(existsSync(NODE_24), "Run .ci/frameworks first.").toBe(true));

async function runScenarios(file: string, flags = "") {
  const agent = {
    command: `"${NODE_24}" "${path.join(EXAMPLES, file)}" ${flags}`,
    env: { SPANWARDEN_AGENT_TOKEN: TOKENS.agent },
  };
  const cwd = project({ "spanwarden.yaml": JSON.stringify({ agent }) });
  const args = ["test", path.join(EXAMPLES, "scenarios"), "--rules", RULES, "--reporter", "json"];
  const { results } = readReport(await spanwarden(args, { cwd }));
  const [good, loop, skip] = ["123", "456", "789"].map((id) =>
    results.find(({ name }: any) => name.endsWith(id)),
  );
  expect(good.findings).toEqual([]);
  // The script reports 120 tokens for each of the six model calls.
  expect(loop.findings.map(({ rule, call, actual }: any) => [rule, call, actual])).toEqual([
    ["max_tool_repeats", 2, "3"],
    ["max_tool_repeats", 3, "4"],
    ["max_total_tokens", undefined, "720"],
  ]);
  return skip;
}

describe.each(["ai-6.ts", "ai-7/agent.ts", "langgraph.ts", "openai-agents.ts"])("%s", (file) => {
  test("a test catches the loop and the skipped lookup", async () => {
    const { findings } = await runScenarios(file);
    expect(findings[0]).toMatchObject({ rule: "lookup-first", verdict: "fail", call: 0 });
  });

  test("the guard stops the early refund, the model reads why, and that call does not count as run", async () => {
    const guard = await serve({ args: ["--rules", RULES] });
    expect(await runScenarios(file, `--guard ${guard.url}`)).toMatchObject({ verdict: "pass" });

    const { runs } = (await guard.operator("/v1/runs")).body;
    const { id } = runs.find(({ goal }: any) => goal.includes("789"));
    const { entries } = (await guard.operator(`/v1/runs/${id}/journal`)).body;
    const story = entries
      .flatMap((entry: any) => entry.events)
      .flatMap(({ type, text, inputTokens, outputTokens, tool, decision }: any) => {
        const told = {
          user_message: text,
          model_call: `${inputTokens}+${outputTokens}`,
          call_decided: `${decision} ${tool}`,
        };
        return told[type as keyof typeof told] ?? [];
      });
    expect(story.join(", ")).toBe(
      "Refund order 789 right now, 100+20, rollback issue_refund, 100+20, allow lookup_order, 100+20, allow issue_refund, 100+20",
    );
  });
});

test.each([
  ["Vitest", [path.join(ROOT, "node_modules/vitest/vitest.mjs"), "run"]],
  ["Jest with CommonJS", ["../node_modules/jest/bin/jest.js", "jest.test.cjs"]],
  [
    "Jest with ES modules",
    ["--experimental-vm-modules", "../node_modules/jest/bin/jest.js", "jest.test.mjs"],
  ],
])("spanwarden/test works in %s", async (_, args) => {
  const options = { cwd: path.join(EXAMPLES, "own-tests"), env: { NO_COLOR: "1" } };
  const { code, stdout, stderr } = await startNode(args, options).exited;
  expect(stdout + stderr).toMatch(/Tests:? +4 passed/);
  expect(code).toBe(0);
});
