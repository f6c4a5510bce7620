import type { Finding } from "../rules/finding.ts";
import { millisecondsBetween, type ModelCall, type Run, type Step, type Timed } from "../run/run.ts";
import { resultText } from "../run/values.ts";
import { excerpt } from "./secrets.ts";

const PREVIEW_LENGTH = 200;

/** One line of what a run did, short enough to keep with every result. */
export interface OutlineRow {
  kind: "user" | "model" | "tool" | "reply" | "span";
  /** The tool, model or span. */
  name?: string | undefined;
  /** The start of a message or of a call's arguments; a model call's tokens. */
  text?: string | undefined;
  result?: string | undefined;
  /** The index among the run's tool calls. */
  call?: number | undefined;
  failed?: true | undefined;
  /** How many tool calls it ran inside. */
  depth?: number | undefined;
  spanId?: string | undefined;
  durationMs?: number | undefined;
}

/** The run's steps in order, followed by any other span that a finding points at. */
export function outlineOf(run: Run, findings: readonly Finding[]): OutlineRow[] {
  const depthOf = nestingIn(run);
  const timing = ({ spanId, startNs, endNs }: Timed): Partial<OutlineRow> => ({
    spanId,
    depth: depthOf(spanId) || undefined,
    durationMs: startNs && endNs ? millisecondsBetween(startNs, endNs) : undefined,
  });
  const rowsOf = (step: Step): OutlineRow | [] => {
    switch (step.type) {
      case "user_message":
        return { kind: "user", text: preview(step.text) };
      case "reply":
        return { kind: "reply", text: preview(step.text) };
      case "model_call": {
        const { call } = step;
        const failed = call.failed || undefined;
        const text = tokensOf(call);
        // A transcript's model calls have nothing to show.
        if (!call.spanId && !text) return [];
        return { kind: "model", name: call.model, text, failed, ...timing(call) };
      }
      case "call_began": {
        const call = run.toolCalls[step.call]!;
        return {
          kind: "tool",
          call: step.call,
          name: call.tool,
          text: preview(call.args),
          result: preview(call.result),
          failed: (call.done && !call.ok) || undefined,
          ...timing(call),
        };
      }
      case "call_ended":
        return [];
    }
  };
  const rows = run.steps.flatMap(rowsOf);
  const blamed = new Set(findings.flatMap((finding) => finding.spanIds ?? []));
  for (const row of rows) if (row.spanId) blamed.delete(row.spanId);
  for (const span of run.spans ?? []) {
    if (!blamed.delete(span.spanId)) continue;
    rows.push({ kind: "span", name: span.name, ...timing(span), depth: undefined });
  }
  return rows;
}

function preview(value: unknown): string | undefined {
  return value === undefined ? undefined : excerpt(resultText(value), PREVIEW_LENGTH);
}

function tokensOf({ inputTokens, outputTokens }: ModelCall): string | undefined {
  if (inputTokens === undefined && outputTokens === undefined) return undefined;
  return `${inputTokens ?? "?"} tokens in, ${outputTokens ?? "?"} out`;
}

/** Looking no further up keeps the cost flat, and ends a cycle of parents. */
const MAX_ANCESTORS = 64;

function nestingIn({ spans = [], toolCalls }: Run): (spanId: string | undefined) => number {
  const parents = new Map(spans.map((span) => [span.spanId, span.parentId]));
  const toolSpans = new Set(toolCalls.map((call) => call.spanId));
  return (spanId) => {
    let depth = 0;
    let ancestor = spanId && parents.get(spanId);
    for (let looked = 0; ancestor && looked < MAX_ANCESTORS; looked++) {
      if (toolSpans.has(ancestor)) depth++;
      ancestor = parents.get(ancestor);
    }
    return depth;
  };
}
