import type { Span } from "../../run/span.ts";
import { isRecord } from "../../run/values.ts";
import { indexedMessages, type Message, messagesOf } from "../content/messages.ts";
import { decoded, fieldsOf } from "../content/recorded.ts";
import { blockContent } from "../content/tool-values.ts";

// The GenAI conventions before content moved to `gen_ai.input.messages`: indexed attributes
// (OpenLLMetry, Koog) or one span event for each message (Strands).

const MESSAGE_EVENT = /^gen_ai\.(system|user|assistant|tool)\.message$/;

function eventValue({ events }: Span, name: string, key: string): unknown {
  return events.findLast((event) => event.name === name)?.attributes[key];
}

export function olderInput(span: Span): Message[] {
  const indexed = indexedMessages(span.attributes, "gen_ai.prompt.", "user");
  if (indexed.length > 0) return indexed;
  const whole =
    span.attributes["gen_ai.prompt"] ?? eventValue(span, "gen_ai.content.prompt", "gen_ai.prompt");
  if (whole !== undefined) return messagesOf(whole, "user");
  return span.events.flatMap(({ name, attributes }) => {
    const role = MESSAGE_EVENT.exec(name)?.[1];
    return role
      ? messagesOf({ ...fieldsOf(attributes["gen_ai.event.content"]), ...attributes, role }, "user")
      : [];
  });
}

export function olderOutput(span: Span): Message[] {
  const indexed = indexedMessages(span.attributes, "gen_ai.completion.", "assistant");
  if (indexed.length > 0) return indexed;
  const choice = eventValue(span, "gen_ai.choice", "message") ?? eventValue(span, "gen_ai.choice", "content");
  if (typeof choice === "string" && !choice.startsWith('{"role"'))
    return messagesOf({ content: choice }, "assistant");
  return messagesOf(
    choice ??
      eventValue(span, "gen_ai.choice", "gen_ai.event.content") ??
      span.attributes["gen_ai.completion"] ??
      eventValue(span, "gen_ai.content.completion", "gen_ai.completion"),
    "assistant",
  );
}

/** A Strands tool's arguments and result. Newer releases put each inside a message part. */
export function toolInEvents(span: Span): { args?: unknown; result?: unknown } {
  if (span.events.length === 0) return {};
  const part = (key: string): Record<string, unknown> => {
    const messages = decoded(span.events.find((event) => key in event.attributes)?.attributes[key]);
    const parts: unknown = Array.isArray(messages) && isRecord(messages[0]) && messages[0].parts;
    return fieldsOf(Array.isArray(parts) && parts[0]);
  };
  const blocks = eventValue(span, "gen_ai.choice", "message") ?? part("gen_ai.output.messages").response;
  return {
    args: eventValue(span, "gen_ai.tool.message", "content") ?? part("gen_ai.input.messages").arguments,
    result: blockContent(decoded(blocks)),
  };
}
