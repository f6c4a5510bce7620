import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { gradeRun } from "../../src/rules/grade.ts";
import { parseRuleFile } from "../../src/rules/rule-set.ts";
import { newSuiteId } from "../../src/testing/history/format.ts";
import { SuiteHistory } from "../../src/testing/history/reader.ts";
import { pruneSuites } from "../../src/testing/history/retention.ts";
import { project, spanwarden, startSpanwarden } from "../support/cli.ts";
import { httpAgent, NO_REFUND, ORDERED, scenario, suite } from "../testing/support.ts";
import { suiteFolders } from "./support.ts";

const LONG_AGO = new Date(2020, 0);
const GOOD = scenario("good", "model lookup_order refund:40", [ORDERED]);
const BAD = scenario("bad", "refund:40", [NO_REFUND]);

async function record(scenarios: unknown[], flags: string[] = [], env?: Record<string, string>) {
  const cwd = suite(scenarios);
  const ended = await spanwarden(["test", ...(await httpAgent()).flags, ...flags], { cwd, env });
  const data = path.join(cwd, ".spanwarden");
  const [recorded] = await new SuiteHistory(data).list();
  const read = (name: string) => recorded!.read(recorded!.results.get(name)!);
  return { ...ended, cwd, data, recorded: recorded!, read };
}

test("each attempt is recorded whole, and can be graded again under other rules", async () => {
  const { code, recorded, read } = await record([GOOD, BAD], ["--repeat", "2"]);
  expect([code, recorded.state, recorded.summary?.failed]).toEqual([1, "finished", 1]);
  expect((await read("bad")).result.attempts![1]!.findings[0]).toMatchObject({ verdict: "fail", call: 0 });

  const { result, materials } = await read("good");
  expect([result.verdict, materials.length]).toEqual(["pass", 2]);
  const { input, reply, run } = materials[0]!;
  expect([input, reply]).toEqual([GOOD.input, expect.stringContaining("refund")]);
  expect(run.spans!.map(({ startNs }) => typeof startNs)).toEqual(Array(4).fill("bigint"));
  const under = (limit: number) =>
    gradeRun(
      parseRuleFile(`rules: [{ tool: issue_refund, require: "args.amount <= ${limit}" }]`, "rules.yaml"),
      run,
    );
  expect(under(40)).toEqual([]);
  expect(under(39)).toMatchObject([{ verdict: "fail", call: 1 }]);
});

test("a recorded run whose trace may be partial cannot pass when it is graded again", async () => {
  const unawaited = scenario("unawaited", "lookup_order flush", [], [{ contains: "lookup" }]);
  const { read } = await record([scenario("crashed", "lookup_order crash", [NO_REFUND]), unawaited]);
  const rules = parseRuleFile("rules: [{ tool_not_called: issue_refund }]", "rules.yaml");
  for (const name of ["crashed", "unawaited"]) {
    expect(gradeRun(rules, (await read(name)).materials[0]!.run)).toMatchObject([
      { verdict: "inconclusive" },
    ]);
  }
});

test("a late span replaces the result that was recorded before it", async () => {
  const cwd = suite([
    scenario("late", "lookup_order after:issue_refund", [NO_REFUND]),
    scenario("slow", "sleep:2500", [NO_REFUND]),
  ]);
  await spanwarden(["test", ...(await httpAgent()).flags, "--data", "kept"], { cwd });
  const [recorded] = await new SuiteHistory(path.join(cwd, "kept")).list();
  const { result, materials } = await recorded!.read(recorded!.results.get("late")!);
  expect([recorded!.results.size, result.verdict, materials[0]!.run.toolCalls.length]).toEqual([
    2,
    "fail",
    2,
  ]);
});

test("recordings are private, ignored by git and hold no secret, and nor does the HTML report", async () => {
  const secret = 'sk-"never-stored"';
  const { cwd, data, read } = await record(
    [scenario("leaky", `lookup_order ${secret}`, [NO_REFUND])],
    ["--reporter", "html=report.html"],
    { SHOP_API_KEY: secret },
  );
  const [folder] = suiteFolders(data);
  const files = ["index.jsonl", "results.jsonl"].map((name) => path.join(folder!, name));
  expect([data, folder!, ...files].map((each) => statSync(each).mode & 0o777)).toEqual([
    0o700, 0o700, 0o600, 0o600,
  ]);
  expect(readFileSync(path.join(data, ".gitignore"), "utf8")).toBe("*\n");
  for (const file of [...files, path.join(cwd, "report.html")])
    expect(readFileSync(file, "utf8")).not.toContain("never-stored");
  expect((await read("leaky")).materials[0]!.run.toolCalls[1]!.tool).toBe("${SHOP_API_KEY}");
});

test("a folder that cannot be written changes no verdict", async () => {
  const { code, stdout, stderr, recorded } = await record(
    [GOOD],
    ["--data", "scenarios/all.yaml", "--reporter", "json"],
  );
  expect([code, JSON.parse(stdout).summary.passed, recorded]).toEqual([0, 1, undefined]);
  expect(stderr).toContain("These results are not being recorded");
});

test("a killed suite keeps its results, reads past a cut-off line, and is shown as interrupted", async () => {
  const cwd = suite([GOOD, scenario("stuck", "hang", [NO_REFUND])]);
  const running = startSpanwarden(["test", ...(await httpAgent()).flags], { cwd });
  const data = path.join(cwd, ".spanwarden");
  const history = new SuiteHistory(data);
  const look = async () =>
    (await history.list()).map(({ state, results, activities }) => [
      state,
      [...results.keys()],
      activities.map(({ name }) => name),
    ]);
  await expect.poll(look, { timeout: 60_000 }).toEqual([["running", ["good"], ["stuck"]]]);
  running.child.kill("SIGKILL");
  await running.exited;
  const index = path.join(suiteFolders(data)[0]!, "index.jsonl");
  appendFileSync(index, '{"type":"result","row":{"na');
  utimesSync(index, LONG_AGO, LONG_AGO);
  expect(await look()).toEqual([["interrupted", ["good"], ["stuck"]]]);
});

function oldSuites(count: number, line = "") {
  const data = project();
  const folders = Array.from({ length: count }, (_, index) =>
    path.join(data, "suites", newSuiteId(+LONG_AGO + index)),
  );
  for (const folder of folders) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(path.join(folder, "index.jsonl"), line);
    utimesSync(path.join(folder, "index.jsonl"), LONG_AGO, LONG_AGO);
  }
  return { data, folders };
}

test("a suite in a later format is left out", async () => {
  const start = (format: number) =>
    `${JSON.stringify({ type: "start", format, command: "test", startedAt: 1 })}\n`;
  expect(await new SuiteHistory(oldSuites(1, start(1)).data).list()).toHaveLength(1);
  expect(await new SuiteHistory(oldSuites(1, start(2)).data).list()).toEqual([]);
});

test("test keeps 100 suites, and deletes neither a running one nor anything else", async () => {
  const { data, folders } = oldSuites(102);
  const future = new Date(Date.now() + 3_600_000);
  utimesSync(path.join(folders[0]!, "index.jsonl"), future, future);
  const notes = path.join(data, "suites", "0-notes");
  mkdirSync(notes);
  await record([GOOD], ["--data", data]);
  expect([notes, ...folders.slice(0, 4)].map(existsSync)).toEqual([true, true, false, false, true]);
});

test("suites beyond 500 MB are deleted, oldest first", () => {
  const { data, folders } = oldSuites(5);
  for (const folder of folders) {
    writeFileSync(path.join(folder, "results.jsonl"), "");
    truncateSync(path.join(folder, "results.jsonl"), 150 * 1024 * 1024);
  }
  pruneSuites(path.join(data, "suites"));
  expect(suiteFolders(data)).toEqual(folders.slice(2));
});
