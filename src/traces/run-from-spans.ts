import type { Run, Step, ToolCall } from "../run/run.ts";
import type { Span } from "../run/span.ts";
import { AskedArguments } from "./asked-arguments.ts";
import { Conversation, conversationIdOf } from "./conversation.ts";
import { gapsIn } from "./gaps.ts";
import { type Inference, inferencesIn } from "./model-calls.ts";
import { readSpans } from "./read-spans.ts";
import { distinctSpans } from "./span-tree.ts";
import { isInference, timelineOf } from "./timeline.ts";
import { type Execution, executionsIn } from "./tool-calls.ts";

/**
 * The run that a trace records. `received` is in the order of arrival, and may repeat spans.
 * Its gaps name untraced calls; whether every span has arrived is for `completeness.ts` to say.
 */
export function runFromSpans(traceId: string, received: readonly Span[]): Run {
  const spans = distinctSpans(received);
  const read = readSpans(spans);
  const tools = executionsIn(read, spans);
  const ran = tools.executions.filter(
    ({ reading, allowed }) => reading.name !== undefined && allowed !== false,
  );

  const steps: Step[] = [];
  const toolCalls: ToolCall[] = [];
  const inferences: Inference[] = [];
  const indexes = new Map<Execution, number>();
  const conversation = new Conversation(read.known, steps);
  const asked = new AskedArguments();
  const begun = new Set<Inference>();
  for (const { call, ended } of timelineOf([...ran, ...inferencesIn(read.known)])) {
    if (isInference(call)) {
      // On a tie of start times, a model's end can be put before its own beginning.
      if (!begun.has(call)) {
        begun.add(call);
        inferences.push(call);
        asked.learn(call.requests);
        conversation.before(call);
      }
      if (!ended) continue;
      steps.push({ type: "model_call", call: call.call });
      conversation.after(call);
    } else if (ended) {
      steps.push({ type: "call_ended", call: indexes.get(call)! });
    } else {
      conversation.before(call);
      indexes.set(call, toolCalls.length);
      steps.push({ type: "call_began", call: toolCalls.length });
      toolCalls.push(toolCallOf(call, asked.of(call.reading)));
    }
  }
  conversation.finish();

  let { startNs, endNs } = spans[0] ?? {};
  for (const span of spans) {
    if (span.startNs < startNs!) startNs = span.startNs;
    if (span.endNs > endNs!) endNs = span.endNs;
  }
  const gaps = gapsIn(read.known, tools, inferences);
  return {
    id: traceId,
    steps,
    toolCalls,
    gaps,
    spans,
    startNs,
    endNs,
    conversationId: conversationIdOf(spans),
  };
}

function toolCallOf({ known, reading: { name, result, failed } }: Execution, args: unknown): ToolCall {
  const { spanId, startNs, endNs } = known.span;
  return { tool: name!, args, result, ok: !failed, done: true, spanId, startNs, endNs };
}
