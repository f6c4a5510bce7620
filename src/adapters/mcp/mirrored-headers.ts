// From the revision 2026-07-28 on, an HTTP request repeats parts of its body in headers.
import { fieldsOf, type Message, TOOL_CALL } from "./message.ts";

const PLAIN = /^(?!=\?base64\?)(?:[!-~](?:[ -~]*[!-~])?)$/;
const ENCODED = /^=\?base64\?(.*)\?=$/;
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const MAX_DEPTH = 100;

function encoded(text: string): string {
  return PLAIN.test(text) ? text : `=?base64?${Buffer.from(text).toString("base64")}?=`;
}

export function decoded(header: string): string {
  const base64 = ENCODED.exec(header)?.[1];
  return base64 === undefined ? header : Buffer.from(base64, "base64").toString();
}

export function subjectOf({ method, params }: Message): string | undefined {
  let subject: unknown;
  if (method === TOOL_CALL || method === "prompts/get") subject = params.name;
  else if (method === "resources/read") subject = params.uri;
  else if (method?.startsWith("tasks/")) subject = params.taskId;
  return typeof subject === "string" ? subject : undefined;
}

function* argumentHeaders(schema: unknown, value: unknown, depth = 0): Generator<[string, string]> {
  if (depth > MAX_DEPTH) return;
  for (const [key, inner] of Object.entries(fieldsOf(fieldsOf(schema).properties))) {
    const name = fieldsOf(inner)["x-mcp-header"];
    const given = fieldsOf(value)[key];
    if (typeof given !== "string" && typeof given !== "number" && typeof given !== "boolean")
      yield* argumentHeaders(inner, given, depth + 1);
    else if (typeof name === "string" && HEADER_NAME.test(name))
      yield [`mcp-param-${name}`, encoded(String(given))];
  }
}

/** Always made from the body, never copied from the agent, so that the two cannot disagree. */
export function mirroredHeaders(
  message: Message,
  inputSchemaOf: (tool: string) => unknown,
): Record<string, string> {
  const { revision, method, params } = message;
  if (revision === undefined || method === undefined) return {};
  const subject = subjectOf(message);
  return {
    "mcp-protocol-version": encoded(revision),
    "mcp-method": encoded(method),
    ...(subject !== undefined && { "mcp-name": encoded(subject) }),
    ...(method === TOOL_CALL &&
      Object.fromEntries(argumentHeaders(inputSchemaOf(subject!), params.arguments))),
  };
}
