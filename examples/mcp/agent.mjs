// An MCP agent on a scripted model. It knows nothing of Spanwarden but the command that starts its server.
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { getDefaultEnvironment, StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { context, propagation, SpanKind, SpanStatusCode } from "@opentelemetry/api";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { nextStep } from "./scripted-model.mjs";

const provider = new NodeTracerProvider({
  spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())],
});
provider.register();
const tracer = provider.getTracer("notes-agent");

/** @type {<T>(name: string, options: object, work: (span: import("@opentelemetry/api").Span) => T) => Promise<Awaited<T>>} */
const inSpan = (name, options, work) =>
  tracer.startActiveSpan(name, options, async (span) => {
    try {
      return await work(span);
    } finally {
      span.end();
    }
  });

/** @param {string} specifier */
const pathOf = (specifier) => fileURLToPath(import.meta.resolve(specifier));
const server = ["node", pathOf("@modelcontextprotocol/server-filesystem/dist/index.js"), pathOf("./notes")];
const proxy = [pathOf("../../dist/src/cli/main.js"), "proxy", "--rules", pathOf("./rules.yaml")];
// With TRACE_PROXY set, the guard's own spans join the agent's trace.
const env = process.env.TRACE_PROXY ? process.env : getDefaultEnvironment();

const client = new Client({ name: "notes-agent", version: "1.0.0" });
await client.connect(new StdioClientTransport({ command: "node", args: [...proxy, "--", ...server], env }));

/**
 * Two spans for one call, as a framework and an MCP instrumentation would make.
 * @param {string} name
 * @param {Record<string, unknown>} args
 */
function callTool(name, args) {
  const named = { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name };
  const attributes = { ...named, "gen_ai.tool.call.arguments": JSON.stringify(args) };
  const request = { kind: SpanKind.CLIENT, attributes: { ...named, "mcp.method.name": "tools/call" } };
  return inSpan(`execute_tool ${name}`, { attributes }, async (span) => {
    const result = await inSpan(`tools/call ${name}`, request, async (inner) => {
      const meta = {};
      propagation.inject(context.active(), meta);
      const answer = await client.callTool({ name, arguments: args, _meta: meta });
      if (answer.isError) inner.setAttribute("error.type", "tool_error");
      return answer;
    });
    span.setAttribute("gen_ai.tool.call.result", JSON.stringify(result));
    if (result.isError) span.setStatus({ code: SpanStatusCode.ERROR });
    return { text: result.content[0].text, isError: result.isError === true };
  });
}

/** @param {string} question */
async function answer(question) {
  const attributes = {
    "gen_ai.operation.name": "chat",
    "gen_ai.request.model": "scripted",
    "gen_ai.usage.input_tokens": 100,
    "gen_ai.usage.output_tokens": 10,
  };
  const results = [];
  for (;;) {
    const step = await inSpan("chat scripted", { attributes }, () => nextStep(question, results));
    if ("reply" in step) return step.reply;
    results.push(await callTool(step.tool, step.args));
  }
}

const question = await text(process.stdin);
const caller = propagation.extract(context.active(), { traceparent: process.env.TRACEPARENT });
const agent = { attributes: { "gen_ai.operation.name": "invoke_agent" } };
console.log(await context.with(caller, () => inSpan("invoke_agent notes", agent, () => answer(question))));
await client.close();
await provider.shutdown().catch(() => console.error("The spans could not be exported."));
