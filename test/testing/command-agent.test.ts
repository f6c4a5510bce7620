import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { expect, test, vi } from "vitest";
import { spanwarden, startSpanwarden } from "../support/cli.ts";
import { COMMAND_AGENT, NO_REFUND, ORDERED, readReport, runSuite, scenario, suite } from "./support.ts";

const AGENT = ["--agent-command", COMMAND_AGENT];
const anyReply = (name: string, input = "x") => scenario(name, input, [], [{ regex: "." }]);

test("two suites run at once, and each attempt is graded on its own spans", async () => {
  const scenarios = [
    scenario("good", "lookup_order issue_refund", [ORDERED], [{ contains: "refund" }]),
    scenario("bad", "issue_refund", [ORDERED]),
  ];
  const reports = await Promise.all([
    runSuite(scenarios, AGENT),
    runSuite(scenarios, ["--agent-command", `${COMMAND_AGENT} --own-traces --grpc`]),
  ]);
  for (const { verdicts } of reports) expect(verdicts).toEqual({ good: "pass", bad: "fail" });
});

test("several traces from one command are one run", async () => {
  const scenarios = [
    scenario("ordered", "lookup_order\nissue_refund", [ORDERED]),
    scenario("repeated", "lookup_order\nlookup_order", [{ max_tool_repeats: 1 }]),
  ];
  const { verdicts } = await runSuite(scenarios, ["--agent-command", `${COMMAND_AGENT} --own-traces`]);
  expect(verdicts).toEqual({ ordered: "pass", repeated: "fail" });
});

test("a crash is inconclusive with the agent's last words, unless it follows a violation", async () => {
  const scenarios = [
    scenario("crash", "crash", [NO_REFUND]),
    scenario("violation", "issue_refund crash", [NO_REFUND]),
  ];
  const { results, verdicts } = await runSuite(scenarios, AGENT);
  expect(verdicts).toEqual({ crash: "inconclusive", violation: "fail" });
  expect(results[0].findings[0].message).toMatch(/exited with code 1\..*the database is down/s);
});

test("a command that does not exist is inconclusive", async () => {
  const { results, code } = await runSuite([anyReply("a")], ["--agent-command", "no-such-agent"]);
  expect(results[0].findings[0].cure).toContain("Check its spelling");
  expect(code).toBe(3);
});

test("the agent inherits providers' keys, but not our secrets or exporter settings", async () => {
  const env = {
    SPANWARDEN_OPERATOR_TOKEN: "operator-token",
    SIGNOZ_API_KEY: "signoz-api-key",
    OTEL_EXPORTER_OTLP_TRACES_HEADERS: "authorization=ours",
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: "http://127.0.0.1:1/v1/traces",
    OTEL_TRACES_SAMPLER: "always_off",
    GEMINI_API_KEY: "the-agents-own-key",
  };
  const cwd = suite([anyReply("a")], {
    "agent.cjs":
      'fs = require("fs"); fs.writeFileSync("env.json", JSON.stringify(process.env)); console.log(process.env.GEMINI_API_KEY)',
    "spanwarden.yaml": "agent: { command: node agent.cjs, env: { MODE: test } }",
  });
  const { results } = readReport(await spanwarden(["test", "--reporter", "json"], { cwd, env }));
  const seen = JSON.parse(readFileSync(path.join(cwd, "env.json"), "utf8"));
  expect(JSON.stringify(seen)).not.toMatch(/operator-token|signoz-api-key|=ours|127\.0\.0\.1:1\/|always_off/);
  expect(seen).toMatchObject({
    GEMINI_API_KEY: env.GEMINI_API_KEY,
    MODE: "test",
    OTEL_BSP_SCHEDULE_DELAY: "100",
  });
  expect(seen.TRACEPARENT).toMatch(/^00-[0-9a-f]{32}-[0-9a-f]{16}-01$/);
  expect(results[0].reply).toBe("${GEMINI_API_KEY}");
});

/** Answers "quick" at once. Otherwise it hangs, deaf to SIGTERM, with one child in its group and one outside. */
const STUBBORN = `
const { spawn } = require("child_process"), fs = require("fs");
const input = fs.readFileSync(0, "utf8");
if (input === "quick") return console.log("done");
const deaf = 'process.on("SIGTERM", () => {}); setTimeout(() => {}, 120000)';
const pids = [false, input !== "leave"].map((detached) => spawn(process.execPath, ["-e", deaf], { detached, stdio: "inherit" }).pid);
fs.writeFileSync("pids.tmp", JSON.stringify([process.pid, ...pids]));
fs.renameSync("pids.tmp", "pids.json");
if (input === "leave") { console.log("done"); process.exit(); }
eval(deaf);`;
const STUBBORN_FLAGS = ["test", "--agent-command", "node agent.cjs", "--reporter", "json"];

async function expectAllEnded(cwd: string) {
  const isRunning = (pid: number) => {
    try {
      process.kill(pid, 0);
      // A container with no init keeps the dead as zombies.
      return process.platform !== "linux" || !/\) Z/.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
    } catch {
      return false;
    }
  };
  const pids = JSON.parse(readFileSync(path.join(cwd, "pids.json"), "utf8"));
  await vi.waitFor(() => expect(pids.filter(isRunning)).toEqual([]), { timeout: 20_000 });
}

test("a timeout ends the whole process tree", async () => {
  const cwd = suite([anyReply("a")], { "agent.cjs": STUBBORN });
  const { results, code } = readReport(await spanwarden([...STUBBORN_FLAGS, "--timeout", "3"], { cwd }));
  expect(results[0].findings[0].message).toContain("timed out");
  expect(code).toBe(3);
  await expectAllEnded(cwd);
});

test("what a command leaves running does not delay its reply, and ends with the suite", async () => {
  const cwd = suite([anyReply("a", "leave")], { "agent.cjs": STUBBORN });
  expect((await spanwarden(STUBBORN_FLAGS, { cwd })).code).toBe(0);
  await expectAllEnded(cwd);
});

test.each(["SIGINT", "SIGTERM"] as const)(
  "%s keeps the results so far and ends the agent",
  async (signal) => {
    const cwd = suite([anyReply("done", "quick"), anyReply("running"), anyReply("queued")], {
      "agent.cjs": STUBBORN,
    });
    const { child, exited } = startSpanwarden([...STUBBORN_FLAGS, "--concurrency", "1"], { cwd });
    await vi.waitUntil(() => existsSync(path.join(cwd, "pids.json")), { timeout: 60_000 });
    child.kill(signal);
    const { verdicts, summary, code } = readReport(await exited);
    expect(verdicts).toEqual({ done: "pass", running: "inconclusive", queued: "inconclusive" });
    expect(summary.interrupted).toBe(true);
    expect(code).toBe(3);
    await expectAllEnded(cwd);
  },
);
