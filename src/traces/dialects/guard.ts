import type { Span } from "../../run/span.ts";
import { textOf } from "../containers/fields.ts";
import { isTrue } from "../content/recorded.ts";
import type { SpanNode } from "../span-tree.ts";
import type { Reading } from "./reading.ts";

/** Spanwarden's own spans. Of these, only `executor.step` is a tool call. */
export function guard({ span }: SpanNode): Reading | undefined {
  return /^(?:policy\.evaluation|checkpoint\.(?:created|restored))$/.test(span.name)
    ? { role: "other" }
    : undefined;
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
