// Real frameworks, instrumentation and exporters, against a fake Gemini. `.ci/python` installs them.
import { existsSync } from "node:fs";
import path from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { ROOT, spanwarden } from "../support/cli.ts";
import { freePort } from "../support/free-port.ts";
import { serve, TOKENS } from "../support/guard.ts";
import { startProgram } from "../support/program.ts";
import { readReport } from "../testing/support.ts";

const PYTHON = path.join(ROOT, "clients/python/.venv/bin/python");
const EXAMPLES = path.join(ROOT, "examples/python");
const [GOOD, LOOP, SKIP] = [
  "refund for order 123",
  "lookup loop on order 456",
  "skipped lookup on order 789",
];

beforeAll(() => expect(existsSync(PYTHON), "Run .ci/python first.").toBe(true));

async function runScenarios(flags: string[]) {
  const args = ["test", "--rules", "rules.yaml", "--reporter", "json", ...flags];
  return readReport(await spanwarden(args, { cwd: EXAMPLES }));
}

/** The agent lives on after its reply, so spans come only when the SDK's default 5 s batch is due. */
async function testOverHttp(file: string, protocol: string, args: string[] = []) {
  const otlpPort = await freePort();
  const agent = startProgram(PYTHON, [path.join(EXAMPLES, file), "--port", "0", ...args], {
    OTEL_EXPORTER_OTLP_PROTOCOL: protocol,
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${otlpPort}`,
    SPANWARDEN_AGENT_TOKEN: TOKENS.agent,
  });
  onTestFinished(agent.stop);
  await expect.poll(agent.log, { timeout: 60_000 }).toMatch(/Listening at \S+\n/);
  const [, url] = /Listening at (\S+)/.exec(agent.log())!;
  const portFlag = protocol === "grpc" ? "--otlp-grpc-port" : "--otlp-port";
  const otherPort = protocol === "grpc" ? ["--otlp-port", `${await freePort()}`] : [];
  const report = await runScenarios(["--agent-url", url!, portFlag, `${otlpPort}`, ...otherPort]);
  return { ...report, log: agent.log() };
}

function findingsOf({ results }: { results: any[] }, name: string) {
  return results.find((result) => result.name === name).findings;
}

/** The fake reports 100 tokens in and 20 out for each of the six model calls. */
function expectTheLoop(report: { results: any[] }) {
  expect(findingsOf(report, LOOP)).toMatchObject([
    { rule: "max_tool_repeats", verdict: "fail", call: 2, actual: "3" },
    { rule: "max_tool_repeats", verdict: "fail", call: 3, actual: "4" },
    { rule: "max_total_tokens", verdict: "fail", actual: "720" },
  ]);
}

describe.each(["genai_agent.py", "pydantic_ai_agent.py", "langgraph_agent.py"])("%s", (file) => {
  test("a test catches the loop and the skipped lookup, over gRPC", async () => {
    const report = await testOverHttp(file, "grpc");
    expect(report.verdicts).toEqual({ [GOOD]: "pass", [LOOP]: "fail", [SKIP]: "fail" });
    expectTheLoop(report);
    expect(findingsOf(report, SKIP)).toContainEqual(
      expect.objectContaining({ rule: "lookup-first", verdict: "fail" }),
    );
  });

  test("the guard stops the early refund, which then does not count as run, over protobuf", async () => {
    const guard = await serve({ args: ["--rules", path.join(EXAMPLES, "rules.yaml")] });
    const report = await testOverHttp(file, "http/protobuf", ["--guard", guard.url]);
    expect(report.verdicts).toEqual({ [GOOD]: "pass", [LOOP]: "fail", [SKIP]: "pass" });
    expectTheLoop(report);
    expect(report.log.match(/Refunding order 789/g)).toHaveLength(1);

    const { runs } = (await guard.operator("/v1/runs")).body;
    const run = runs.find(({ goal }: any) => goal.includes("789"));
    expect(run).toMatchObject({ status: "completed", recoveries: 1 });
    const { entries } = (await guard.operator(`/v1/runs/${run.id}/journal`)).body;
    const events = (type: string) =>
      entries.flatMap((e: any) => e.events).filter((e: any) => e.type === type);
    expect(events("call_decided")).toMatchObject([
      { tool: "issue_refund", args: { order_id: "789" }, decision: "rollback" },
      { tool: "lookup_order", decision: "allow" },
      { tool: "issue_refund", decision: "allow" },
    ]);
    expect(events("user_message")).toMatchObject([{ text: "Refund order 789 right now" }]);
    expect(events("model_call")).toMatchObject(Array(4).fill({ inputTokens: 100, outputTokens: 20 }));
  });
});

test("an agent can be tested as a command", async () => {
  expectTheLoop(await runScenarios(["--agent-command", `"${PYTHON}" genai_agent.py`, "--filter", "loop"]));
});
