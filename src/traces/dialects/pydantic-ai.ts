import { isRecord, resultText } from "../../run/values.ts";
import { type Message, messagesOf, textMessage } from "../content/messages.ts";
import { decoded } from "../content/recorded.ts";
import { argumentsOf, outcomeOf } from "../content/tool-values.ts";
import type { SpanNode } from "../span-tree.ts";
import { type Reading, tokensOf } from "./reading.ts";

/** Pydantic AI and Logfire, where they differ from the GenAI conventions. */
export function pydanticAi({ span: { attributes } }: SpanNode): Reading | undefined {
  // Logfire sends a copy of each span when it starts, under another id.
  if (attributes["logfire.span_type"] === "pending_span") return { role: "other" };
  if ("tool_arguments" in attributes || "tool_response" in attributes) {
    return {
      role: "tool",
      name: undefined,
      args: argumentsOf(attributes.tool_arguments),
      ...outcomeOf(attributes.tool_response),
    };
  }
  const history = attributes["pydantic_ai.all_messages"] ?? attributes.all_messages_events;
  if (
    history !== undefined ||
    "final_result" in attributes ||
    ("agent_name" in attributes && "model_name" in attributes)
  ) {
    return {
      role: "agent",
      ...tokensOf({
        input: attributes["gen_ai.aggregated_usage.input_tokens"],
        output: attributes["gen_ai.aggregated_usage.output_tokens"],
      }),
      input: () => messagesOf(history, "user"),
      output: () => textMessage(resultText(attributes.final_result), "assistant"),
    };
  }
  if (attributes["gen_ai.operation.name"] !== "chat" || !("events" in attributes)) return undefined;
  // Early releases keep a request's messages and its answer in one list.
  const events = (answers: boolean): Message[] => {
    const all = [decoded(attributes.events)].flat().filter(isRecord);
    return messagesOf(
      all.filter((event) => (event["event.name"] === "gen_ai.choice") === answers),
      "user",
    );
  };
  return { role: "model", input: () => events(false), output: () => events(true) };
}
