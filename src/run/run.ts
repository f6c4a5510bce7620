import type { Span } from "./span.ts";

/** Where a call came from and when. Transcripts have none of this. */
export interface Timed {
  spanId?: string | undefined;
  startNs?: bigint | undefined;
  endNs?: bigint | undefined;
}

/** A tool that ran. One that a model only asked for, or that the guard refused, is not a call. */
export interface ToolCall extends Timed {
  tool: string;
  /** `undefined` when the recording does not say. */
  args: unknown;
  /** As the tool gave it, so text stays unparsed (see `parseResult`). `undefined` when not recorded. */
  result: unknown;
  ok: boolean;
  /** False when no outcome was recorded; `ok` is then false too. */
  done: boolean;
}

export interface ModelCall extends Timed {
  model?: string | undefined;
  /** Includes cached tokens. `undefined` when the recording does not say. */
  inputTokens?: number | undefined;
  /** Includes reasoning tokens. */
  outputTokens?: number | undefined;
  /** Money, in the currency of the trace or of the configured prices. */
  cost?: number | undefined;
  failed?: boolean | undefined;
  /** Usage of a whole agent whose single model calls were not traced: tokens count, the call does not. */
  aggregate?: boolean | undefined;
}

/**
 * What happened, in order. `call` is an index into `Run.toolCalls`, and calls begin in that order.
 * Two calls overlap when the second begins before the first has ended.
 */
export type Step =
  | { type: "user_message"; text: string }
  | { type: "model_call"; call: ModelCall }
  | { type: "call_began"; call: number }
  | { type: "call_ended"; call: number }
  | { type: "reply"; text: string };

/** Evidence that a recording is known to lack. Rules that depend on it are inconclusive. */
export interface Gap {
  /** `spans`: anything may be missing. `tools`, `models`: calls of that sort ran, or may have, untraced. */
  missing: "spans" | "tools" | "models";
  /** With `tools`: the only tools affected. Left out, any tool may be. */
  tools?: readonly string[];
  /** They are no tools of the agent's own, so only a rule that names one of them is affected. */
  onlyIfNamed?: boolean;
  cause: string;
  cure: string;
}

export interface Run {
  id: string;
  steps: Step[];
  toolCalls: ToolCall[];
  gaps: Gap[];
  /** `undefined` for a transcript. */
  spans?: Span[] | undefined;
  startNs?: bigint | undefined;
  endNs?: bigint | undefined;
  conversationId?: string | undefined;
  /** A transcript's other top-level fields, such as labels. */
  metadata?: Record<string, unknown> | undefined;
}

export function modelCallsOf(run: Run): ModelCall[] {
  return run.steps.flatMap((step) => (step.type === "model_call" ? [step.call] : []));
}

export function lastReplyOf(run: Run): string | undefined {
  return run.steps.findLast((step) => step.type === "reply")?.text;
}

export function millisecondsBetween(startNs: bigint, endNs: bigint): number {
  return Number(endNs - startNs) / 1e6;
}
