import type { Span } from "../../run/span.ts";
import { textOf } from "../containers/fields.ts";
import { isTrue } from "../content/recorded.ts";
import { argumentsOf, outcomeOf } from "../content/tool-values.ts";
import type { SpanNode } from "../span-tree.ts";
import type { Reading, ToolReading } from "./reading.ts";

const NOTES = /^(?:policy\.evaluation|checkpoint\.(?:created|restored)|approval\.wait|outcome\.settled)$/;

/** Spanwarden's own spans. Of these, only `executor.step` is a tool call. */
export function guard({ span }: SpanNode): Reading | undefined {
  if (NOTES.test(span.name)) return { role: "other" };
  const name = isGuardedExecution(span) ? toolDecidedOn(span) : undefined;
  if (name === undefined) return undefined;
  const { "call.args": args, "call.result": result } = span.attributes;
  return { role: "tool", name, args: argumentsOf(args), ...outcomeOf(result) };
}

export function isGuardedExecution(span: Span): boolean {
  return span.name === "executor.step";
}

/** The decision that a span is marked with. One made in shadow mode let the call through. */
export function decisionOn({ attributes }: Span): string | undefined {
  const decision = textOf(attributes["spanwarden.decision"]);
  return decision && isTrue(attributes["spanwarden.shadow"]) ? "allow" : decision;
}

export function toolDecidedOn({ attributes }: Span): string | undefined {
  return textOf(attributes["spanwarden.tool"] ?? attributes["gen_ai.tool.name"] ?? attributes["tool.name"]);
}

/** The first line of the MCP proxy's refusals, which reach an agent's trace only as a tool's error. */
export function refusalHeading(tool: string): string {
  return `Spanwarden refused this call of ${tool}, and it did not run.`;
}

/**
 * The tool that the MCP proxy refused, if this span's call was such. The call must have failed, and the
 * error must begin with the heading: a file that a tool read, or an argument that it echoed, hides no call.
 */
export function refusedByProxy({ statusMessage }: Span, { failed, result }: ToolReading): string | undefined {
  if (!failed) return undefined;
  const text = typeof result === "string" ? result : (statusMessage ?? "");
  const tool = /^Spanwarden refused this call of (.{1,200}), and/.exec(text)?.[1];
  return tool !== undefined && text.startsWith(refusalHeading(tool)) ? tool : undefined;
}
