// JSON-RPC messages, kept with their text so that they can be passed on as they came.
import { isRecord } from "../../run/values.ts";
import { itemsOf, textAt } from "./json-text.ts";

export const MAX_AGENT_BYTES = 16 * 1024 * 1024;
export const MAX_SERVER_BYTES = 64 * 1024 * 1024;

export const ERROR = { parse: -32700, invalidRequest: -32600, internal: -32603, headerMismatch: -32020 };
export const META = "io.modelcontextprotocol/";
export const TOOL_CALL = "tools/call";
export const CANCELLED = "notifications/cancelled";

export type Fields = Record<string, unknown>;

export function fieldsOf(value: unknown): Fields {
  return isRecord(value) ? value : {};
}

export class Message {
  /** On one line. */
  readonly text: string;
  readonly value: Fields;
  readonly method: string | undefined;
  readonly params: Fields;
  readonly meta: Fields;
  /** The id as a map's key. Some servers take 1 and "1" for the same id, so these share one. */
  readonly key: string | undefined;

  constructor(text: string, value: unknown = JSON.parse(text)) {
    this.text = text;
    this.value = fieldsOf(value);
    this.method = typeof this.value.method === "string" ? this.value.method : undefined;
    this.params = fieldsOf(this.value.params);
    this.meta = fieldsOf(this.params["_meta"]);
    this.key = keyOf(this.value.id);
  }

  static of(fields: Fields): Message {
    return new Message(JSON.stringify({ jsonrpc: "2.0", ...fields }));
  }

  get isRequest(): boolean {
    return this.method !== undefined && this.key !== undefined;
  }

  get idText(): string {
    return this.key === undefined ? "null" : textAt(this.text, "id");
  }

  /** From the revision 2026-07-28 on, there is no handshake and each request names its revision. */
  get revision(): string | undefined {
    const revision = this.meta[`${META}protocolVersion`];
    return typeof revision === "string" ? revision : undefined;
  }

  get result(): Fields {
    return fieldsOf(this.value.result);
  }
}

export function keyOf(id: unknown): string | undefined {
  return typeof id === "string" || typeof id === "number" ? String(id) : undefined;
}

/** One line or one HTTP body. */
export interface Frame {
  messages: Message[];
  isBatch: boolean;
}

/** `undefined` for text that is not a JSON object or a list with something in it. */
export function readFrame(received: string): Frame | undefined {
  let text = received.trim();
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    return undefined;
  }
  // In valid JSON these are only spacing, but a reader of lines would see a further message after one.
  text = text.replace(/[\r\n]/g, " ");
  if (isRecord(value)) return { messages: [new Message(text, value)], isBatch: false };
  if (!Array.isArray(value) || value.length === 0) return undefined;
  return { messages: itemsOf(text).map((item, at) => new Message(item, value[at])), isBatch: true };
}

export function resultFor(request: Message, result: Fields): string {
  const typed = request.revision === undefined ? result : { resultType: "complete", ...result };
  return `{"jsonrpc":"2.0","id":${request.idText},"result":${JSON.stringify(typed)}}`;
}

export function errorFor(request: Message | undefined, code: number, message: string): string {
  return `{"jsonrpc":"2.0","id":${request?.idText ?? "null"},"error":${JSON.stringify({ code, message })}}`;
}

export const NOT_JSON_RPC = errorFor(undefined, ERROR.parse, "This is not a JSON-RPC message.");
export const TOO_LARGE = errorFor(
  undefined,
  ERROR.invalidRequest,
  "The message is over the limit of 16 MiB.",
);

/** Where whatever answers one request goes. */
export interface Replies {
  /** A notification, or a request of the server's, that belongs to it. */
  note(text: string): void;
  /** Called once: with the response, or with nothing if the request was cancelled. */
  end(text?: string): void;
}
