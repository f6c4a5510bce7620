import type { Span } from "../../run/span.ts";
import { textOf } from "../containers/fields.ts";
import { argumentsOf, outcomeOf } from "../content/tool-values.ts";
import type { SpanNode } from "../span-tree.ts";
import type { Reading } from "./reading.ts";

const MODEL_NAME = /llm|chat|complet|generat|model|invoke|converse|inference/i;
/** Models that are not paid by the token, so that a span without counts lacks nothing. */
const NOT_CHAT = /image|canvas|dall-e|stable-diffusion|stability\.|whisper|tts|rerank/i;
const AGENT_NAME = /agent|workflow|chain|session|^(?:GET|POST)\b/i;

/** Spans that name no operation: instrumentation by hand, Koog, and cloud SDKs. It is tried last. */
export function handMade({ span: { name, attributes }, children }: SpanNode): Reading | undefined {
  const tool = textOf(attributes["gen_ai.tool.name"] ?? attributes["tool.name"]);
  const hasUsage =
    "gen_ai.usage.input_tokens" in attributes ||
    "gen_ai.usage.output_tokens" in attributes ||
    "gen_ai.usage.prompt_tokens" in attributes;
  // A model's span may name the tool that the model asked for.
  if (tool !== undefined && !(hasUsage && MODEL_NAME.test(name) && !name.includes(tool)))
    return { role: "tool" };
  const model = textOf(attributes["gen_ai.request.model"]);
  if (model !== undefined && (/embed/i.test(model) || (!hasUsage && NOT_CHAT.test(model))))
    return { role: "embedding" };
  if (name === "llm.call") return { role: "model" };
  if (hasUsage) {
    const wraps =
      children.length > 0 &&
      (AGENT_NAME.test(name) || !MODEL_NAME.test(name)) &&
      children.some(({ span }) => span.kind !== "client");
    return { role: wraps ? "chain" : "model" };
  }
  if (model !== undefined && MODEL_NAME.test(name) && !AGENT_NAME.test(name)) return { role: "model" };
  return "gen_ai.agent.name" in attributes ? { role: "chain" } : undefined;
}

export function toolByHand({ attributes }: Span): Reading {
  return {
    role: "tool",
    name: textOf(attributes["tool.name"]),
    args: argumentsOf(
      attributes["tool.arguments"] ??
        attributes["tool.args"] ??
        attributes["tool.input"] ??
        attributes["input.value"],
    ),
    ...outcomeOf(attributes["tool.result"] ?? attributes["tool.output"] ?? attributes["output.value"]),
  };
}
