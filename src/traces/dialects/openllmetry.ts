import type { Attributes } from "../../run/span.ts";
import { textOf } from "../containers/fields.ts";
import { agentMessages } from "../content/messages.ts";
import { decoded, fieldsOf } from "../content/recorded.ts";
import { argumentsOf, outcomeOf } from "../content/tool-values.ts";
import type { SpanNode } from "../span-tree.ts";
import type { Reading } from "./reading.ts";

/** Traceloop's conventions. Its model spans keep their tokens and messages under GenAI names. */
export function openLlmetry({ span: { attributes } }: SpanNode): Reading | undefined {
  const kind = attributes["traceloop.span.kind"];
  if (kind === "tool") {
    return {
      role: "tool",
      name: textOf(attributes["gen_ai.tool.name"] ?? attributes["traceloop.entity.name"]),
      args: argumentsOf(inputOf(attributes)),
      ...outcomeOf(outputOf(attributes)),
    };
  }
  if (kind === "handoff") return { role: "handoff" };
  const request = attributes["llm.request.type"];
  if (request === "embedding" || request === "rerank") return { role: "embedding" };
  if (request === "chat" || request === "completion" || request === "response") return { role: "model" };
  if (kind !== "agent" && kind !== "workflow" && kind !== "task") return undefined;
  return {
    role: kind === "agent" ? "agent" : "chain",
    input: () => agentMessages(soleArgument(inputOf(attributes)), "user"),
    output: () => agentMessages(outputOf(attributes), "assistant"),
  };
}

/** LangChain's callbacks record tags and metadata beside the input, and their own `kwargs` beside the output. */
function inputOf(attributes: Attributes): unknown {
  const input = decoded(attributes["traceloop.entity.input"] ?? attributes["gen_ai.tool.call.arguments"]);
  const { inputs, input_str: printed, tags, metadata } = fieldsOf(input);
  return (tags ?? metadata) === undefined ? input : (inputs ?? printed ?? input);
}

function outputOf(attributes: Attributes): unknown {
  const output = decoded(attributes["traceloop.entity.output"] ?? attributes["gen_ai.tool.call.result"]);
  if (typeof output !== "object") return output;
  const fields = fieldsOf(output);
  if (!("kwargs" in fields)) return output;
  return "output" in fields ? fields.output : (fields.outputs ?? output);
}

/** A decorated function's input is its `args` and `kwargs`. */
function soleArgument(input: unknown): unknown {
  const { args, kwargs } = fieldsOf(input);
  return Array.isArray(args) ? (args.length === 1 ? args[0] : kwargs) : input;
}
