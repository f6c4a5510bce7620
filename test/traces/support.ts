import path from "node:path";
import type { Run } from "../../src/run/run.ts";
import type { Span } from "../../src/run/span.ts";
import { readRuns } from "../../src/traces/read-runs.ts";
import { runFromSpans } from "../../src/traces/run-from-spans.ts";
import { project } from "../support/cli.ts";

export const TRACE = "0af7651916cd43dd8448eb211c80319c";
export const idOf = (number: number) => number.toString(16).padStart(16, "0");
export const nanoseconds = (ms: number) => 1_700_000_000_000_000_000n + BigInt(Math.round(ms * 1e6));

/** A span and those under it. Without `at`, siblings follow one another inside their parent. */
export interface Sketch extends Partial<Omit<Span, "events">> {
  at?: [startMs: number, endMs: number];
  events?: Record<string, Record<string, unknown>>;
  under?: Sketch[];
}

export const span = (name: string, attributes = {}, more: Sketch = {}): Sketch => ({
  name,
  attributes,
  ...more,
});
export const tool = (name: string, more: Sketch = {}, attributes = {}) =>
  span(name, { "gen_ai.tool.name": name, ...attributes }, more);
export const model = (attributes = {}, more: Sketch = {}) =>
  span("chat", { "gen_ai.operation.name": "chat", ...attributes }, more);
export const agent = (under: Sketch[], attributes = {}) =>
  span("agent", { "gen_ai.operation.name": "invoke_agent", ...attributes }, { under });
export const tokens = (input: number, output: number) => ({
  "gen_ai.usage.input_tokens": input,
  "gen_ai.usage.output_tokens": output,
});

/** The spans in the order that an SDK would export them: children first. */
export function spansOf(...sketches: Sketch[]): Span[] {
  const spans: Span[] = [];
  let [count, clock] = [0, 0];
  const add = ({ at, under = [], events = {}, ...fields }: Sketch, parentId?: string) => {
    const [spanId, start] = [idOf(++count), (clock += 10)];
    for (const child of under) add(child, spanId);
    spans.push({
      traceId: TRACE,
      spanId,
      parentId,
      name: "span",
      kind: "internal",
      startNs: nanoseconds(at?.[0] ?? start),
      endNs: nanoseconds(at?.[1] ?? (clock += 10)),
      failed: false,
      statusMessage: undefined,
      attributes: {},
      events: Object.entries(events).map(([name, attributes]) => ({
        name,
        attributes,
        timeNs: nanoseconds(start),
      })),
      resource: {},
      ...fields,
    });
  };
  for (const sketch of sketches) add(sketch);
  return spans;
}

export const runOf = (...sketches: Sketch[]) => runFromSpans(TRACE, spansOf(...sketches));
export const toolsOf = (run: Run) => run.toolCalls.map((call) => call.tool);

/** The steps in short: `tool(` and `)tool` are a call's beginning and end. */
export function storyOf({ steps, toolCalls }: Run): string[] {
  return steps.map((step) => {
    if (step.type === "call_began") return `${toolCalls[step.call].tool}(`;
    if (step.type === "call_ended") return `)${toolCalls[step.call].tool}`;
    return step.type === "model_call" ? "model" : `${step.type === "reply" ? "reply" : "user"}: ${step.text}`;
  });
}

export function otlpOf(spans: Span[]) {
  const written = spans.map(({ traceId, spanId, parentId, name, startNs, endNs, attributes }) => ({
    traceId,
    spanId,
    parentSpanId: parentId,
    name,
    startTimeUnixNano: String(startNs),
    endTimeUnixNano: String(endNs),
    attributes: Object.entries(attributes).map(([key, value]) => ({
      key,
      value: typeof value === "number" ? { intValue: String(value) } : { stringValue: value },
    })),
  }));
  return { resourceSpans: [{ scopeSpans: [{ spans: written }] }] };
}

export const jsonLines = (...documents: unknown[]) =>
  documents.map((one) => `${JSON.stringify(one)}\n`).join("");

export async function runsAt(paths: string[]) {
  const runs: Run[] = [];
  for await (const run of readRuns(paths)) runs.push(run);
  return runs;
}

export const runsIn = (content: string | Uint8Array) =>
  runsAt([path.join(project({ file: content }), "file")]);
