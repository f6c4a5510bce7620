import { isRecord } from "../../run/values.ts";
import { textOf } from "../containers/fields.ts";
import { agentMessages } from "../content/messages.ts";
import { decoded } from "../content/recorded.ts";
import { argumentsOf, outcomeOf } from "../content/tool-values.ts";
import type { SpanNode } from "../span-tree.ts";
import type { Reading } from "./reading.ts";

/** LangSmith's OpenTelemetry export. Its model spans keep their tokens and messages under GenAI names. */
export function langSmith({ span: { name, attributes } }: SpanNode): Reading | undefined {
  const kind = textOf(attributes["langsmith.span.kind"])?.toLowerCase();
  if (kind === undefined) return undefined;
  if (kind === "llm") return { role: "model" };
  if (kind === "embedding") return { role: "embedding" };
  const input = (): unknown => unwrapped(attributes["gen_ai.prompt"], "input");
  const output = (): unknown => unwrapped(attributes["gen_ai.completion"], "output");
  if (kind !== "tool") {
    return {
      role: "chain",
      input: () => agentMessages(input(), "user"),
      output: () => agentMessages(output(), "assistant"),
    };
  }
  // A tool may have a parameter named `input`; LangSmith's wrapping holds the printed arguments.
  const args = argumentsOf(input());
  return {
    role: "tool",
    name: textOf(attributes["gen_ai.tool.name"]) ?? textOf(name),
    args: isRecord(args) ? args : argumentsOf(attributes["gen_ai.prompt"]),
    ...outcomeOf(output()),
  };
}

/** LangSmith keeps a value that is not an object under one key. */
function unwrapped(recorded: unknown, key: string): unknown {
  const value = decoded(recorded);
  return isRecord(value) && key in value && Object.keys(value).length === 1 ? value[key] : value;
}
