import type { Attributes, Span } from "../../run/span.ts";
import { textOf } from "../containers/fields.ts";
import { firstFilled, type Message, messagesOf } from "../content/messages.ts";
import { amountOf } from "../content/recorded.ts";
import { argumentsOf, outcomeOf } from "../content/tool-values.ts";

import { olderInput, olderOutput, toolInEvents } from "./genai-older.ts";
import { type ChatReading, type Reading, stoppedForTools, sumOf, tokensOf } from "./reading.ts";

const ROLES = new Map<unknown, Reading["role"]>([
  ["execute_tool", "tool"],
  ["chat", "model"],
  ["text_completion", "model"],
  ["generate_content", "model"],
  ["call_llm", "model"],
  ["invoke_agent", "agent"],
  ["create_agent", "chain"],
  ["invoke_workflow", "chain"],
  ["embeddings", "embedding"],
  ["agent_handoff", "handoff"],
  ["retrieval", "other"],
]);

/** OpenTelemetry's GenAI conventions, as Microsoft Agent Framework, AutoGen, Strands and any-agent write them. */
export function genAiRole(span: Span): Reading["role"] | undefined {
  return ROLES.get(span.attributes["gen_ai.operation.name"]);
}

/** Every dialect borrows some GenAI names, so these are read on any span whose role is known. */
export function readGenAi(span: Span, role: Reading["role"]): Reading {
  if (role === "model" || role === "agent" || role === "chain") return chatOf(span, role);
  if (role !== "tool") return { role };
  const { attributes } = span;
  const inEvents = toolInEvents(span);
  const { result, failed } = outcomeOf(
    attributes["gen_ai.tool.call.result"] ??
      attributes["gen_ai.tool.result"] ??
      attributes["gen_ai.output"] ??
      inEvents.result,
  );
  return {
    role,
    name: textOf(attributes["gen_ai.tool.name"]) ?? /^execute_tool (\S+)$/.exec(span.name)?.[1],
    callId: textOf(attributes["gen_ai.tool.call.id"]),
    args: argumentsOf(
      attributes["gen_ai.tool.call.arguments"] ??
        attributes["gen_ai.tool.arguments"] ??
        attributes["gen_ai.tool.args"] ??
        inEvents.args,
    ),
    result,
    failed: failed || (attributes["gen_ai.tool.status"] ?? attributes["tool.status"]) === "error",
  };
}

function chatOf(span: Span, role: ChatReading["role"]): ChatReading {
  const { attributes } = span;
  const { inputTokens, outputTokens } = tokensOf({
    input: attributes["gen_ai.usage.input_tokens"] ?? attributes["gen_ai.usage.prompt_tokens"],
    output: attributes["gen_ai.usage.output_tokens"] ?? attributes["gen_ai.usage.completion_tokens"],
    total: attributes["gen_ai.usage.total_tokens"] ?? attributes["llm.usage.total_tokens"],
    cacheRead:
      attributes["gen_ai.usage.cache_read.input_tokens"] ??
      attributes["gen_ai.usage.cache_read_input_tokens"],
    cacheWrite:
      attributes["gen_ai.usage.cache_creation.input_tokens"] ??
      attributes["gen_ai.usage.cache_write.input_tokens"] ??
      attributes["gen_ai.usage.cache_creation_input_tokens"] ??
      attributes["gen_ai.usage.cache_write_input_tokens"],
    reasoning:
      attributes["gen_ai.usage.reasoning.output_tokens"] ??
      attributes["gen_ai.usage.reasoning_tokens"] ??
      attributes["llm.usage.reasoning_tokens"],
  });
  return {
    role,
    model: textOf(attributes["gen_ai.request.model"]) ?? textOf(attributes["gen_ai.response.model"]),
    inputTokens,
    outputTokens,
    cost:
      amountOf(
        attributes["gen_ai.usage.cost"] ??
          attributes["gen_ai.cost.total_cost"] ??
          attributes["operation.cost"],
      ) ?? sumOf(attributes["gen_ai.usage.input_cost"], attributes["gen_ai.usage.output_cost"]),
    askedForTools: stoppedForTools(
      attributes["gen_ai.response.finish_reasons"] ?? attributes["gen_ai.completion.0.finish_reason"],
    ),
    input: () =>
      firstFilled(
        () => messagesOf(contentOf(span, "gen_ai.input.messages"), "user"),
        () => olderInput(span),
      )(),
    output: () =>
      firstFilled(
        () => messagesOf(contentOf(span, "gen_ai.output.messages"), "assistant"),
        () => anyAgentOutput(attributes),
        () => olderOutput(span),
      )(),
  };
}

/** Content may sit on the span or on one of its events. */
function contentOf({ attributes, events }: Span, key: string): unknown {
  return attributes[key] ?? events.findLast((event) => key in event.attributes)?.attributes[key];
}

function anyAgentOutput({ "gen_ai.output": output }: Attributes): Message[] {
  if (typeof output !== "string") return [];
  return messagesOf(
    output.includes('"tool.name"') ? { tool_calls: output } : { content: output },
    "assistant",
  );
}
