import type { Finding } from "../../rules/finding.ts";
import { addTo, compare } from "../../run/lists.ts";
import { millisecondsBetween, type ModelCall, modelCallsOf, type Run, type ToolCall } from "../../run/run.ts";
import type { Attributes, Span } from "../../run/span.ts";
import { parseResult, resultText } from "../../run/values.ts";
import { type SpanNode, spanTree } from "../../traces/span-tree.ts";
import { excerpt } from "../secrets.ts";

/** Each model call's attributes may repeat the whole conversation before it. */
const ATTRIBUTE_LENGTH = 2000;

/** A span or, for a transcript, a step. */
export interface TraceRow {
  /** The span's id, where there is one. */
  id: string;
  kind: "tool" | "model" | "span" | "user" | "reply";
  name: string;
  depth: number;
  /** From the start of the trace. */
  startMs?: number;
  durationMs?: number;
  failed?: boolean | undefined;
  /** Indexes of the findings that point at it. */
  findings?: number[] | undefined;
  /** The index among the run's tool calls. */
  call?: number;
  args?: unknown;
  result?: unknown;
  model?: string | undefined;
  /** Only on the span whose tokens were counted, however many repeat them. */
  inputTokens?: number | undefined;
  outputTokens?: number | undefined;
  /** A message, or a span's status. */
  text?: string | undefined;
  attributes?: [name: string, text: string][];
}

function toolFacts({ tool, args, result, done, ok }: ToolCall, call: number): Partial<TraceRow> {
  return { kind: "tool", name: tool, call, args, result: parseResult(result), failed: done && !ok };
}

function modelFacts({ model, inputTokens, outputTokens }: ModelCall): Partial<TraceRow> {
  return { kind: "model", model, inputTokens, outputTokens };
}

function attributesOf({ attributes, events, resource }: Span): TraceRow["attributes"] {
  const listed = (values: Attributes, prefix = ""): [string, string][] =>
    Object.entries(values).map(([name, value]) => [
      prefix + name,
      excerpt(resultText(value ?? null), ATTRIBUTE_LENGTH),
    ]);
  const service = resource["service.name"];
  return [
    ...listed(service === undefined ? attributes : { "service.name": service, ...attributes }),
    ...events.flatMap((event) => listed(event.attributes, `${event.name} event: `)),
  ];
}

function spanRows(run: Run, spans: Span[]): TraceRow[] {
  const facts = new Map<string | undefined, Partial<TraceRow>>();
  for (const call of modelCallsOf(run)) facts.set(call.spanId, modelFacts(call));
  for (const [index, call] of run.toolCalls.entries())
    facts.set(call.spanId, { ...facts.get(call.spanId), ...toolFacts(call, index) });

  // A stack, since a trace may nest deeper than calls can.
  const stack: [SpanNode, depth: number][] = [];
  const push = (nodes: SpanNode[], depth: number): void => {
    const latestFirst = nodes.toSorted(
      (a, b) => compare(b.span.startNs, a.span.startNs) || b.arrival - a.arrival,
    );
    for (const node of latestFirst) stack.push([node, depth]);
  };
  push(
    spanTree(spans).filter(({ parent }) => !parent),
    0,
  );
  const rows: TraceRow[] = [];
  for (let next = stack.pop(); next; next = stack.pop()) {
    const [{ span, children }, depth] = next;
    rows.push({
      id: span.spanId,
      kind: "span",
      name: span.name,
      depth,
      startMs: millisecondsBetween(run.startNs ?? span.startNs, span.startNs),
      durationMs: Math.max(0, millisecondsBetween(span.startNs, span.endNs)),
      failed: span.failed,
      text: span.statusMessage,
      attributes: attributesOf(span),
      ...facts.get(span.spanId),
    });
    push(children, depth + 1);
  }
  return rows;
}

function stepRows({ steps, toolCalls }: Run): TraceRow[] {
  return steps.flatMap((step, index): TraceRow | [] => {
    const row = { id: `${index}`, depth: 0 };
    if (step.type === "call_began")
      return { ...row, kind: "tool", name: "", ...toolFacts(toolCalls[step.call]!, step.call) };
    if (step.type === "user_message") return { ...row, kind: "user", name: "User", text: step.text };
    return step.type === "reply" ? { ...row, kind: "reply", name: "Reply", text: step.text } : [];
  });
}

/** Each span under its parent, in order of start. */
export function waterfallOf(run: Run, findings: readonly Finding[]): TraceRow[] {
  const blamed = new Map<string | number | undefined, number[]>();
  for (const [index, { call, spanIds = [] }] of findings.entries()) {
    for (const target of call === undefined ? spanIds : [call, ...spanIds]) addTo(blamed, target, index);
  }
  const rows = run.spans ? spanRows(run, run.spans) : stepRows(run);
  for (const row of rows) {
    const indexes = new Set([...(blamed.get(row.call) ?? []), ...(blamed.get(row.id) ?? [])]);
    if (indexes.size > 0) row.findings = [...indexes];
  }
  return rows;
}
