import path from "node:path";
import { ROOT_CONTEXT, trace } from "@opentelemetry/api";
import {
  BasicTracerProvider,
  InMemorySpanExporter,
  SimpleSpanProcessor,
} from "@opentelemetry/sdk-trace-base";
import { expect, test } from "vitest";
import {
  assertRun,
  checkRun,
  recordRun,
  runFromFile,
  runFromMessages,
  runFromSpans,
} from "../../src/adapters/assertions/index.ts";
import { project, ROOT, startNode } from "../support/cli.ts";
import { httpAgent, NO_REFUND, ORDERED, transcript } from "../testing/support.ts";

function tracing() {
  const exporter = new InMemorySpanExporter();
  const tracer = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).getTracer(
    "test",
  );
  const begin = (context = ROOT_CONTEXT) => {
    const top = tracer.startSpan("agent", {}, context);
    tracer
      .startSpan("tool", { attributes: { "gen_ai.tool.name": "lookup_order" } }, trace.setSpan(context, top))
      .end();
    return top;
  };
  return { begin, spans: () => exporter.getFinishedSpans() };
}

test("a run whose top span is still open cannot pass, and one with a remote caller can", () => {
  const { begin, spans } = tracing();
  expect(checkRun(runFromSpans(spans()), NO_REFUND).explanation).toContain("holds no span");
  const caller = { traceId: "a".repeat(32), spanId: "b".repeat(16), traceFlags: 1, isRemote: true };
  const top = begin(trace.setSpanContext(ROOT_CONTEXT, caller));
  expect(checkRun(runFromSpans(spans()), NO_REFUND).verdict).toBe("inconclusive");
  top.end();
  expect(checkRun(runFromSpans(spans()), NO_REFUND).verdict).toBe("pass");
});

test("an earlier test's trace is not mixed in", () => {
  const { begin, spans } = tracing();
  const tops = [begin(), begin()];
  for (const top of tops) top.end();
  expect(() => runFromSpans(spans())).toThrow("The spans are of 2 traces");
  expect(runFromSpans(spans(), { id: tops[1]!.spanContext().traceId }).toolCalls).toHaveLength(1);
});

test("a file with several runs needs an id, and a failure names the rule's line", async () => {
  const folder = project({
    "runs.jsonl": [transcript("good", ["lookup_order"]), transcript("bad", ["issue_refund"])]
      .map((line) => (typeof line === "string" ? line : JSON.stringify(line)))
      .join("\n"),
    "rules.yaml": "rules:\n  - tool_not_called: issue_refund\n",
  });
  const [runs, rules] = [path.join(folder, "runs.jsonl"), path.join(folder, "rules.yaml")];
  await expect(runFromFile(runs)).rejects.toThrow("holds 2 runs. Pass { id } with one of good, bad.");
  assertRun(await runFromFile(runs, { id: "good" }), rules);
  const bad = await runFromFile(runs, { id: "bad" });
  expect(() => assertRun(bad, rules)).toThrow(/breaks the rules.*rules\.yaml:2:5/s);
});

test.each([
  [[], "no rules"],
  [{ rules: [] }, "no rules"],
  [{ max_tool_repeat: 2 }, "max_tool_repeats"],
  ["absent.yaml", "no such file"],
])("the rules %j are an error", (rules, message) => {
  expect(() => checkRun(runFromMessages([{ role: "user", content: "Hi" }]), rules)).toThrow(message);
});

test("what is not a run is an error", () => {
  expect(() => checkRun(Promise.resolve() as any, NO_REFUND)).toThrow("This is not a run");
  expect(() => runFromSpans([{}] as any)).toThrow("getFinishedSpans");
  expect(() => runFromMessages([{ role: "human" }])).toThrow("messages[0]: role");
});

test("recordRun receives the trace of a program that is started with its variables", async () => {
  const run = await recordRun(async ({ env }) => {
    const agent = startNode([path.join(ROOT, "dist/examples/support-agent/main.js"), "--scripted"], {
      env,
      input: "I want a refund for order 123",
    });
    expect((await agent.exited).code).toBe(0);
  });
  assertRun(run, [ORDERED, { max_total_tokens: 8000 }]);
});

test("recordRun takes only its own trace from a running agent", async () => {
  const { url, otlpPort } = await httpAgent();
  const ask = (tools: string[], headers = {}) =>
    fetch(url, { method: "POST", headers, body: JSON.stringify({ input: tools.join(" ") }) });
  const run = await recordRun(
    async ({ traceparent }) => {
      await ask(["issue_refund"]);
      await ask(["lookup_order"], { traceparent });
    },
    { port: otlpPort, timeout: 60 },
  );
  expect(run.toolCalls.map(({ tool }) => tool)).toEqual(["lookup_order"]);
});
