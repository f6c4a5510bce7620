// A scripted stand-in for your agent, with no model and no dependencies. It shows what a test needs:
// the input on standard input, the reply on standard output, and a span for each tool call.
// A real agent would leave the spans to an OpenTelemetry SDK.
import { randomBytes } from "node:crypto";
import { text } from "node:stream/consumers";

const { TRACEPARENT, OTEL_EXPORTER_OTLP_ENDPOINT } = process.env;
if (!TRACEPARENT || !OTEL_EXPORTER_OTLP_ENDPOINT) {
  console.error('This agent is started by "spanwarden test".');
  process.exit(1);
}
const [, traceId, callerId] = TRACEPARENT.split("-");
const now = () => String(BigInt(Math.round((performance.timeOrigin + performance.now()) * 1000)) * 1000n);
const spans = [];

function startSpan(name, parentSpanId) {
  return { traceId, spanId: randomBytes(8).toString("hex"), parentSpanId, name, startTimeUnixNano: now() };
}

function endSpan(span, values) {
  const attributes = Object.entries(values).map(([key, stringValue]) => ({ key, value: { stringValue } }));
  spans.push({ ...span, attributes, endTimeUnixNano: now() });
}

const top = startSpan("invoke_agent starter", callerId);

function callTool(name, args, run) {
  const span = startSpan(`execute_tool ${name}`, top.spanId);
  const result = run(args);
  endSpan(span, {
    "gen_ai.operation.name": "execute_tool",
    "gen_ai.tool.name": name,
    "gen_ai.tool.call.arguments": JSON.stringify(args),
    "gen_ai.tool.call.result": JSON.stringify(result),
  });
  return result;
}

const order_id = /\d+/.exec(await text(process.stdin))?.[0];
const order = callTool("lookup_order", { order_id }, () => ({ order_id, total: 49.9 }));
// To see a rule fail, refund order.total * 2.
callTool("issue_refund", { order_id, amount: order.total }, () => ({ refunded: true }));
console.log(`I'm sorry that it arrived broken. I have refunded order ${order_id}.`);
endSpan(top, { "gen_ai.operation.name": "invoke_agent" });

await fetch(`${OTEL_EXPORTER_OTLP_ENDPOINT}/v1/traces`, {
  method: "POST",
  headers: { "content-type": "application/json" },
  body: JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans }] }] }),
});
