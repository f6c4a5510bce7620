// Not a language model: a few fixed rules that stand in for one, so that the agent runs without a key.
import { z } from "zod";
import type { Model, Prompt, ToolCall } from "./model.ts";

type Move = string | Omit<ToolCall, "toolCallId">;

/** About four characters of English make a token. */
function tokensIn(value: unknown): number {
  return Math.ceil(JSON.stringify(value).length / 4);
}

/** Like a model, it knows only the conversation and the tools on offer. */
function nextMove({ messages, tools }: Prompt): Move {
  const request = messages[0]!.content as string;
  const order_id = /order\D{0,10}(\d+)/i.exec(request)?.[1];
  const wantsRefund = /refund|money back/i.test(request);
  const lookUp = { toolName: "lookup_order", input: { order_id } };
  const refund = { toolName: "issue_refund", input: { order_id } };

  const last = messages.findLast((message) => message.role === "tool")?.content[0];
  if (last?.type !== "tool-result") {
    if (order_id === undefined) return { toolName: "search_faq", input: { query: request } };
    if (tools.lookup_order) return lookUp;
    return wantsRefund ? refund : `Order ${order_id} is on its way.`;
  }
  if (last.output.type !== "text")
    return "I'm sorry, I could not find that order. Could you check its number?";

  const result = JSON.parse(last.output.value);
  if (last.toolName === "search_faq") return result[0]?.answer ?? "I'm sorry, our FAQ does not cover that.";
  if (last.toolName === "issue_refund") {
    return `I'm sorry about the trouble with your item. I have refunded $${result.refunded.toFixed(2)} for order ${order_id}.`;
  }
  if (result.status === "loading") return lookUp;
  if (wantsRefund && result.status === "delivered") return refund;
  return `Order ${order_id} is ${result.status}.${wantsRefund ? " I can refund it once it has arrived." : ""}`;
}

export const scriptedModel: Model = {
  provider: "scripted",
  name: "scripted-model",
  async chat(prompt) {
    const move = nextMove(prompt);
    const text = typeof move === "string" ? move : "";
    const toolCalls =
      typeof move === "string" ? [] : [{ ...move, toolCallId: `call-${prompt.messages.length}` }];
    const offered = Object.entries(prompt.tools).map(([name, { description, inputSchema }]) => ({
      name,
      description,
      parameters: z.toJSONSchema(inputSchema),
    }));
    return {
      text,
      toolCalls,
      messages: [
        { role: "assistant", content: text || toolCalls.map((call) => ({ type: "tool-call", ...call })) },
      ],
      usage: {
        inputTokens: tokensIn([prompt.system, offered, prompt.messages]),
        outputTokens: tokensIn(move),
      },
    };
  },
};
