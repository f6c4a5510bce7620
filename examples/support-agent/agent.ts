import { type Attributes, SpanKind } from "@opentelemetry/api";
import type { ModelMessage, ToolResultPart } from "ai";
import type { Model, Prompt, ToolCall, Turn } from "./model.ts";
import { inSpan } from "./tracing.ts";

export type Setup = Omit<Prompt, "messages">;

const MAX_TURNS = 12;

/** One span for each model call, with the tokens that the provider counted. */
function callModel(model: Model, prompt: Prompt): Promise<Turn> {
  const attributes: Attributes = {
    "gen_ai.operation.name": "chat",
    "gen_ai.provider.name": model.provider,
    "gen_ai.request.model": model.name,
  };
  return inSpan(`chat ${model.name}`, { kind: SpanKind.CLIENT, attributes }, async (span) => {
    const turn = await model.chat(prompt);
    span.setAttributes({
      "gen_ai.usage.input_tokens": turn.usage.inputTokens,
      "gen_ai.usage.output_tokens": turn.usage.outputTokens,
    });
    return turn;
  });
}

/** One span for each tool that really runs. Rules can read only the arguments and results recorded here. */
async function callTool(
  { tools }: Setup,
  { toolCallId, toolName, input }: ToolCall,
): Promise<ToolResultPart> {
  const attributes: Attributes = {
    "gen_ai.operation.name": "execute_tool",
    "gen_ai.tool.name": toolName,
    "gen_ai.tool.call.id": toolCallId,
    "gen_ai.tool.call.arguments": JSON.stringify(input),
  };
  const output = await inSpan(`execute_tool ${toolName}`, { attributes }, async (span) => {
    const tool = tools[toolName];
    if (!tool) throw new Error(`There is no tool named ${toolName}.`);
    const value = JSON.stringify(await tool.run(input));
    span.setAttribute("gen_ai.tool.call.result", value);
    return { type: "text", value } as const;
  }).catch((error: Error) => ({ type: "error-text", value: error.message }) as const);
  return { type: "tool-result", toolCallId, toolName, output };
}

/** A text message in the form of OpenTelemetry's GenAI conventions. */
function recorded(role: string, content: string): string {
  return JSON.stringify([{ role, parts: [{ type: "text", content }] }]);
}

/** The tool-calling loop, inside one top span. That span ends last, which shows that the trace is whole. */
export function answer(model: Model, setup: Setup, input: string): Promise<string> {
  const attributes: Attributes = {
    "gen_ai.operation.name": "invoke_agent",
    "gen_ai.agent.name": "support-agent",
    "gen_ai.input.messages": recorded("user", input),
  };
  return inSpan("invoke_agent support-agent", { attributes }, async (span) => {
    const messages: ModelMessage[] = [{ role: "user", content: input }];
    for (let turns = 0; turns < MAX_TURNS; turns++) {
      const turn = await callModel(model, { ...setup, messages });
      if (turn.toolCalls.length === 0) {
        span.setAttribute("gen_ai.output.messages", recorded("assistant", turn.text));
        return turn.text;
      }
      const results = await Promise.all(turn.toolCalls.map((call) => callTool(setup, call)));
      messages.push(...turn.messages, { role: "tool", content: results });
    }
    throw new Error(`The model had not answered after ${MAX_TURNS} turns.`);
  });
}
