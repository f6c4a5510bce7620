// An agent with no model, on the real OpenTelemetry SDK. Its input lists what it does, step by step:
// a word in STEPS, with an argument after ":"; `a+b` for tools in parallel; any other word for a tool.
// Run as a program, it is a command agent that takes its exporter's settings from the environment.
import { createServer } from "node:http";
import { json, text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { defaultTextMapGetter, ROOT_CONTEXT, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { W3CTraceContextPropagator } from "@opentelemetry/core";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { detectResources, envDetector } from "@opentelemetry/resources";
import { BasicTracerProvider, BatchSpanProcessor } from "@opentelemetry/sdk-trace-base";

const under = (span) => trace.setSpan(ROOT_CONTEXT, span);
const toolAttributes = (name, args = {}) => ({
  "gen_ai.operation.name": "execute_tool",
  "gen_ai.tool.name": name,
  "gen_ai.tool.call.arguments": JSON.stringify(args),
  "gen_ai.tool.call.result": JSON.stringify({ total: 40 }),
});
const modelAttributes = (tokens) => ({
  "gen_ai.operation.name": "chat",
  "gen_ai.request.model": "scripted",
  "gen_ai.usage.input_tokens": Number(tokens),
  "gen_ai.usage.output_tokens": 20,
});

const STEPS = {
  model: ({ start }, tokens = 100) => start("chat", modelAttributes(tokens)).end(),
  /** A parent that repeats the tokens of its two model calls. */
  rollup({ start }) {
    const usage = { "gen_ai.usage.input_tokens": 200, "gen_ai.usage.output_tokens": 40 };
    const parent = start("invoke_agent", { "gen_ai.operation.name": "invoke_agent", ...usage });
    for (const _ of [1, 2]) start("chat", modelAttributes(100), under(parent)).end();
    parent.end();
  },
  propose({ start }, name) {
    const messages = [{ role: "assistant", parts: [{ type: "tool_call", id: "c1", name, arguments: {} }] }];
    start("chat", { ...modelAttributes(100), "gen_ai.output.messages": JSON.stringify(messages) }).end();
  },
  mcp({ start }, name) {
    const tool = start(`execute_tool ${name}`, toolAttributes(name));
    const attributes = { ...toolAttributes(name), "mcp.method.name": "tools/call" };
    start(`tools/call ${name}`, attributes, under(tool)).end();
    tool.end();
  },
  delegate({ start }, name) {
    const tool = start("execute_tool specialist", toolAttributes("specialist"));
    const agent = start("invoke_agent", { "gen_ai.operation.name": "invoke_agent" }, under(tool));
    start(`execute_tool ${name}`, toolAttributes(name), under(agent)).end();
    agent.end();
    tool.end();
  },
  refund: ({ start }, amount) =>
    start("execute_tool issue_refund", toolAttributes("issue_refund", { amount: Number(amount) })).end(),
  failing: ({ start }, name) =>
    start(name, toolAttributes(name)).setStatus({ code: SpanStatusCode.ERROR }).end(),
  /** A tool in a trace of its own. */
  loose: ({ start }, name) => start(name, toolAttributes(name), ROOT_CONTEXT).end(),
  /** A tool that runs after the reply. */
  after: ({ start }, name) => void setTimeout(() => start(name, toolAttributes(name)).end(), 400),
  /** A request to a service, which runs the tool (if one is named) and exports it later. */
  outgoing({ start }, name) {
    const request = start("GET", { "http.request.method": "GET" }, undefined, SpanKind.CLIENT);
    request.end();
    if (name) setTimeout(() => start(name, toolAttributes(name), under(request)).end(), 1000);
  },
  flush: ({ provider }) => provider.forceFlush(),
  sleep: (_job, milliseconds) => sleep(Number(milliseconds)),
  hang: () => new Promise(() => setTimeout(() => {}, 600_000).unref()),
  crash() {
    throw new Error("the database is down");
  },
  say: (job, reply) => void (job.reply = decodeURIComponent(reply)),
};

async function act(provider, input, traceparent, { enclosed = true } = {}) {
  const tracer = provider.getTracer("scripted-agent");
  const caller = new W3CTraceContextPropagator().extract(ROOT_CONTEXT, { traceparent }, defaultTextMapGetter);
  const top = enclosed ? tracer.startSpan("handle", {}, caller) : undefined;
  const start = (name, attributes, parent = top ? under(top) : caller, kind = SpanKind.INTERNAL) =>
    tracer.startSpan(name, { attributes, kind }, parent);
  const job = { provider, start, reply: "Your refund is on its way. Sorry about that!" };
  try {
    for (const step of input.trim().split(/\s+/)) {
      const [word, argument] = step.split(":");
      if (Object.hasOwn(STEPS, word)) {
        await STEPS[word](job, argument);
        continue;
      }
      const spans = word.split("+").map((name) => start(`execute_tool ${name}`, toolAttributes(name)));
      if (spans.length > 1) await sleep(5);
      for (const span of spans) span.end();
    }
  } finally {
    top?.end();
  }
  return { output: job.reply, traceId: top?.spanContext().traceId };
}

/** Serves the agent over HTTP. `batchMs` left undefined is the SDK's own 5 s. */
export async function serveAgent({ exporter, batchMs, propagate = true, answer, enclosed, flushes }) {
  const batching = batchMs === undefined ? {} : { scheduledDelayMillis: batchMs };
  const provider = new BasicTracerProvider({ spanProcessors: [new BatchSpanProcessor(exporter, batching)] });
  const load = { now: 0, most: 0 };
  const respond = async (request, response) => {
    load.most = Math.max(load.most, ++load.now);
    try {
      const traceparent = propagate ? request.headers.traceparent : undefined;
      const done = await act(provider, (await json(request)).input, traceparent, { enclosed });
      if (flushes) await provider.forceFlush();
      response.setHeader("content-type", "application/json");
      response.end(JSON.stringify(answer?.(done) ?? { output: done.output }));
    } catch (error) {
      response.writeHead(500).end(error.message);
    }
    load.now--;
  };
  const server = createServer((request, response) => void respond(request, response));
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const close = () => {
    server.close().closeAllConnections();
    void provider.shutdown().catch(() => {});
  };
  return { url: `http://127.0.0.1:${server.address().port}/chat`, load, close };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const grpc = process.argv.includes("--grpc") && (await import("@opentelemetry/exporter-trace-otlp-grpc"));
  const exporter = grpc ? new grpc.OTLPTraceExporter() : new OTLPTraceExporter();
  const resource = detectResources({ detectors: [envDetector] });
  const provider = new BasicTracerProvider({ resource, spanProcessors: [new BatchSpanProcessor(exporter)] });
  const traceparent = process.argv.includes("--own-traces") ? undefined : process.env.TRACEPARENT;
  const alive = setInterval(() => {}, 1000);
  try {
    // Each line is a trace.
    let reply;
    for (const line of (await text(process.stdin)).split("\n"))
      reply = await act(provider, line, traceparent);
    console.log(reply.output);
  } finally {
    await provider.shutdown();
    clearInterval(alive);
  }
}
