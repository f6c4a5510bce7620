// Generated recordings of the refund scenario, one run in ten with a violation.
import { closeSync, openSync, writeSync } from "node:fs";

export const RULES = `
let:
  order: 'result_of("lookup_order", {"order_id": args.order_id})'
rules:
  - max_tool_repeats: 4
  - tool: issue_refund
    after: lookup_order
  - tool: issue_refund
    require: order != null && args.amount <= order.total
  - tool: lookup_order
    require: seen(args.order_id)
`;

const REPLY = "I am sorry that it arrived broken. Your refund is on its way.";
const ITEMS = Array.from({ length: 8 }, (_, item) => ({ sku: `SKU-${item}`, name: "Blue mug", price: 5 }));

function story(index) {
  const order_id = `A${index}`;
  const calls = [
    ["search_faq", { query: "refunds" }, { answer: "Broken items are refunded in full. ".repeat(20) }],
    ["lookup_order", { order_id }, { order_id, total: 40, items: ITEMS }],
    ["issue_refund", { order_id, amount: index % 10 ? 40 : 400 }, { refunded: true }],
  ].map(([name, args, result]) => ({ name, args: JSON.stringify(args), result: JSON.stringify(result) }));
  return { request: `I want a refund for order ${order_id}, it arrived broken`, calls };
}

/** One line: a chat transcript in OpenAI's format. */
export function transcript(index) {
  const { request, calls } = story(index);
  const messages = [
    { role: "user", content: request },
    ...calls.flatMap(({ name, args, result }) => [
      {
        role: "assistant",
        tool_calls: [{ id: name, type: "function", function: { name, arguments: args } }],
      },
      { role: "tool", tool_call_id: name, content: result },
    ]),
    { role: "assistant", content: REPLY },
  ];
  return `${JSON.stringify({ id: `run-${index}`, messages })}\n`;
}

const attributesOf = (values) =>
  Object.entries(values).map(([key, value]) => ({
    key,
    value: typeof value === "number" ? { intValue: `${value}` } : { stringValue: value },
  }));

/** One line: an OTLP export with a trace of eight spans, in the GenAI conventions. */
export function otlpExport(index, endMs = 1_700_000_000_000 + index * 100) {
  const { request, calls } = story(index);
  const hex = (number, length) => number.toString(16).padStart(length, "0");
  const nanoseconds = (step) => `${endMs - 80 + step * 10}000000`;
  const span = (step, [name, attributes]) => ({
    traceId: hex(index + 1, 32),
    spanId: hex(index * 8 + step + 1, 16),
    parentSpanId: step === 0 ? undefined : hex(index * 8 + 1, 16),
    name,
    kind: 1,
    startTimeUnixNano: nanoseconds(step),
    endTimeUnixNano: nanoseconds(step === 0 ? 8 : step + 1),
    attributes: attributesOf({ "gen_ai.operation.name": name.split(" ")[0], ...attributes }),
    status: {},
  });
  const chat = [
    "chat",
    {
      "gen_ai.request.model": "scripted",
      "gen_ai.usage.input_tokens": 400,
      "gen_ai.usage.output_tokens": 20,
      "gen_ai.input.messages": JSON.stringify([
        { role: "user", parts: [{ type: "text", content: request }] },
      ]),
    },
  ];
  const tool = ({ name, args, result }) => [
    `execute_tool ${name}`,
    { "gen_ai.tool.name": name, "gen_ai.tool.call.arguments": args, "gen_ai.tool.call.result": result },
  ];
  const steps = [["invoke_agent", {}], ...calls.flatMap((call) => [chat, tool(call)]), chat];
  const resource = { attributes: attributesOf({ "service.name": "support" }) };
  const spans = steps.map((each, step) => span(step, each));
  return `${JSON.stringify({ resourceSpans: [{ resource, scopeSpans: [{ spans }] }] })}\n`;
}

/** Writes lines until there are `runs` of them or they fill `bytes`. Gives how many. */
export function writeRecording(file, lineAt, { runs = Infinity, bytes = Infinity }) {
  const descriptor = openSync(file, "w");
  let index = 0;
  for (let written = 0; index < runs && written < bytes;) written += writeSync(descriptor, lineAt(index++));
  closeSync(descriptor);
  return index;
}
