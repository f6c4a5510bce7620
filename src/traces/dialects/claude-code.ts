import { textOf } from "../containers/fields.ts";
import { textMessage } from "../content/messages.ts";
import { amountOf, intact, isFalse, isTrue } from "../content/recorded.ts";
import { argumentsOf } from "../content/tool-values.ts";
import type { SpanNode } from "../span-tree.ts";
import { type Reading, stoppedForTools, sumOf } from "./reading.ts";

/** Claude Code's own spans. */
export function claudeCode(node: SpanNode): Reading | undefined {
  const { name, attributes } = node.span;
  if (!name.startsWith("claude_code.")) return undefined;
  if (name === "claude_code.tool") return toolOf(node);
  if (name === "claude_code.interaction")
    return { role: "agent", input: () => textMessage(attributes.user_prompt, "user") };
  if (name !== "claude_code.llm_request") return { role: "other" };
  return {
    role: "model",
    model: textOf(attributes.model),
    inputTokens: sumOf(
      attributes.input_tokens,
      sumOf(attributes.cache_read_tokens, attributes.cache_creation_tokens),
    ),
    outputTokens: amountOf(attributes.output_tokens),
    cost: amountOf(attributes.cost_usd),
    failed: isFalse(attributes.success),
    askedForTools: isTrue(attributes["response.has_tool_call"]) || stoppedForTools(attributes.stop_reason),
    output: () => textMessage(attributes["response.model_output"], "assistant"),
  };
}

function toolOf({ span: { attributes, events }, children }: SpanNode): Reading {
  const child = (name: string): SpanNode["span"] | undefined =>
    children.find(({ span }) => span.name === `claude_code.tool.${name}`)?.span;
  const execution = child("execution");
  const said = events.findLast(({ name }) => name === "tool.output")?.attributes ?? {};
  const command = intact(attributes.full_command ?? said.bash_command);
  const path = intact(attributes.file_path ?? said.file_path);
  // Without detailed tracing, only a command or a path is recorded. For other tools, that would hide too much.
  const partial = command
    ? { command }
    : path && attributes.tool_name === "Read"
      ? { file_path: path }
      : undefined;
  return {
    role: "tool",
    name: textOf(attributes.tool_name),
    callId: textOf(attributes.tool_use_id),
    args: argumentsOf(textOf(attributes.tool_input)?.replace(/^\[TOOL INPUT: [^\n]*\n/, "")) ?? partial,
    result: intact(said.output ?? said.content ?? said.diff),
    failed: execution && (execution.failed || isFalse(execution.attributes.success)),
    declined: !execution && child("blocked_on_user")?.attributes.decision === "reject",
  };
}
