// LangGraph.js, traced by OpenInference.
import { LangChainInstrumentation } from "@arizeai/openinference-instrumentation-langchain";
import * as callbackManager from "@langchain/core/callbacks/manager";
import { awaitAllCallbacks } from "@langchain/core/callbacks/promises";
import { tool } from "@langchain/core/tools";
import { MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { ChatOpenAI } from "@langchain/openai";
import { guarded } from "spanwarden/langchain";
import { fakeOpenAi } from "./fake-openai.ts";
import { main } from "./harness.ts";
import { INSTRUCTIONS, lookUp, order, refund } from "./shop.ts";

new LangChainInstrumentation().manuallyInstrument(callbackManager);

const model = new ChatOpenAI({ model: "scripted", configuration: fakeOpenAi() });
const shopTools = [
  tool(lookUp, { name: "lookup_order", description: "Get an order.", schema: order }),
  tool(refund, { name: "issue_refund", description: "Refund an order.", schema: order }),
];

await main(async (input, run) => {
  const { tools, callbacks } = run ? guarded(run, shopTools) : { tools: shopTools, callbacks: [] };
  const graph = new StateGraph(MessagesAnnotation)
    .addNode("think", async ({ messages }) => ({
      messages: [await model.bindTools(tools).invoke([["system", INSTRUCTIONS], ...messages])],
    }))
    .addNode("tools", new ToolNode(tools))
    .addEdge(START, "think")
    .addConditionalEdges("think", toolsCondition)
    .addEdge("tools", "think")
    .compile();
  const { messages } = await graph.invoke({ messages: [{ role: "user", content: input }] }, { callbacks });
  // LangChain ends spans in the background.
  await awaitAllCallbacks();
  return messages.at(-1)?.text;
});
