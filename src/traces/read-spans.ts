import type { Span } from "../run/span.ts";
import { firstFilled } from "./content/messages.ts";
import { withBeeAiCalls } from "./dialects/beeai.ts";
import { claudeCode } from "./dialects/claude-code.ts";
import { crewAi } from "./dialects/crewai.ts";
import { genAiRole, readGenAi } from "./dialects/genai.ts";
import { googleAdk } from "./dialects/google-adk.ts";
import { guard } from "./dialects/guard.ts";
import { handMade, toolByHand } from "./dialects/hand-made.ts";
import { langSmith } from "./dialects/langsmith.ts";
import { mcp, mcpAgent } from "./dialects/mcp.ts";
import { mlflow } from "./dialects/mlflow.ts";
import { openInference } from "./dialects/openinference.ts";
import { openLlmetry } from "./dialects/openllmetry.ts";
import { pydanticAi } from "./dialects/pydantic-ai.ts";
import type { ChatReading, Dialect, Reading, ToolReading } from "./dialects/reading.ts";
import { vercel } from "./dialects/vercel.ts";
import { type SpanNode, spanTree } from "./span-tree.ts";

/** The first that knows a span decides its role. The GenAI conventions and plain names come after them all. */
const DIALECTS: Dialect[] = [
  guard,
  claudeCode,
  pydanticAi,
  mcp,
  mcpAgent,
  googleAdk,
  vercel,
  mlflow,
  langSmith,
  openLlmetry,
  openInference,
  crewAi,
];

/** A span that a dialect knows, in the tree of such spans. */
export interface Known<Read extends Reading = Reading> {
  span: Span;
  reading: Read;
  /** The nearest known span above it. */
  above: Known | undefined;
  /** The nearest tool span above it. */
  tool: Known<ToolReading> | undefined;
  /** The nearest tool or agent span above it: whose work it is. */
  owner: Known | undefined;
  /** The earliest place in the export of it or of a known span under it: the best sign of when it began. */
  arrival: number;
  depth: number;
}

export interface ReadSpans {
  /** Parents come before their children. */
  known: Known[];
  /** For each span, itself if it is known, else the nearest known span above it. */
  nearest: Map<Span, Known>;
}

export function isTool(known: Known): known is Known<ToolReading> {
  return known.reading.role === "tool";
}

export function isChat(known: Known): known is Known<ChatReading> {
  return known.reading.role === "model" || known.reading.role === "agent" || known.reading.role === "chain";
}

/** Works out what each of a trace's distinct spans stands for. */
export function readSpans(spans: readonly Span[]): ReadSpans {
  const known: Known[] = [];
  const nearest = new Map<Span, Known>();
  for (const node of spanTree(withBeeAiCalls(spans))) {
    const { span, parent, arrival } = node;
    const above = parent && nearest.get(parent.span);
    const reading = readingOf(node);
    if (!reading || reading.role === "other") {
      if (above) nearest.set(span, above);
      continue;
    }
    const entry: Known = {
      span,
      reading,
      above,
      tool: above && (isTool(above) ? above : above.tool),
      owner: above && (isTool(above) || above.reading.role === "agent" ? above : above.owner),
      arrival,
      depth: (above?.depth ?? 0) + 1,
    };
    known.push(entry);
    nearest.set(span, entry);
  }
  for (const { above, arrival } of known.toReversed())
    if (above && arrival < above.arrival) above.arrival = arrival;
  return { known, nearest };
}

function readingOf(node: SpanNode): Reading | undefined {
  let reading: Reading | undefined;
  for (const dialect of DIALECTS) {
    const found = dialect(node);
    if (found) reading = reading ? filledFrom(reading, found) : found;
  }
  const unclaimed = !reading;
  const role = genAiRole(node.span);
  // Dialects call any wrapper a chain, so a named operation knows better.
  if (role && (!reading || (reading.role === "chain" && (role === "tool" || role === "handoff"))))
    reading = { role };
  reading ??= handMade(node);
  if (!reading) return undefined;
  filledFrom(reading, readGenAi(node.span, reading.role));
  return reading.role === "tool" && unclaimed ? filledFrom(reading, toolByHand(node.span)) : reading;
}

/** Adds what a second account of the same call knows and the first does not. */
export function filledFrom<Read extends Reading>(reading: Read, other: Reading): Read {
  if (reading.role === "tool" && other.role === "tool") {
    reading.name ??= other.name;
    reading.callId ??= other.callId;
    reading.args ??= other.args;
    if (reading.result === undefined) reading.result = other.result;
    reading.failed ||= other.failed;
    reading.mcp ||= other.mcp;
  } else if (reading.role === other.role && reading.role !== "tool") {
    const [first, second] = [reading as ChatReading, other as ChatReading];
    first.model ??= second.model;
    first.cost ??= second.cost;
    // Where two counts differ, the lower one left out cached or reasoning tokens.
    first.inputTokens = larger(first.inputTokens, second.inputTokens);
    first.outputTokens = larger(first.outputTokens, second.outputTokens);
    first.askedForTools ||= second.askedForTools;
    first.input =
      first.input && second.input ? firstFilled(first.input, second.input) : (first.input ?? second.input);
    first.output =
      first.output && second.output
        ? firstFilled(first.output, second.output)
        : (first.output ?? second.output);
  }
  return reading;
}

function larger(a: number | undefined, b: number | undefined): number | undefined {
  return a === undefined || (b !== undefined && b > a) ? b : a;
}
