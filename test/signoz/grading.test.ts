// What SigNoz blurs or withholds must never make a pass.
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Field } from "../../src/input/field.ts";
import { verdictOf } from "../../src/rules/finding.ts";
import { gradeRun } from "../../src/rules/grade.ts";
import { compileRuleFile } from "../../src/rules/rule-set.ts";
import { priceRun } from "../../src/settings/prices.ts";
import { spanOfRow } from "../../src/signoz/stored-span.ts";
import { gradeStored } from "../../src/testing/signoz/grade-stored.ts";
import { spansOfOtlp } from "../../src/traces/containers/otlp-json.ts";
import { runFromSpans } from "../../src/traces/run-from-spans.ts";
import { project, spanwarden } from "../support/cli.ts";
import { type FakeOptions, fakeSignoz } from "../support/fake-signoz.ts";
import { COMMAND_AGENT, NO_REFUND, ORDERED, runSuite, scenario, suite } from "../testing/support.ts";
import { agentOn, backTest, eventually, exportSpans, model, type Part, tool, traceOf } from "./support.ts";

const onlyQueries: FakeOptions = {
  interfere: ({ path }) => (path.endsWith("query_range") ? undefined : { status: 404 }),
};

function limitedOnce(): FakeOptions {
  let asked = 0;
  return {
    interfere: ({ path }) => (path.endsWith("waterfall") && asked++ === 0 ? { status: 429 } : undefined),
  };
}

function spansOf(parts: Part[]) {
  const spans = spansOfOtlp({ resourceSpans: [{ scopeSpans: [{ spans: traceOf(parts).spans }] }] })!;
  return spans.map((span) => ({ ...span, rounded: [] }));
}
const rulesOf = (...rules: unknown[]) => compileRuleFile(new Field({ rules }));
const verdictOn = (rule: unknown, parts: Part[]) =>
  verdictOf(gradeStored(rulesOf(rule), runFromSpans("t", spansOf(parts))));
const quick = (name: string, at = 0) => tool(name, at, 0.1);

test("calls that share a start time are ordered only where their ends say how", () => {
  const [lookup, refund] = [quick("lookup_order"), quick("issue_refund")];
  expect(verdictOn(ORDERED, [lookup, refund])).toBe("inconclusive");
  expect(verdictOn(ORDERED, [refund, lookup])).toBe("inconclusive");
  expect(verdictOn(ORDERED, [lookup, quick("issue_refund", 1)])).toBe("pass");
  expect(verdictOn(ORDERED, [lookup, tool("issue_refund", 0, 5)])).toBe("pass");
  expect(verdictOn(ORDERED, [lookup, quick("lookup_order", 3), quick("issue_refund", 3)])).toBe("pass");
  expect(verdictOn(ORDERED, [tool("lookup_order", 0, 5), tool("issue_refund", 0, 5)])).toBe("fail");
  expect(verdictOn(NO_REFUND, [lookup, refund])).toBe("fail");
});

test("too many orders to try leave open only the rules that read order", () => {
  const crowd = Array.from({ length: 30 }, (_, index) => quick(`tool${index}`));
  expect(verdictOn({ max_tool_repeats: 1 }, crowd)).toBe("pass");
  expect(verdictOn(ORDERED, [...crowd, quick("lookup_order", 2), quick("issue_refund", 4)])).toBe("pass");
  expect(verdictOn({ tool: "tool9", after: "tool0" }, crowd)).toBe("inconclusive");
});

test("whatever order SigNoz gives, a verdict is the receiver's or inconclusive", () => {
  const rules = [
    { tool_called: "a", before: "b" },
    { after: "a" },
    { tool: "c", after: ["a", "b"] },
    { tool_sequence: ["a", "b", "a"] },
    { tool_sequence: ["a", "b"], mode: "exact" },
    { tool: "b", require: 'calls.size() > 0 && calls[calls.size() - 1].tool == "a"' },
    { max_tool_repeats: 2 },
  ];
  const call = fc.record({
    name: fc.constantFrom("a", "b", "c"),
    pause: fc.nat(900),
    lasts: fc.oneof(fc.nat(300), fc.nat(2500)),
  });
  const decided = new Set<string>();
  fc.assert(
    fc.property(fc.constantFrom(...rules), fc.array(call, { minLength: 1, maxLength: 5 }), (rule, calls) => {
      // One call after another, in microseconds, with starts cut as the JavaScript SDK cuts them.
      let clock = 0;
      const exported = spansOf(
        calls.map(({ name, pause, lasts }) =>
          tool(name, Math.floor(((clock += pause + lasts) - lasts) / 1000), lasts / 1000),
        ),
      );
      const stored = exported.toSorted((a, b) => Number(a.endNs - b.endNs));
      const verdict = verdictOf(gradeStored(rulesOf(rule), runFromSpans("t", stored)));
      decided.add(verdict);
      expect([verdictOf(gradeRun(rulesOf(rule), runFromSpans("t", exported))), "inconclusive"]).toContain(
        verdict,
      );
    }),
    { seed: 4, numRuns: 1500 },
  );
  expect(decided.size).toBe(3);
});

test.each([
  ["the waterfall", {}, { cost: "fail", result: "fail", attribute: "fail", list: "inconclusive" }],
  [
    "a rate limit on it",
    limitedOnce(),
    { cost: "fail", result: "fail", attribute: "fail", list: "inconclusive" },
  ],
  [
    "only query_range",
    onlyQueries,
    { cost: "inconclusive", result: "inconclusive", attribute: "inconclusive", list: "inconclusive" },
  ],
])("with %s, no rule gets a wrong answer from a rounded number", async (_name, options, expected) => {
  const signoz = await fakeSignoz(options);
  const { spans } = traceOf([
    model({ "gen_ai.usage.cost": 0.123_04, "gen_ai.request.temperature": 0.7, tags: ["a"] }),
    tool("quote", 2, 2, { "gen_ai.tool.call.arguments": "{}", "gen_ai.tool.call.result": 400.0004 }),
    tool("book", 9),
  ]);
  await exportSpans(signoz.otlpUrl, "shop", spans);
  await eventually(() => expect(signoz.spans).toHaveLength(4));
  const { results } = await backTest(signoz.env, "shop", [
    { id: "tokens fit", max_total_tokens: 120 },
    { id: "tokens", max_total_tokens: 119 },
    { id: "cost fits", max_cost: 0.2 },
    { id: "cost", max_cost: 0.123 },
    { id: "result", tool: "book", require: 'result_of("quote", {}) <= 400' },
    { id: "attribute", span: "step", attributes: { "gen_ai.usage.cost": 0.123_04 }, max: 0 },
    { id: "far off", span: "step", attributes: { "gen_ai.request.temperature": 0.9 } },
    { id: "list", span: "step", attributes: { tags: ["a"] }, max: 0 },
  ]);
  const verdicts = Object.fromEntries(results[0].findings.map(({ rule, verdict }: any) => [rule, verdict]));
  expect(verdicts).toEqual({ tokens: "fail", "far off": "fail", ...expected });
});

test("a cost from the settings' prices is not put in doubt by another rounded number", () => {
  const spans = spansOf([model({ "gen_ai.request.model": "m", temperature: 0.7 })]);
  const run = runFromSpans(
    "t",
    spans.map((span) => ({ ...span, rounded: span.parentId ? ["temperature"] : [] })),
  );
  expect(gradeStored(rulesOf({ max_cost: 1 }), priceRun(run, { m: { input: 1, output: 1 } }))).toEqual([]);
});

test("a suite is polled in few queries, through rate limits, and late spans still count", async () => {
  let queries = 0;
  const signoz = await fakeSignoz({
    delayMs: ({ name }) => (name.includes("issue_refund") ? 300 : 50),
    interfere: () => (++queries <= 3 ? { status: 429, headers: { "retry-after": "1" } } : undefined),
  });
  const many = Array.from({ length: 150 }, (_, index) =>
    scenario(`s${index}`, "model lookup_order", [NO_REFUND]),
  );
  const others = [
    scenario("late child", "model issue_refund", [NO_REFUND]),
    scenario("late service", "model outgoing:issue_refund", [NO_REFUND]),
  ];
  const files = { "spanwarden.yaml": "signoz: { ingest_delay: 0 }" };
  const { summary } = await runSuite([...many, ...others], await agentOn(signoz.otlpUrl), {
    env: signoz.env,
    files,
  });
  expect(summary).toMatchObject({ passed: 150, failed: 2 });
  expect(queries).toBeLessThan(100);
});

test("a trace that is missing, partial or split is inconclusive", async () => {
  const signoz = await fakeSignoz({ delayMs: ({ name }) => (name === "handle" ? Infinity : 0) });
  const flags = [...(await agentOn(signoz.otlpUrl)), "--timeout", "3"];
  const partial = await runSuite(
    [scenario("partial", "model", [NO_REFUND]), scenario("none", "sleep:1", [NO_REFUND])],
    flags,
    signoz,
  );
  expect(partial).toMatchObject({ code: 3, summary: { inconclusive: 2 } });
  expect(partial.results[1].findings[0].cure).toContain("spanwarden doctor");

  const whole = await fakeSignoz();
  const split = await runSuite(
    [scenario("split", "model sleep:5 loose:issue_refund sleep:5", [NO_REFUND])],
    await agentOn(whole.otlpUrl),
    whole,
  );
  expect(split.results[0].findings[0].message).toContain("in a trace of its own");
});

test("a SigNoz that fails before the last look leaves no pass", async () => {
  let answered = false;
  const signoz = await fakeSignoz({
    interfere({ body }) {
      if (answered) return { status: 403 };
      answered = signoz.spans.some(({ traceId }) => JSON.stringify(body).includes(traceId));
    },
  });
  const { code, results } = await runSuite(
    [scenario("good", "model", [NO_REFUND])],
    await agentOn(signoz.otlpUrl),
    signoz,
  );
  expect(code).toBe(3);
  expect(results[0].findings[0].cure).toContain("signoz-viewer");
});

test("a command's later trace is waited for while the collector may hold it", async () => {
  const signoz = await fakeSignoz({ delayMs: ({ name }) => (name.includes("issue_refund") ? 2000 : 0) });
  const { verdicts } = await runSuite(
    [scenario("two", "model\nissue_refund", [NO_REFUND])],
    ["--agent-command", `${COMMAND_AGENT} --own-traces`],
    {
      env: signoz.env,
      files: { "spanwarden.yaml": "source: signoz\nsignoz: { ingest_delay: 3 }" },
    },
  );
  expect(verdicts).toEqual({ two: "fail" });
});

test("a command that drops our resource attribute cannot hide a tool in another trace", async () => {
  const signoz = await fakeSignoz();
  const { results } = await runSuite(
    [scenario("split", "model sleep:5 loose:issue_refund sleep:5", [NO_REFUND])],
    ["--agent-command", `OTEL_RESOURCE_ATTRIBUTES=service.name=shop ${COMMAND_AGENT}`],
    { env: signoz.env, files: { "spanwarden.yaml": "source: signoz\nsignoz: { ingest_delay: 0 }" } },
  );
  expect(results[0].findings[0]?.message).toContain("in a trace of its own");
});

test("a span's scope is read where an attribute gives it", () => {
  const ids = { trace_id: "a".repeat(32), span_id: "b".repeat(16) };
  const data = { ...ids, name: "chat", duration_nano: 1, attributes: { "otel.scope.name": "openai" } };
  expect(spanOfRow({ timestamp: "2027-01-02T13:27:06Z", data }).scope).toBe("openai");
});

test("every reporter links to the trace", async () => {
  const signoz = await fakeSignoz();
  const cwd = suite([scenario("bad", "model issue_refund", [NO_REFUND])]);
  const flags = await agentOn(signoz.otlpUrl);
  const env = { ...signoz.env, SIGNOZ_PUBLIC_URL: "https://signoz.example/" };
  const names = ["terminal", "json", "junit", "markdown", "github"];
  await spanwarden(["test", ...flags, ...names.flatMap((name) => ["--reporter", `${name}=${name}.out`])], {
    cwd,
    env,
  });
  for (const name of names) {
    expect(readFileSync(`${cwd}/${name}.out`, "utf8"), name).toMatch(
      /https:\/\/signoz\.example\/trace\/[\da-f]{32}\?spanId=[\da-f]{16}/,
    );
  }
});

test.each([
  [["--source", "signoz"], {}, "--service"],
  [["--source", "signoz", "--service", "a", "--since", "7"], {}, "such as 30m"],
  [["--source", "signoz", "--service", "a"], {}, "no runs of a from the last 24h"],
  [["--source", "signoz", "--service", "a"], { SIGNOZ_API_KEY: "wrong-key" }, "Check SIGNOZ_API_KEY"],
  [["--source", "signoz", "--service", "a"], { SIGNOZ_URL: "" }, "Set SIGNOZ_URL"],
  [["--source", "signoz", "rules.yaml"], {}, "not both"],
  [["--since", "1d", "rules.yaml"], {}, "need --source signoz"],
])("check %j with %j is bad input", async (flags, env, message) => {
  const signoz = await fakeSignoz();
  const cwd = project({ "rules.yaml": "rules: [{ max_tool_calls: 1 }]" });
  const { code, stderr } = await spanwarden(["check", "--rules", "rules.yaml", ...flags], {
    cwd,
    env: { ...signoz.env, ...env },
  });
  expect(stderr).toContain(message);
  expect(code).toBe(2);
});
