import { readFileSync } from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { explain } from "../../src/testing/reporters/explain.ts";
import { project, spanwarden } from "../support/cli.ts";
import { scenario, suite, transcript } from "./support.ts";

const ECHO = ["test", "--agent-command", "cat"];
const DOCUMENTS = [
  "--reporter",
  "junit=out/junit.xml",
  "--reporter",
  "markdown=out/report.md",
  "--reporter",
  "json=out/report.json",
];
const SCREEN = ["--reporter", "terminal", "--reporter", "github"];
const read = (cwd: string, name: string) => readFileSync(path.join(cwd, "out", name), "utf8");

test("a failure shows its rule's place, expected and actual, and the calls with the offending ones marked", async () => {
  const cwd = project({
    "rules.yaml": "rules:\n  - max_tool_repeats: 2\n",
    "runs.jsonl": transcript("loop", ["search_faq", ...Array(4).fill("lookup_order")]),
  });
  const { stdout } = await spanwarden(["check", "runs.jsonl", "--rules", "rules.yaml"], { cwd });
  expect(stdout.replace(/ in .*/, "")).toMatchInlineSnapshot(`
    "FAIL loop

        ✗ max_tool_repeats  rules.yaml:2:5
          lookup_order was called 4 times; the limit is 2. (#3, #4)
          expected  at most 2
          actual    3 → 4

          ┌─ user  Refund order 123
          ├─ #0 search_faq  {"id":123} → ok
          ├─ #1 lookup_order  {"id":123} → ok
          ├─ #2 lookup_order  {"id":123} → ok
        ✗ ├─ #3 lookup_order  {"id":123} → ok
        ✗ ├─ #4 lookup_order  {"id":123} → ok
          └─ reply  Done.

    By rule

      Rule              Runs  Paused  Rolled back  Stopped  Example
      max_tool_repeats     1       0            1        0  loop #3

      The guard would have paused 0 runs, rolled back 1 and stopped 0.

    1 failed  1 run
    "
  `);
});

test("a long run is drawn around its offending calls", async () => {
  const tools = Array.from({ length: 500 }, (_, index) => (index === 250 ? "issue_refund" : "lookup_order"));
  const cwd = project({
    "rules.yaml": "rules: [tool_not_called: issue_refund]",
    "runs.jsonl": transcript("long", tools),
  });
  const { stdout } = await spanwarden(["check", "runs.jsonl", "--rules", "rules.yaml"], { cwd });
  expect(stdout).toContain("✗ ├─ #250 issue_refund");
  expect(stdout.split("\n").length).toBeLessThan(30);
});

test("several reporters write at once, and none shows an inconclusive result as green", async () => {
  const cwd = suite([
    scenario("passes", "hi", [], [{ contains: "hi" }]),
    scenario("fails", "hi", [], [{ contains: "100%" }]),
    scenario("unknown", "hi", [], [{ judge: "Greets" }]),
  ]);
  const { stdout, code } = await spanwarden([...ECHO, ...DOCUMENTS, ...SCREEN], { cwd });
  expect(code).toBe(1);
  expect(stdout).toContain("1 failed, 1 inconclusive, 1 passed");
  expect(stdout).toContain(
    '::error file=scenarios/all.yaml,line=12,col=9,title=fails%3A contains failed::The reply does not contain "100%25".%0A',
  );
  expect(stdout).toMatch(/::error .*title=unknown%3A judge is inconclusive::/);
  const junit = read(cwd, "junit.xml");
  expect(junit).toContain('tests="3" failures="1" errors="1"');
  expect(junit).toMatch(
    /name="passes"[^>]*\/>.*name="fails"[^>]*>\s*<failure.*name="unknown"[^>]*>\s*<error/s,
  );
  expect(read(cwd, "report.md")).toContain("| `unknown` | ⚠️ inconclusive | `judge` |");
  expect(JSON.parse(read(cwd, "report.json")).summary).toMatchObject({
    total: 3,
    failed: 1,
    inconclusive: 1,
  });
});

test("an agent's text stays text in every reporter", async () => {
  const hostile =
    "\x1b[2J\x9b\x00\u202e\r\n::stop-commands::x\n ##[error]y ]]></failure><b>&\n```\n# @someone | `z`";
  const cwd = suite([scenario(hostile, hostile, [], [{ equals: "no" }])]);
  const { stdout } = await spanwarden([...ECHO, ...DOCUMENTS, ...SCREEN], { cwd });
  const [junit, markdown, json] = ["junit.xml", "report.md", "report.json"].map((name) => read(cwd, name));
  for (const text of [stdout, junit, markdown, json]) {
    expect(text.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]|##\[/u);
    expect(text).not.toMatch(/^\s*::(?!error file)/m);
  }
  expect(junit.match(/<\/?\w+/g)).toEqual(
    [
      "testsuites",
      "testsuite",
      "testcase",
      "failure",
      "/failure",
      "/testcase",
      "/testsuite",
      "/testsuites",
    ].map((tag) => `<${tag}`),
  );
  const outsideCode = markdown.replace(/(`+)(?!`).*?(?<!`)\1(?!`)/gs, "");
  expect(outsideCode).not.toMatch(/@someone|<b>/);
  expect(JSON.parse(json).results[0]).toMatchObject({ name: hostile, reply: hostile });
});

test("no text can begin a workflow command, at any width", () => {
  const text = fc
    .array(fc.constantFrom("::", " ", "\n", "\r", "\u2003", "##", "[", "word", "\x1b"))
    .map((parts) => parts.join(""));
  const property = fc.property(text, fc.integer({ min: 14, max: 40 }), (said, width) => {
    const finding = { rule: said, verdict: "fail", score: 70, message: said, actual: said } as const;
    const outline = [{ kind: "tool", name: said, text: said, result: said, call: 0 } as const];
    for (const line of explain(
      { name: said, verdict: "fail", findings: [finding], outline },
      { paint: (_style, plain) => plain, width },
    )) {
      expect(line).not.toMatch(/^\s*::|##\[|\p{Cc}/u);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("Markdown fits in a pull request's comment, however much fails", async () => {
  const cwd = project({
    "rules.yaml": "rules: [tool_not_called: issue_refund]",
    "runs.jsonl": transcript("hasty", ["issue_refund"]).repeat(2000),
  });
  const { stdout } = await spanwarden(
    ["check", "runs.jsonl", "--rules", "rules.yaml", "--reporter", "markdown"],
    { cwd },
  );
  expect(stdout).toMatch(/2,000 failed.*Not explained here: [\d,]+ runs/s);
  expect(stdout.length).toBeLessThan(65_536);
});

test.each([
  [["--reporter", "junt"], 'Did you mean "junit"?'],
  [["--reporter", "json", "--reporter", "junit"], "cannot both write to standard output"],
  [["--reporter", "json=scenarios"], "scenarios: is a folder"],
])("%j is bad input", async (flags, message) => {
  const cwd = suite([scenario("a", "hi", [], [{ contains: "hi" }])]);
  expect(await spanwarden([...ECHO, ...flags], { cwd })).toEqual({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});
