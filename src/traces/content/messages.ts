import type { Attributes } from "../../run/span.ts";
import { isRecord } from "../../run/values.ts";
import { type Fields, textOf } from "../containers/fields.ts";
import { printedField } from "./literal.ts";
import { decoded, fieldsOf, intact } from "./recorded.ts";

export interface ToolMention {
  id: string | undefined;
  name: string | undefined;
  /** In a request: the arguments, as recorded. */
  args?: unknown;
  /** The model's provider runs it, not the agent. */
  byProvider?: boolean;
}

/** A chat message, from any provider's or framework's format. */
export interface Message {
  role: "system" | "user" | "assistant" | "tool";
  text: string;
  /** Tool calls that it asks for. */
  requests: ToolMention[];
  /** Tool calls whose results it shows. */
  results: ToolMention[];
}

type Role = Message["role"];

const ROLES = new Map<unknown, Role>(
  Object.entries({
    system: ["system", "developer", "SystemMessage"],
    user: ["user", "human", "HumanMessage", "USER"],
    assistant: ["assistant", "ai", "model", "AIMessage", "AIMessageChunk", "ASSISTANT", "tool-call"],
    tool: ["tool", "function", "ToolMessage", "TOOL", "tool-response"],
  }).flatMap(([role, names]) => names.map((name): [string, Role] => [name, role as Role])),
);
const PROVIDER_TYPES = new Set<unknown>(["server_tool_call", "server_tool_use", "mcp_tool_use"]);
const REQUEST_TYPES = new Set<unknown>([
  "tool_call",
  "tool-call",
  "tool_use",
  "function_call",
  ...PROVIDER_TYPES,
]);
const RESULT_TYPES = new Set<unknown>([
  "tool_call_response",
  "tool-result",
  "tool_result",
  "function_call_output",
]);
const TEXT_TYPES = new Set<unknown>([undefined, "text", "input_text", "output_text"]);
/** Fields under which requests, responses and graph states keep their messages. */
const HOLDERS = ["messages", "contents", "choices", "candidates", "generations", "new_message", "message"];

/** The messages in a recorded value. Bare text, and a message that names no role, get `role`. */
export function messagesOf(recorded: unknown, role: Role): Message[] {
  if (recorded === undefined) return [];
  const value = decoded(recorded);
  const messages: Message[] = [];
  collect(typeof value === "number" || typeof value === "boolean" ? recorded : value, role, messages);
  return messages;
}

/** One message that is known to be text, even where it reads as JSON. */
export function textMessage(text: unknown, role: Role): Message[] {
  const whole = textOf(intact(text));
  return whole === undefined ? [] : [{ role, text: whole, requests: [], results: [] }];
}

function collect(value: unknown, role: Role, into: Message[]): void {
  if (typeof value === "string") return void into.push(...textMessage(value, role));
  if (Array.isArray(value)) {
    // LangChain's shorthand: ("user", "Hello").
    const named = value.length === 2 && typeof value[1] === "string" ? ROLES.get(value[0]) : undefined;
    for (const item of named ? value.slice(1) : value) collect(item, named ?? role, into);
    return;
  }
  if (!isRecord(value)) return;
  const held = value.role === undefined ? HOLDERS.find((key) => value[key]) : undefined;
  if (held) return collect(value[held], role, into);
  // Gemini puts the message under `content`; LangChain serialises it under `kwargs` or `data`.
  if (isRecord(value.content) && value.content.parts) return collect(value.content, role, into);
  const lineage: unknown = Array.isArray(value.id) ? value.id.at(-1) : undefined;
  const fields =
    isRecord(value.kwargs) && value.lc ? value.kwargs : isRecord(value.data) ? value.data : value;
  const message = messageOf(fields, ROLES.get(value.role ?? lineage ?? value.type) ?? role);
  if (message.text || message.requests.length > 0 || message.results.length > 0) into.push(message);
}

function messageOf(fields: Fields, role: Role): Message {
  const message: Message = { role, text: "", requests: [], results: [] };
  if (REQUEST_TYPES.has(fields.type) || RESULT_TYPES.has(fields.type)) {
    addPart(fields, message);
    return { ...message, role: message.requests.length > 0 ? "assistant" : "tool" };
  }
  // LangChain and OpenInference may give the same calls and text both as parts and as fields.
  const calls = fields.tool_calls ?? fields.toolCalls ?? fields.function_call;
  const content = fields.parts ?? fields.content ?? fields.contents ?? fields.text;
  for (const part of listOf(content)) addPart(part, message);
  if (listOf(calls).length > 0)
    message.requests = listOf(decoded(calls)).flatMap((call) => listOf(call).map(mentionOf));
  if (role === "tool" && message.results.length === 0) {
    message.results.push({ id: textOf(fields.tool_call_id ?? fields.id), name: textOf(fields.name) });
  }
  return message;
}

function addPart(part: unknown, message: Message): void {
  if (typeof part === "string") return addText(part, message);
  if (!isRecord(part)) return;
  const request = REQUEST_TYPES.has(part.type)
    ? part
    : (part.function_call ?? part.functionCall ?? part.toolUse);
  const result = RESULT_TYPES.has(part.type)
    ? part
    : (part.function_response ?? part.functionResponse ?? part.toolResult);
  if (request) message.requests.push(mentionOf(request));
  else if (result) message.results.push(mentionOf(result));
  else if (TEXT_TYPES.has(part.type) && !part.thought)
    addText(textOf(part.text ?? part.content) ?? "", message);
}

const LISTED_PARTS = /^\[\s*\{\s*["'](?:type|text|function|toolUse|toolResult|reasoningContent)["']/;

function addText(text: string, message: Message): void {
  // Some instrumentations print a tool call, or the list of parts, where the text belongs.
  if (text.startsWith("ResponseFunctionToolCall(")) {
    message.requests.push({ id: printedField(text, "call_id"), name: printedField(text, "name") });
    return;
  }
  if (text.startsWith("ResponseReasoningItem(")) return;
  const parts = LISTED_PARTS.test(text) ? listOf(decoded(text)).filter(isRecord) : [];
  const before = message.text.length + message.requests.length + message.results.length;
  for (const part of parts) addPart(part.function ? { function_call: part } : part, message);
  if (message.text.length + message.requests.length + message.results.length > before) return;
  if (text && intact(text) !== undefined) message.text += message.text ? `\n${text}` : text;
}

function mentionOf(value: unknown): ToolMention {
  const call = fieldsOf(value);
  return {
    id: textOf(call.call_id ?? call.toolCallId ?? call.toolUseId ?? call.tool_use_id ?? call.id),
    name: textOf(call.name ?? call.toolName ?? call["tool.name"] ?? fieldsOf(call.function).name),
    args: call.arguments ?? call.args ?? call.input ?? fieldsOf(call.function).arguments,
    byProvider: call.providerExecuted === true || PROVIDER_TYPES.has(call.type),
  };
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : value === undefined || value === null ? [] : [value];
}

const INDEXED_FIELD =
  /^(\d+)\.(?:message\.)?(?:(role|content|tool_call_id|name)|contents?\.(\d+)(?:\.message_content\.(text|type))?|(?:tool_calls\.(\d+)\.(?:tool_call\.)?(?:function\.)?|function_call[._])(id|name|arguments))$/;

/** Messages flattened into attributes such as `PREFIX0.role` and `PREFIX0.tool_calls.1.name`. */
export function indexedMessages(attributes: Attributes, prefix: string, role: Role): Message[] {
  // Integer keys keep an object in their order, and a huge index costs nothing.
  type Indexed = Record<string, Fields>;
  const found: Record<string, { fields: Fields; parts: Indexed; calls: Indexed }> = {};
  for (const key in attributes) {
    const match = key.startsWith(prefix) && INDEXED_FIELD.exec(key.slice(prefix.length));
    if (!match) continue;
    const [, index, field, part, partField = "text", call = "0", callField] = match;
    const { fields, parts, calls } = (found[index!] ??= { fields: {}, parts: {}, calls: {} });
    if (field) fields[field] = attributes[key];
    else if (part) (parts[part] ??= {})[partField] = attributes[key];
    else (calls[call] ??= {})[callField!] = attributes[key];
  }
  return Object.values(found).map(({ fields, parts, calls }) => {
    fields.content ??= Object.values(parts);
    fields.tool_calls = Object.values(calls);
    return messageOf(fields, ROLES.get(fields.role) ?? role);
  });
}

const QUESTION_KEYS = ["task", "question", "query", "input", "prompt", "user_input", "user_message"];
const ANSWER_KEYS = ["final_output", "final_answer", "answer", "output", "response", "raw", "result"];

/** What an agent was asked or what it answered: text, messages, or an object with a telling field. */
export function agentMessages(recorded: unknown, role: "user" | "assistant"): Message[] {
  const value = decoded(recorded);
  if (!isRecord(value)) return messagesOf(Array.isArray(value) ? value : recorded, role);
  const key = (role === "user" ? QUESTION_KEYS : ANSWER_KEYS).find((name) => textOf(value[name]));
  return key ? textMessage(value[key], role) : messagesOf(value, role);
}

export function firstFilled(...sources: (() => Message[])[]): () => Message[] {
  return () => {
    for (const source of sources) {
      const messages = source();
      if (messages.length > 0) return messages;
    }
    return [];
  };
}

const ACTION = /^[ *]*Action:[ *]*(\S[^\n]{0,200})\n\s{0,8}\**Action Input:/m;

/** The tools that an answer asks for. CrewAI and other ReAct loops have the model name one in its text. */
export function requestsIn({ text, requests }: Message): ToolMention[] {
  const name = requests.length === 0 && text.includes("Action Input:") ? ACTION.exec(text)?.[1] : undefined;
  return name ? [{ id: undefined, name: name.trim() }] : requests;
}
