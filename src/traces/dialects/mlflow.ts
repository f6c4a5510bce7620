import { parseResult } from "../../run/values.ts";
import { textOf } from "../containers/fields.ts";
import { agentMessages, messagesOf } from "../content/messages.ts";
import { amountOf, decoded, fieldsOf } from "../content/recorded.ts";
import { argumentsOf, outcomeOf } from "../content/tool-values.ts";
import type { SpanNode } from "../span-tree.ts";
import { type Reading, tokensOf } from "./reading.ts";

/** MLflow Tracing, in which every value is JSON text, quotes included. */
export function mlflow({ span: { name, attributes } }: SpanNode): Reading | undefined {
  const type = parseResult(attributes["mlflow.spanType"]);
  if (type === undefined) return undefined;
  const { "mlflow.spanInputs": inputs, "mlflow.spanOutputs": outputs } = attributes;
  if (type === "TOOL") {
    const callId = textOf(parseResult(attributes.tool_call_id));
    return { role: "tool", name: textOf(name), callId, args: argumentsOf(inputs), ...outcomeOf(outputs) };
  }
  if (type === "EMBEDDING" || type === "RERANKER") return { role: "embedding" };
  const role = type === "CHAT_MODEL" || type === "LLM" ? "model" : type === "AGENT" ? "agent" : "chain";
  const read = role === "model" ? messagesOf : agentMessages;
  const usage = fieldsOf(attributes["mlflow.chat.tokenUsage"]);
  return {
    role,
    model: textOf(parseResult(attributes["mlflow.llm.model"])),
    ...tokensOf({
      input: usage.input_tokens,
      output: usage.output_tokens,
      total: usage.total_tokens,
      cacheRead: usage.cache_read_input_tokens,
      cacheWrite: usage.cache_creation_input_tokens,
    }),
    cost: amountOf(fieldsOf(attributes["mlflow.llm.cost"]).total_cost),
    input: () => read(decoded(inputs), "user"),
    output: () => read(decoded(outputs), "assistant"),
  };
}
