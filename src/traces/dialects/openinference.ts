import type { Span } from "../../run/span.ts";
import { textOf } from "../containers/fields.ts";

import { agentMessages, firstFilled, indexedMessages, messagesOf } from "../content/messages.ts";
import { amountOf } from "../content/recorded.ts";
import { argumentsOf, outcomeOf } from "../content/tool-values.ts";
import type { SpanNode } from "../span-tree.ts";
import { crewAiCall } from "./crewai.ts";
import { type ChatReading, type Reading, stoppedForTools, sumOf, tokensOf } from "./reading.ts";

/** Arize's conventions: OpenAI Agents, LangChain, LlamaIndex, smolagents, CrewAI, the Claude Agent SDK. */
export function openInference({ span }: SpanNode): Reading | undefined {
  const kind = textOf(span.attributes["openinference.span.kind"])?.toUpperCase();
  switch (kind) {
    case undefined:
      return undefined;
    case "TOOL":
      return toolOf(span);
    case "LLM":
      return chatOf(span, "model");
    case "AGENT":
      return chatOf(span, "agent");
    case "EMBEDDING":
    case "RERANKER":
      return { role: "embedding" };
    default:
      return kind === "UNKNOWN" ? undefined : chatOf(span, "chain");
  }
}

function toolOf({ name: spanName, attributes }: Span): Reading {
  const name = textOf(attributes["tool.name"]);
  if (name === undefined && /^handoff\b/i.test(spanName)) return { role: "handoff" };
  const args = argumentsOf(attributes["input.value"], attributes["tool.parameters"]);
  // Told to hide content, OpenAI Agents for JavaScript leaves the input out and the output empty.
  const hidden = attributes["output.value"] === "" && !attributes["input.value"];
  const output = hidden ? undefined : attributes["output.value"];
  const crew = crewAiCall(args, output);
  return {
    role: "tool",
    name,
    callId: textOf(attributes["tool.id"] ?? attributes["tool_call.id"]),
    args: crew ? crew.args : args,
    input: attributes["input.value"],
    ...outcomeOf(crew ? crew.result : output),
  };
}

function chatOf({ attributes }: Span, role: ChatReading["role"]): ChatReading {
  const read = role === "model" ? messagesOf : agentMessages;
  const input = [
    () => indexedMessages(attributes, "llm.input_messages.", "user"),
    () => read(attributes["input.value"], "user"),
  ];
  const output = [
    () => indexedMessages(attributes, "llm.output_messages.", "assistant"),
    () => read(attributes["output.value"], "assistant"),
  ];
  return {
    role,
    model: textOf(attributes["llm.model_name"]),
    ...tokensOf({
      input: attributes["llm.token_count.prompt"],
      output: attributes["llm.token_count.completion"],
      total: attributes["llm.token_count.total"],
      cacheRead: attributes["llm.token_count.prompt_details.cache_read"],
      cacheWrite: attributes["llm.token_count.prompt_details.cache_write"],
      reasoning: attributes["llm.token_count.completion_details.reasoning"],
    }),
    cost:
      amountOf(attributes["llm.cost.total"]) ??
      sumOf(attributes["llm.cost.prompt"], attributes["llm.cost.completion"]),
    askedForTools: stoppedForTools(attributes["llm.finish_reason"]),
    input: firstFilled(...input),
    // An agent's indexed messages are the drafts on the way to its answer.
    output: firstFilled(...(role === "model" ? output : output.reverse())),
  };
}
