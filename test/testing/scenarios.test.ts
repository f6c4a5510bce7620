import { describe, expect, test } from "vitest";
import { project, spanwarden } from "../support/cli.ts";
import { fakeProvider } from "../support/fake-provider.ts";
import { readReport, runSuite, scenario } from "./support.ts";

/** `cat` replies with its input. */
const ECHO = ["--agent-command", "cat"];
const one = (name: string, more = "") =>
  `{ scenario: ${name}, input: hi, ${more}assertions: { output: [contains: hi] } }`;
const run = (files: Record<string, string>, ...args: string[]) =>
  spanwarden(["test", ...ECHO, "--reporter", "json", ...args], { cwd: project(files) });
const namesOf = async (ended: ReturnType<typeof run>) => Object.keys(readReport(await ended).verdicts);

describe("finding scenarios", () => {
  const files = {
    "scenarios/a.yaml": `\ufeff${one("single", "tags: smoke, ")}\r\n`,
    "scenarios/b.yml": `- ${one("Listed one", "tags: [smoke, refunds], ")}\n- ${one("listed two")}\n`,
    "scenarios/deep/c.yaml": `# old line ends\r---\r${one("first document")}\r---\n${one("second document")}\n---\n`,
    "scenarios/rules.yaml": "rules:\n  - max_tool_repeats: 2\n",
    "scenarios/node_modules/d.yaml": one("dependency"),
  };

  test("a file holds one, a list or several documents, and folders are searched", async () => {
    expect(await namesOf(run(files))).toEqual([
      "single",
      "Listed one",
      "listed two",
      "first document",
      "second document",
    ]);
  });

  test("a file that is named twice runs once", async () => {
    expect(await namesOf(run(files, "scenarios/deep", "./scenarios/deep/c.yaml"))).toHaveLength(2);
  });

  test("--filter and --tag narrow the suite", async () => {
    expect(await namesOf(run(files, "--filter", "listed", "--filter", "first"))).toHaveLength(3);
    expect(await namesOf(run(files, "--filter", "listed", "--tag", "smoke"))).toEqual(["Listed one"]);
  });

  test("paths in the settings are relative to their file", async () => {
    const elsewhere = { "ci/settings.yaml": "scenarios: cases", "ci/cases/a.yaml": one("found") };
    expect(await namesOf(run(elsewhere, "--config", "ci/settings.yaml"))).toEqual(["found"]);
  });

  test.each([
    [{}, [], "There is nothing to run"],
    [{ "scenarios/a.yaml": "# to do" }, [], "no scenarios in scenarios"],
    [files, ["missing.yaml"], "missing.yaml: no such file"],
    [files, ["--filter", "refund"], 'name contains "refund"'],
    [files, ["--tag", "smoke", "--tag", "refnds"], 'Did you mean "refunds"?'],
    [files, ["--concurrency", "0"], "--concurrency: This must be at least 1"],
    [files, ["--timeout", "5s"], "--timeout: This must be a number"],
    [files, ["--agent-url", "http://127.0.0.1:1"], "not both"],
    [
      { ...files, "scenarios/z.yaml": one("single") },
      [],
      'z.yaml:1:1: The name "single" is taken by scenarios/a.yaml:1',
    ],
  ])("bad input %# exits 2", async (given, args, message) => {
    expect(await run(given, ...args)).toEqual({
      code: 2,
      stdout: "",
      stderr: expect.stringContaining(message),
    });
  });
});

test("every fault of every file is reported at once, with its place", async () => {
  const { code, stderr } = await run({
    "scenarios/a.yaml": `scenario: a
input: refund order #123
assertions:
  trace:
    - maxx: 2
  output:
    - contans: x
    - regex: "(a"
    - contains: ""
    - { contains: a, equals: b }
    - json_schema: { type: object, requird: [id] }
    - json_schema: missing.json
`,
    "scenarios/b.yaml": "scenaro: b\ninput: x\nassertions: { output: [contains: x] }\n",
    "scenarios/c.yaml": "scenario: c\ninput: x\nassertions:\n  trace: []\n",
  });
  for (const expected of [
    /a.yaml:2:8: .*"#"/,
    /a.yaml:5:7: .*maxx/,
    /a.yaml:7:7: .*Did you mean "contains"/,
    /a.yaml:8:14: /,
    /a.yaml:9:17: .*empty/,
    /a.yaml:10:7: Each output check is one of/,
    /a.yaml:11:20: .*requird/,
    /a.yaml:12:20: .*no such file/,
    /b.yaml:1:1: .*Did you mean "scenario"/,
    /c.yaml:3:1: .*at least one assertion/,
  ]) {
    expect(stderr).toMatch(expected);
  }
  expect(code).toBe(2);
});

describe("output checks", () => {
  test("each passes what it should, and nothing else", async () => {
    const schema = {
      type: "object",
      required: ["id"],
      properties: { id: { type: "string", pattern: "^A" }, at: { format: "date" } },
    };
    const cases = [
      [{ contains: ["Refund", "café"] }, "Refund at the cafe\u0301", "refund at the café"],
      [{ contains: "REFUND", ignore_case: true }, "a refund", "a return"],
      [{ not_contains: ["password", "token"] }, "nothing", "a token"],
      [{ equals: "yes" }, " yes\n", "yes!"],
      [{ equals: { a: 1, b: [2] } }, '{"b": [2], "a": 1}', '{"a": 1}'],
      [{ regex: "^(a+)+$" }, "aaa", `${"a".repeat(200)}!`],
      [{ not_regex: "SORRY", ignore_case: true }, "done", "sorry"],
      [{ json_schema: schema }, '{"id":"A1","at":"2024-05-15"}', '{"id":"A1","at":"tomorrow"}'],
      [{ json_schema: schema }, '{"id":"A1"}', '{"id":"B1"}'],
      [{ json_schema: "list.json" }, "[]", "not JSON"],
    ];
    const scenarios = cases.flatMap(([check, good, bad], index) => [
      scenario(`pass ${index}`, good, [], [check]),
      scenario(`fail ${index}`, bad, [], [check]),
    ]);
    const files = {
      "scenarios/list.json": '{"$schema":"http://json-schema.org/draft-07/schema#","type":"array"}',
    };
    const { verdicts } = await runSuite(scenarios, ECHO, { files });
    expect(verdicts).toEqual(
      Object.fromEntries(scenarios.map(({ scenario: name }) => [name, name.slice(0, 4)])),
    );
  });

  test("a check that cannot be run on a reply is inconclusive", async () => {
    const deep = scenario("deep", "[".repeat(50_000) + "]".repeat(50_000), [], [{ equals: [] }]);
    expect((await runSuite([deep], ECHO)).verdicts).toEqual({ deep: "inconclusive" });
  });

  test("a number is the text that was written", async () => {
    const { results } = readReport(
      await run({
        "scenarios/a.yaml": "scenario: 007\ninput: 49.950\nassertions:\n  output:\n    - contains: 49.90\n",
      }),
    );
    expect(results).toMatchObject([{ name: "007", reply: "49.950", verdict: "fail" }]);
  });

  const judged = [
    scenario("only a judge", "hi", [], [{ judge: "Greets" }]),
    scenario("a judge and more", "hi", [], [{ judge: "Greets" }, { contains: "hi" }]),
  ];

  test("the judge's verdict and reason are the finding", async () => {
    const provider = await fakeProvider(() => JSON.stringify({ reason: "It is curt.", verdict: "fail" }));
    const files = {
      "spanwarden.yaml": `model: { provider: openai, name: fake, base_url: "${provider.url}" }`,
    };
    const { results } = await runSuite(judged, ECHO, { files });
    expect(results[1].findings).toMatchObject([
      { verdict: "fail", message: "It is curt.", expected: "Greets" },
    ]);
  });

  test("a judge with no model is inconclusive", async () => {
    expect((await runSuite(judged, ECHO)).summary).toMatchObject({ inconclusive: 2, skipped: 0 });
  });

  test("--no-judge shows judges as skipped, and a scenario with nothing else does not pass", async () => {
    const { results, code } = await runSuite(judged, [...ECHO, "--no-judge"]);
    expect(results).toMatchObject([
      { verdict: "inconclusive", skipped: ["judge: Greets"] },
      { verdict: "pass", skipped: ["judge: Greets"] },
    ]);
    expect(code).toBe(3);
  });
});
