// Runs the Action's own scripts as a runner would, but for those that need npm, Foundry or Docker.
import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { project, ROOT } from "../support/cli.ts";
import { fakeSignoz } from "../support/fake-signoz.ts";
import { COMMAND_AGENT, NO_REFUND, scenario, suite } from "../testing/support.ts";

const action = parse(readFileSync(path.join(ROOT, "action.yml"), "utf8"));

function job(workspace: string, given: Record<string, string>) {
  const temp = project({ "spanwarden-signoz/casting.yaml": "" });
  const summary = path.join(temp, "summary.md");
  const fill = (text: string) =>
    text.replace(/\$\{\{ inputs\.(\S+) \}\}/, (_, name) => given[name] ?? action.inputs[name].default ?? "");
  const step = (id: string, overrides = {}) => {
    const {
      run,
      env,
      "working-directory": folder = ".",
    } = action.runs.steps.find((each: any) => each.id === id);
    const options = {
      cwd: path.join(workspace, fill(folder)),
      env: {
        PATH: process.env.PATH,
        RUNNER_TEMP: temp,
        GITHUB_ACTION_PATH: ROOT,
        GITHUB_WORKSPACE: workspace,
        GITHUB_STEP_SUMMARY: summary,
        ...Object.fromEntries(Object.entries<string>(env).map(([name, value]) => [name, fill(value)])),
        ...overrides,
      },
    };
    return new Promise<{ code: unknown; output: string }>((resolve) =>
      execFile(
        "bash",
        ["--noprofile", "--norc", "-eo", "pipefail", "-c", run],
        options,
        (error, stdout, stderr) => resolve({ code: error?.code ?? 0, output: stdout + stderr }),
      ),
    );
  };
  return { step, summary: () => readFileSync(summary, "utf8") };
}

const SCENARIOS = [
  scenario("good", "model", [NO_REFUND]),
  scenario("bad", "model issue_refund", [NO_REFUND]),
  scenario("crashes", "crash", [NO_REFUND]),
];

test("no script has an expression in it", () => {
  for (const { run } of action.runs.steps) expect(run).not.toContain("${{");
});

test.each([
  ["good", 0, "1 passed"],
  ["bad", 1, "1 failed"],
  ["crashes", 3, "1 inconclusive"],
])("the scenario %s ends the step with %i, and is reported three ways", async (name, expected, tally) => {
  const workspace = suite(SCENARIOS);
  const { step, summary } = job(workspace, {
    "agent-command": COMMAND_AGENT,
    args: `--filter\r\n${name}\n\n--no-judge\n`,
  });
  const { code, output } = await step("test");
  expect(code).toBe(expected);
  expect(/^::error file=scenarios\/all.yaml,line=\d+/m.test(output)).toBe(expected !== 0);
  expect(summary()).toContain(tally);
  expect(readFileSync(path.join(workspace, "spanwarden-junit.xml"), "utf8")).toContain(`name="${name}"`);
});

test("inputs stay text", async () => {
  const workspace = project();
  const odd = "-a b; $(touch made) `touch made` *";
  const { code, output } = await job(workspace, { scenarios: odd, "agent-url": odd }).step("test");
  expect([code, existsSync(path.join(workspace, "made"))]).toEqual([2, false]);
  expect(output).toContain(`${odd}: no such file`);
  expect(await job(workspace, { signoz: "yes" }).step("test")).toMatchObject({
    code: 2,
    output: expect.stringContaining("true or false"),
  });
});

test("a fresh SigNoz is set up, waited for and used, with none of the job's own credentials", async () => {
  const signoz = await fakeSignoz({ fresh: true });
  const workspace = suite(SCENARIOS.slice(0, 2));
  const { step, summary } = job(workspace, {
    "agent-command": COMMAND_AGENT,
    signoz: "true",
    args: "--settle=0",
  });
  const own = { SIGNOZ_API_KEY: "the-job's-key", SIGNOZ_PASSWORD: "the-job's-password" };
  expect(await step("wait", { ...own, SIGNOZ_URL: signoz.url, COLLECTOR_URL: signoz.otlpUrl })).toMatchObject(
    { code: 0 },
  );
  expect(await step("test", own)).toMatchObject({ code: 1 });
  expect(summary()).toContain("1 failed, 1 passed");
  expect(JSON.stringify(signoz.requests)).not.toContain("the-job's");
});
