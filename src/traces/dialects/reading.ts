import type { Message } from "../content/messages.ts";
import { amountOf } from "../content/recorded.ts";
import type { SpanNode } from "../span-tree.ts";

export interface ToolReading {
  role: "tool";
  name?: string | undefined;
  /** The id that the model gave its request. */
  callId?: string | undefined;
  args?: unknown;
  /** What `args` was read from, where that may be one argument without its name. */
  input?: unknown;
  result?: unknown;
  /** A failure that the span's status may not show. */
  failed?: boolean | undefined;
  /** The framework itself declined to run it. */
  declined?: boolean | undefined;
  /** An MCP request, whose wrappers may put the server's name before the tool's. */
  mcp?: boolean | undefined;
}

export interface Tokens {
  inputTokens?: number | undefined;
  outputTokens?: number | undefined;
}

/**
 * A span that takes messages and gives messages: a model call, an agent, or a `chain`,
 * which is any wrapper or step of a workflow. Messages are read only when asked for.
 */
export interface ChatReading extends Tokens {
  role: "model" | "agent" | "chain";
  model?: string | undefined;
  cost?: number | undefined;
  failed?: boolean | undefined;
  /** Known even where the messages were not recorded. */
  askedForTools?: boolean | undefined;
  input?: (() => Message[]) | undefined;
  output?: (() => Message[]) | undefined;
}

/** `other` is a span that is known not to be a call, whatever further dialects would make of it. */
export type Reading = ToolReading | ChatReading | { role: "handoff" | "embedding" | "other" };

/** Says what a span is, or `undefined` when the span is not written in this dialect. */
export type Dialect = (node: SpanNode) => Reading | undefined;

type Counts = Partial<
  Record<"input" | "output" | "total" | "cacheRead" | "cacheWrite" | "reasoning", unknown>
>;

/** Totals that include cached and reasoning tokens, which some providers count apart. */
export function tokensOf(counts: Counts): Tokens {
  const input = amountOf(counts.input);
  const output = amountOf(counts.output);
  const cached = (amountOf(counts.cacheRead) ?? 0) + (amountOf(counts.cacheWrite) ?? 0);
  const reasoning = amountOf(counts.reasoning) ?? 0;
  // A part was counted apart if it exceeds its whole, or if the total has room for exactly that.
  const spare = (amountOf(counts.total) ?? 0) - (input ?? 0) - (output ?? 0);
  const whole = (count: number | undefined, part: number): number | undefined =>
    count !== undefined && (part > count || spare === part || spare === cached + reasoning)
      ? count + part
      : count;
  return { inputTokens: whole(input, cached), outputTokens: whole(output, reasoning) };
}

export function sumOf(first: unknown, second: unknown): number | undefined {
  const [a, b] = [amountOf(first), amountOf(second)];
  return a === undefined && b === undefined ? undefined : (a ?? 0) + (b ?? 0);
}

export function stoppedForTools(reason: unknown): boolean {
  if (Array.isArray(reason)) return reason.some(stoppedForTools);
  return typeof reason === "string" && /tool.?(?:call|use)|function_call/i.test(reason);
}
