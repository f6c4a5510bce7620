import { textOf } from "../containers/fields.ts";
import { messagesOf } from "../content/messages.ts";
import { fieldsOf } from "../content/recorded.ts";
import { argumentsOf, outcomeOf } from "../content/tool-values.ts";
import type { SpanNode } from "../span-tree.ts";
import { type Reading, tokensOf } from "./reading.ts";

/** Google's Agent Development Kit. */
export function googleAdk({ span: { name, attributes } }: SpanNode): Reading | undefined {
  // One more span sums up parallel calls, each of which has its own.
  if (name.startsWith("execute_tool (merged") || attributes["gen_ai.tool.name"] === "(merged tools)")
    return { role: "other" };
  const args = attributes["gcp.vertex.agent.tool_call_args"];
  const response = attributes["gcp.vertex.agent.tool_response"];
  if (args !== undefined || response !== undefined) {
    // With content capture off, both are written as empty objects.
    if (args === "{}" && response === "{}") return { role: "tool", name: undefined };
    // ADK gives the model a plain result as {"result": …}.
    const { result, ...others } = textOf(response)?.startsWith('{"result":') ? fieldsOf(response) : {};
    const wrapped = Object.keys(others).length === 0 && typeof result === "string";
    return {
      role: "tool",
      name: undefined,
      args: argumentsOf(args),
      ...outcomeOf(wrapped ? result : response),
    };
  }
  if (name === "invocation" || /^(?:invocation|agent_run) \[/.test(name)) {
    return "openinference.span.kind" in attributes
      ? undefined
      : { role: name.startsWith("agent_run") ? "agent" : "chain" };
  }
  if (name !== "call_llm") return undefined;
  const answer = fieldsOf(attributes["gcp.vertex.agent.llm_response"]);
  const usage = fieldsOf(answer.usage_metadata ?? answer.usageMetadata);
  return {
    role: "model",
    ...tokensOf({
      input: usage.prompt_token_count ?? usage.promptTokenCount,
      output: usage.candidates_token_count ?? usage.candidatesTokenCount,
      total: usage.total_token_count ?? usage.totalTokenCount,
      reasoning: usage.thoughts_token_count ?? usage.thoughtsTokenCount,
    }),
    input: () => messagesOf(attributes["gcp.vertex.agent.llm_request"], "user"),
    output: () => messagesOf(answer, "assistant"),
  };
}
