// The files that the examples name, as a reader might have them.
import { gzipSync } from "node:zlib";

export function transcript(id: string, tools: string[], labels = {}, args: object = { order_id: "123" }) {
  const calls = tools.flatMap((name, index) => [
    {
      role: "assistant",
      tool_calls: [{ id: `${index}`, function: { name, arguments: JSON.stringify(args) } }],
    },
    { role: "tool", tool_call_id: `${index}`, content: "ok" },
  ]);
  const messages = [
    { role: "user", content: "Refund order 123" },
    ...calls,
    { role: "assistant", content: "Done." },
  ];
  return `${JSON.stringify({ id, messages, model: "gpt-4o", task: "refund", ...labels })}\n`;
}

const lookups = (count: number) => Array<string>(count).fill("lookup_order");
const bad = { reward: 0, wrongWrites: [0] };
const good = { reward: 1, wrongWrites: [] };
const runs = [
  transcript("run-1", ["lookup_order", "issue_refund"], good),
  transcript("run-4", lookups(3), good),
  transcript("run-5", lookups(3), good),
  transcript("run-17", ["issue_refund"], bad),
  transcript("run-18", ["issue_refund"], bad),
].join("");

const span = (spanId: string, parentSpanId: string, attributes: Record<string, string>) => ({
  traceId: "ab".repeat(16),
  spanId,
  parentSpanId,
  name: "step",
  startTimeUnixNano: "1700000000000000000",
  endTimeUnixNano: "1700000001000000000",
  attributes: Object.entries(attributes).map(([key, stringValue]) => ({ key, value: { stringValue } })),
});
const spans = [
  span("01".repeat(8), "", {
    "gen_ai.operation.name": "invoke_agent",
    "gen_ai.input.messages": '[{"role":"user","parts":[{"type":"text","content":"Refund order 123"}]}]',
  }),
  span("02".repeat(8), "01".repeat(8), { "gen_ai.tool.name": "issue_refund" }),
];
const trace = JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans }] }] });
const conversations = transcript("chat-17", [...lookups(1), "search_faq", "a", "b", "issue_refund"]);

export const FILES = {
  "rules.yaml": `
tools: { lookup_order: { effect: read } }
rules:
  - { id: order, tool: issue_refund, after: lookup_order }
  - { id: loop, max_tool_repeats: 2, score: 40 }`,
  "runs.jsonl": runs,
  "airline.jsonl.gz": gzipSync(runs),
  "trace.json": trace,
  "traces.otlp.json": trace,
  "conversations.jsonl": conversations,
  "conversations.jsonl.gz": gzipSync(conversations),
};
