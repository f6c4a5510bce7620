import { type Fields, fieldsOf, type Message } from "./message.ts";

export interface ToolOutcome {
  /** What the rules see. They parse text that is JSON. */
  result: unknown;
  isError: boolean;
}

function textOf({ content }: Fields): string {
  const blocks = Array.isArray(content) ? content.map(fieldsOf) : [];
  return blocks
    .flatMap(({ type, text }) => (type === "text" && typeof text === "string" ? text : []))
    .join("\n");
}

export function outcomeOf({ value, result }: Message): ToolOutcome {
  if (value.error || !value.result) return { result: fieldsOf(value.error).message ?? "", isError: true };
  return { result: result.structuredContent ?? textOf(result), isError: Boolean(result.isError) };
}

/** Whether the server wants input or has made a task, or has answered in a way that is newer than we are. */
export function isUnfinished({ result: { resultType = "complete" } }: Message): boolean {
  return resultType !== "complete";
}
