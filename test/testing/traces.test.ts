import { OTLPTraceExporter as GrpcExporter } from "@opentelemetry/exporter-trace-otlp-grpc";
import { describe, expect, test } from "vitest";
import { freePort } from "../support/free-port.ts";
import { httpAgent, NO_REFUND, ORDERED, runSuite, scenario, serve } from "./support.ts";

const TWICE = { max_tool_repeats: 2 };

describe("what a trace shows", () => {
  test("order, counts and tokens are read as they happened", async () => {
    const cases = [
      ["pass", "model lookup_order model issue_refund model", [ORDERED, TWICE, { max_total_tokens: 360 }]],
      ["fail", "lookup_order+issue_refund", [ORDERED]],
      ["fail", "issue_refund lookup_order issue_refund", [ORDERED]],
      ["fail", "failing:lookup_order issue_refund", [ORDERED]],
      ["pass", "mcp:lookup_order mcp:lookup_order", [TWICE]],
      ["fail", "mcp:lookup_order mcp:lookup_order mcp:lookup_order", [TWICE]],
      ["pass", "lookup_order propose:issue_refund", [NO_REFUND]],
      ["fail", "delegate:issue_refund", [NO_REFUND]],
      ["pass", "rollup", [{ max_total_tokens: 240 }]],
      ["fail", "rollup model:0", [{ max_total_tokens: 240 }]],
      ["inconclusive", "lookup_order", [{ max_total_tokens: 8000 }]],
      ["pass", "refund:40", [{ tool: "issue_refund", when: "args.amount > 50", require: "false" }]],
      ["fail", "refund:60", [{ tool: "issue_refund", when: "args.amount > 50", require: "false" }]],
    ] as const;
    const scenarios = cases.map(([, input, rules]) => scenario(input, input, [...rules]));
    const { verdicts, code } = await runSuite(scenarios, (await httpAgent()).flags);
    expect(verdicts).toEqual(Object.fromEntries(cases.map(([verdict, input]) => [input, verdict])));
    expect(code).toBe(1);
  });

  test("tools shorter than a millisecond keep their order, and parallel ones never have one", async () => {
    const { flags } = await httpAgent();
    const scenarios = [
      scenario("in sequence", "lookup_order issue_refund", [ORDERED]),
      scenario("in parallel", "lookup_order+issue_refund", [ORDERED]),
    ];
    const { results } = await runSuite(scenarios, [...flags, "--repeat", "100"]);
    const passes = results.map((result) => result.attempts.filter((one) => one.verdict === "pass").length);
    expect(passes).toEqual([100, 0]);
  });

  test("every failure is reported, not only the first", async () => {
    const rules = [ORDERED, TWICE, { max_total_tokens: 50 }];
    const broken = scenario("all wrong", "model issue_refund issue_refund issue_refund", rules, [
      { equals: "no" },
    ]);
    const { results } = await runSuite([broken], (await httpAgent()).flags);
    expect(new Set(results[0].findings.map((finding) => finding.place.line)).size).toBe(4);
  });

  test("shared rules apply to every scenario, whose own rules see their names and the input", async () => {
    const files = {
      "rules.yaml": `let:\n  order: 'result_of("lookup_order", {})'\nrules:\n  - max_tool_repeats: 1\n`,
    };
    const withinTotal = { tool: "issue_refund", require: "args.amount <= order.total" };
    const asked = { tool: "issue_refund", require: 'user_messages == ["refund:7"] && seen(args.amount)' };
    const scenarios = [
      scenario("within", "lookup_order refund:40", [withinTotal]),
      scenario("above", "lookup_order refund:41", [withinTotal]),
      scenario("input", "refund:7", [asked]),
      scenario("only output", "lookup_order lookup_order", [], [{ contains: "refund" }]),
    ];
    const { verdicts } = await runSuite(scenarios, [...(await httpAgent()).flags, "--rules", "rules.yaml"], {
      files,
    });
    expect(verdicts).toEqual({ within: "pass", above: "fail", input: "pass", "only output": "fail" });
  });

  test("gRPC export works", async () => {
    const { url, otlpPort } = await httpAgent({ Exporter: GrpcExporter, path: "" });
    const ports = ["--otlp-port", `${await freePort()}`, "--otlp-grpc-port", `${otlpPort}`];
    const { code } = await runSuite(
      [scenario("a", "lookup_order issue_refund", [ORDERED])],
      ["--agent-url", url, ...ports],
    );
    expect(code).toBe(0);
  });
});

describe("waiting for a trace", () => {
  test("the SDK's own 5 s batching is waited for, and waits hold no concurrency slot", async () => {
    const agent = await httpAgent({ batchMs: undefined });
    const scenarios = [
      scenario("second batch", "lookup_order flush lookup_order lookup_order", [TWICE]),
      scenario("good", "lookup_order issue_refund", [ORDERED]),
      scenario("forbidden", "issue_refund", [NO_REFUND]),
      scenario("crashed after a violation", "issue_refund crash", [NO_REFUND]),
      // One after another, these would take longer than a test may.
      ...Array.from({ length: 30 }, (_, index) => scenario(`more ${index}`, "lookup_order", [NO_REFUND])),
    ];
    const { verdicts, summary } = await runSuite(scenarios, [...agent.flags, "--concurrency", "1"]);
    expect(verdicts).toMatchObject({
      "second batch": "fail",
      good: "pass",
      forbidden: "fail",
      "crashed after a violation": "fail",
    });
    expect(summary.passed).toBe(31);
    expect(agent.load.most).toBe(1);
  });

  test("no trace is inconclusive, unless the scenario needs none", async () => {
    const { url } = await serve((_request, response) => response.end("Done."));
    const scenarios = [
      scenario("never", "x", [NO_REFUND, TWICE]),
      scenario("reply", "x", [], [{ equals: "Done." }]),
    ];
    const flags = ["--agent-url", url, "--otlp-port", `${await freePort()}`, "--timeout", "2"];
    const { results, verdicts, code } = await runSuite(scenarios, flags);
    expect(verdicts).toEqual({ never: "inconclusive", reply: "pass" });
    expect(results[0].findings).toMatchObject([
      {
        message: "No spans arrived from the agent.",
        cure: expect.stringContaining("OTEL_EXPORTER_OTLP_ENDPOINT"),
      },
    ]);
    expect(code).toBe(3);
  });

  test("an ignored traceparent is named as the cause", async () => {
    const { flags } = await httpAgent({ propagate: false });
    const { results, code } = await runSuite(
      [scenario("a", "issue_refund", [NO_REFUND])],
      [...flags, "--timeout", "2"],
    );
    expect(results[0].findings).toMatchObject([
      {
        message: expect.stringContaining("another trace id"),
        cure: expect.stringMatching(/traceparent.*traceId/),
      },
    ]);
    expect(code).toBe(3);
  });

  test("a returned traceId wins", async () => {
    const answer = ({ output, traceId }) => ({ output, traceId: traceId.toUpperCase() });
    const { flags } = await httpAgent({ propagate: false, answer });
    const scenarios = [
      scenario("good", "lookup_order flush", [NO_REFUND]),
      scenario("bad", "issue_refund", [NO_REFUND]),
    ];
    expect((await runSuite(scenarios, flags)).verdicts).toEqual({ good: "pass", bad: "fail" });
  });

  test("one trace id for several attempts proves nothing about any of them", async () => {
    let first;
    const answer = ({ output, traceId }) => ({ output, traceId: (first ??= traceId) });
    const { flags } = await httpAgent({ propagate: false, answer });
    const scenarios = [
      scenario("good", "lookup_order", [NO_REFUND]),
      scenario("bad", "issue_refund", [NO_REFUND]),
    ];
    const { verdicts } = await runSuite(scenarios, [...flags, "--concurrency", "1"]);
    expect(verdicts).toEqual({ good: "inconclusive", bad: "inconclusive" });
  });

  test("a service behind an outgoing call is waited for, and the wait is explained", async () => {
    const scenarios = [
      scenario("late service", "outgoing:issue_refund", [NO_REFUND]),
      scenario("untraced service", "lookup_order outgoing", [NO_REFUND]),
    ];
    const { results, verdicts } = await runSuite(scenarios, (await httpAgent()).flags);
    expect(verdicts).toEqual({ "late service": "fail", "untraced service": "pass" });
    expect(results[1].notes).toEqual([expect.stringMatching(/outgoing call "GET".*--settle/)]);
  });

  test("--settle waits for work that goes on after the reply", async () => {
    const { flags } = await httpAgent();
    const { code } = await runSuite(
      [scenario("a", "after:issue_refund", [NO_REFUND])],
      [...flags, "--settle", "3"],
    );
    expect(code).toBe(1);
  });

  test("a span that arrives before the suite ends grades its scenario again", async () => {
    const scenarios = [
      scenario("early", "lookup_order after:issue_refund", [NO_REFUND]),
      scenario("slow", "lookup_order sleep:2000", [NO_REFUND]),
    ];
    const { verdicts, stderr } = await runSuite(scenarios, [
      ...(await httpAgent()).flags,
      "--reporter",
      "terminal",
    ]);
    expect(verdicts).toEqual({ early: "fail", slow: "pass" });
    expect(stderr).toContain("1 failed, 1 passed");
  });

  test("the first call is not taken for the whole trace when no span encloses the calls", async () => {
    const { flags } = await httpAgent({ enclosed: false });
    const { code } = await runSuite(
      [scenario("a", "lookup_order flush after:issue_refund", [NO_REFUND])],
      flags,
    );
    expect(code).toBe(1);
  });

  test("a tool that lost the trace's context does not go unnoticed", async () => {
    const loose = scenario("a", "sleep:5 loose:issue_refund sleep:5", [NO_REFUND]);
    const { results, code } = await runSuite([loose], (await httpAgent()).flags);
    expect(results[0].findings[0].message).toContain("issue_refund ran during this scenario");
    expect(code).toBe(3);
  });

  test("an export that cannot be read makes the verdict inconclusive", async () => {
    const agent = await httpAgent();
    const { url } = await serve((request, response) => {
      const headers = { "content-type": "application/json" };
      void fetch(`http://127.0.0.1:${agent.otlpPort}/v1/traces`, {
        method: "POST",
        headers,
        body: '{"resourceSp',
      })
        .then(() =>
          fetch(agent.url, {
            method: "POST",
            headers: { traceparent: request.headers.traceparent as string },
            body: '{"input":"lookup_order"}',
          }),
        )
        .then(() => response.end("Done."));
    });
    const { results, code } = await runSuite(
      [scenario("a", "x", [NO_REFUND])],
      [...agent.flags, "--agent-url", url],
    );
    expect(results[0].findings[0].message).toContain("Spans were lost");
    expect(code).toBe(3);
  });
});

test("--repeat passes a scenario only when every attempt does, and gives pass^k", async () => {
  let asked = 0;
  const { flags } = await httpAgent({ answer: ({ output }) => ({ output: ++asked === 2 ? "no" : output }) });
  const scenarios = [
    scenario("flaky", "lookup_order", [], [{ contains: "refund" }]),
    scenario("steady", "lookup_order", [NO_REFUND]),
    scenario("never", "issue_refund", [NO_REFUND]),
    scenario("unknown", "crash", [NO_REFUND]),
  ];
  const { verdicts, summary } = await runSuite(scenarios, [...flags, "--repeat", "4", "--concurrency", "1"]);
  expect(verdicts).toEqual({ flaky: "fail", steady: "pass", never: "fail", unknown: "inconclusive" });
  expect(summary.passK).toEqual([1.75 / 4, 1.5 / 4, 1.25 / 4, 1 / 4].map((chance) => expect.closeTo(chance)));
});
