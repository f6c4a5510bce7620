import { randomBytes } from "node:crypto";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { onTestFinished, vi } from "vitest";
import { stringify } from "yaml";
import { project, spanwarden } from "../support/cli.ts";
import { serveAgent } from "../testing/scripted-agent.mjs";
import { readReport } from "../testing/support.ts";

export const hex = (bytes: number) => randomBytes(bytes).toString("hex");

export interface Part {
  name?: string;
  /** Milliseconds into the trace, and of length. */
  at?: number;
  lasts?: number;
  attributes?: Record<string, unknown>;
  otlp?: object;
}

export const tool = (name: string, at: number, lasts = 2, attributes = {}): Part => ({
  at,
  lasts,
  attributes: { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name, ...attributes },
});

export const model = (attributes = {}): Part => ({
  attributes: {
    "gen_ai.operation.name": "chat",
    "gen_ai.usage.input_tokens": 100,
    "gen_ai.usage.output_tokens": 20,
    ...attributes,
  },
});

function anyValue(value: unknown): object {
  if (Array.isArray(value)) return { arrayValue: { values: value.map(anyValue) } };
  if (typeof value !== "number") return { stringValue: value };
  return Number.isInteger(value) ? { intValue: value } : { doubleValue: value };
}

const pairs = (attributes = {}) =>
  Object.entries(attributes).map(([key, value]) => ({ key, value: anyValue(value) }));

/** A trace of a minute ago in OTLP's JSON: a root, then the parts as its children. */
export function traceOf(parts: Part[], { agoMs = 60_000, root = {} as Part } = {}) {
  const [traceId, rootId] = [hex(16), hex(8)];
  const startNs = BigInt(Date.now() - agoMs) * 1_000_000n;
  const spans = [{ lasts: 1000, ...root }, ...parts].map(
    ({ name = "step", at = 0, lasts = 1, attributes, otlp }, index) => ({
      traceId,
      spanId: index === 0 ? rootId : hex(8),
      parentSpanId: index === 0 ? undefined : rootId,
      name,
      kind: 1,
      startTimeUnixNano: `${startNs + BigInt(Math.round(at * 1e6))}`,
      endTimeUnixNano: `${startNs + BigInt(Math.round((at + lasts) * 1e6))}`,
      attributes: pairs(attributes),
      ...otlp,
    }),
  );
  return { traceId, startNs, spans };
}

export async function exportSpans(otlpUrl: string, service: string, spans: object[]) {
  const resource = { attributes: pairs({ "service.name": service }) };
  const response = await fetch(`${otlpUrl}/v1/traces`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ resourceSpans: [{ resource, scopeSpans: [{ spans }] }] }),
  });
  if (!response.ok) throw new Error(await response.text());
}

export function eventually<T>(attempt: () => T | Promise<T>) {
  return vi.waitFor(attempt, { timeout: 60_000, interval: 100 });
}

/** The scripted agent over HTTP, exporting to a collector. Gives the flags that test it through SigNoz. */
export async function agentOn(otlpUrl: string, options = {}) {
  const exporter = new OTLPTraceExporter({ url: `${otlpUrl}/v1/traces` });
  const agent = await serveAgent({ exporter, batchMs: 10, ...options });
  onTestFinished(agent.close);
  return ["--source", "signoz", "--agent-url", agent.url];
}

export async function backTest(
  env: Record<string, string>,
  service: string,
  rules: unknown[],
  ...flags: string[]
) {
  const cwd = project({ "rules.yaml": stringify({ rules }) });
  const args = ["check", "--source", "signoz", "--service", service, "--rules", "rules.yaml", ...flags];
  return readReport(await spanwarden([...args, "--reporter", "json"], { cwd, env }));
}

/** Repeating its first step scores 10, and a tool outside it 40. */
export const PLAN = {
  goal: "Buy the SECRET-GOAL",
  steps: [
    { id: "pay", order: 0, expectedTool: "pay", constraints: { irreversible: true } },
    { id: "look", order: 1, expectedTool: "look", constraints: {} },
  ],
};

/** A guarded run that has completed `PLAN`, spending 12.34. */
export async function guardedRun(guard: any, id: string, agent: string) {
  await guard.agent("/v1/runs", { id, agent, plan: PLAN });
  const route = `/v1/runs/${encodeURIComponent(id)}`;
  const ask = async (name: string, args = {}) => {
    const callId = hex(4);
    const { body } = await guard.agent(`${route}/calls`, { callId, tool: name, args });
    if (body.decision === "allow") {
      await guard.agent(`${route}/calls/${callId}/result`, { ok: true, result: "SECRET-RESULT" });
    }
    return body;
  };
  await ask("pay", { price: 12.34 });
  await ask("look");
  return {
    ask,
    finish: () => guard.agent(`${route}/finish`, {}),
    view: async () => (await guard.agent(route)).body,
  };
}

/** An OpenAI-format answer in which the scripted model asks for these tools. */
export function lookups(...calls: [name: string, args: object][]) {
  const tool_calls = calls.map(([name, args]) => ({
    id: hex(4),
    type: "function",
    function: { name, arguments: JSON.stringify(args) },
  }));
  const message = { role: "assistant", content: null, tool_calls };
  return { status: 200, body: { choices: [{ message, finish_reason: "tool_calls" }] } };
}
