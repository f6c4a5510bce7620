import { isRecord, parseResult } from "../../run/values.ts";
import { parseLiteral, printedField } from "./literal.ts";
import { decoded, fieldsOf, fromPython, intact } from "./recorded.ts";

const CALL_KEYS = new Set(["args", "kwargs", "sanitize_inputs_outputs"]);

/**
 * The arguments that the tool got, out of the wrapping that frameworks record.
 * `parameters` is the tool's schema, which names positional arguments.
 */
export function argumentsOf(recorded: unknown, parameters?: unknown): unknown {
  let value = decoded(recorded);
  // JSON that was encoded twice.
  if (typeof value === "string" && value !== recorded) value = decoded(value);
  // Text that opens like an object and does not parse was cut short, or printed with code in it.
  if (typeof value === "string" && /^\s*\{/.test(value)) return parseLiteral(value);
  if (!isRecord(value)) return value;
  if (value.type === "tool_call" && isRecord(value.args)) return value.args;
  const { args = [], kwargs } = value;
  if (!Array.isArray(args) || !isRecord(kwargs) || !Object.keys(value).every((key) => CALL_KEYS.has(key))) {
    return value;
  }
  if (args.length === 0) return kwargs;
  const schema = fieldsOf(parameters);
  const names = Object.keys(schema.type === "object" ? fieldsOf(schema.properties) : schema);
  if (args.length === 1 && isRecord(args[0]) && Object.keys(kwargs).length === 0) {
    if (names.length === 0 || Object.keys(args[0]).every((key) => names.includes(key))) return args[0];
  }
  if (args.length > names.length) return undefined;
  return { ...Object.fromEntries(args.map((arg, at) => [names[at], arg])), ...kwargs };
}

export interface Outcome {
  result: unknown;
  /** Set when the envelope itself reports a failure. */
  failed?: boolean | undefined;
}

const ENVELOPE_SIGN = /tool_call_id|ToolMessage|isError|is_error|structuredContent|"type": ?"text"/;

/** The result as the tool gave it, out of a LangChain ToolMessage or an MCP result. */
export function outcomeOf(recorded: unknown): Outcome {
  let result = fromPython(intact(recorded));
  if (typeof result === "string" && result.startsWith('"')) result = parseResult(result);
  if (typeof result !== "string") return opened(result) ?? { result };
  if (!ENVELOPE_SIGN.test(result)) return { result };
  if (result.startsWith("content=")) {
    return { result: printedField(result, "content"), failed: /status=.error.\)?$/.test(result) };
  }
  return opened(decoded(result)) ?? { result };
}

function opened(envelope: unknown): Outcome | undefined {
  if (typeof envelope !== "object") return undefined;
  // OpenAI Agents keeps only the content of an MCP result.
  const blocks: unknown[] = Array.isArray(envelope) ? envelope : [envelope];
  if (
    blocks.length > 0 &&
    blocks.every((block) => isRecord(block) && block.type === "text" && "annotations" in block)
  ) {
    return { result: blockContent(blocks) };
  }
  if (!isRecord(envelope)) return undefined;
  // LangChain.js keeps a tool's ToolMessage under "output", and a LangGraph Command keeps it in its update.
  if (isRecord(envelope.output) && Object.keys(envelope).length === 1) {
    const { lc, lg_name: kind, update } = envelope.output;
    if (lc) return opened(envelope.output);
    if (kind === "Command") return opened([fieldsOf(update).messages].flat().at(-1));
  }
  const message = fieldsOf(
    envelope.lc ? envelope.kwargs : envelope.type === "tool" ? (envelope.data ?? envelope) : envelope,
  );
  if ("tool_call_id" in message && "content" in message) {
    return { result: blockContent(message.content), failed: message.status === "error" };
  }
  const { content, structuredContent, isError = envelope.is_error } = envelope;
  if (!Array.isArray(content) || !Object.keys(envelope).every((key) => MCP_KEYS.has(key))) return undefined;
  if (isError === undefined && !content.every((block) => isRecord(block) && "type" in block))
    return undefined;
  return { result: structuredContent ?? blockContent(content), failed: isError === true };
}

const MCP_KEYS = new Set([
  "content",
  "structuredContent",
  "isError",
  "is_error",
  "_meta",
  "meta",
  "resultType",
]);

/** The text, or the one value, in a list of content blocks. Other content is left as it is. */
export function blockContent(content: unknown): unknown {
  if (!Array.isArray(content) || content.length === 0 || !content.every(isRecord)) return fromPython(content);
  if (content.length === 1 && "json" in content[0]!) return content[0].json;
  const isText = (block: Record<string, unknown>): boolean =>
    typeof block.text === "string" && (block.type === "text" || Object.keys(block).length === 1);
  return content.every(isText) ? fromPython(content.map((block) => block.text).join("\n")) : content;
}
