import { textOf } from "../containers/fields.ts";
import { type Message, messagesOf, textMessage } from "../content/messages.ts";
import { decoded, fieldsOf } from "../content/recorded.ts";
import { argumentsOf, outcomeOf } from "../content/tool-values.ts";
import type { SpanNode } from "../span-tree.ts";
import { type Reading, stoppedForTools, tokensOf } from "./reading.ts";

/** The Vercel AI SDK, up to version 6. */
export function vercel({ span: { attributes } }: SpanNode): Reading | undefined {
  const operation = textOf(attributes["ai.operationId"]);
  if (operation === undefined) return undefined;
  if (operation === "ai.toolCall") {
    return {
      role: "tool",
      name: textOf(attributes["ai.toolCall.name"]),
      callId: textOf(attributes["ai.toolCall.id"]),
      args: argumentsOf(attributes["ai.toolCall.args"] ?? attributes["ai.toolCall.input"]),
      ...outcomeOf(attributes["ai.toolCall.result"] ?? attributes["ai.toolCall.output"]),
    };
  }
  if (/^ai\.(?:embed|rerank)/.test(operation)) return { role: "embedding" };

  const input = (): Message[] => {
    const { messages, prompt } = fieldsOf(attributes["ai.prompt"]);
    const given = attributes["ai.prompt.messages"] ?? messages;
    return given === undefined && typeof prompt === "string"
      ? textMessage(prompt, "user")
      : messagesOf(given ?? prompt, "user");
  };
  const output = (): Message[] => {
    const content =
      attributes["ai.response.text"] ?? attributes["ai.response.object"] ?? attributes["ai.result.text"];
    const calls = decoded(attributes["ai.response.toolCalls"] ?? attributes["ai.result.toolCalls"]);
    return messagesOf({ content, tool_calls: calls }, "assistant");
  };
  if (!/\.do(?:Generate|Stream)$/.test(operation)) return { role: "chain", input, output };
  return {
    role: "model",
    model: textOf(attributes["ai.model.id"]),
    ...tokensOf({
      input: attributes["ai.usage.inputTokens"] ?? attributes["ai.usage.promptTokens"],
      output: attributes["ai.usage.outputTokens"] ?? attributes["ai.usage.completionTokens"],
      total: attributes["ai.usage.totalTokens"],
      cacheRead:
        attributes["ai.usage.cachedInputTokens"] ?? attributes["ai.usage.inputTokenDetails.cacheReadTokens"],
      cacheWrite: attributes["ai.usage.inputTokenDetails.cacheWriteTokens"],
      reasoning: attributes["ai.usage.reasoningTokens"],
    }),
    // An object may be asked for as a tool, which nothing runs.
    askedForTools: !operation.includes("Object.") && stoppedForTools(attributes["ai.response.finishReason"]),
    input,
    output,
  };
}
