// The OpenAI Agents SDK, traced by OpenInference.
import { OpenAIAgentsInstrumentation } from "@arizeai/openinference-instrumentation-openai-agents";
import * as agents from "@openai/agents";
import OpenAI from "openai";
import { guarded } from "spanwarden/openai-agents";
import { fakeOpenAi } from "./fake-openai.ts";
import { main } from "./harness.ts";
import { INSTRUCTIONS, lookUp, order, refund } from "./shop.ts";

// Being exclusive removes the SDK's own exporter, which sends traces to OpenAI.
new OpenAIAgentsInstrumentation({ exclusiveProcessor: true }).manuallyInstrument(agents);
// The SDK makes no spans when NODE_ENV is "test".
agents.setTracingDisabled(false);

const agent = new agents.Agent({
  name: "support",
  instructions: INSTRUCTIONS,
  model: new agents.OpenAIResponsesModel(new OpenAI(fakeOpenAi()), "scripted"),
  tools: [
    agents.tool({ name: "lookup_order", description: "Get an order.", parameters: order, execute: lookUp }),
    agents.tool({
      name: "issue_refund",
      description: "Refund an order.",
      parameters: order,
      execute: refund,
    }),
  ],
});

await main(async (input, run) => {
  const { finalOutput } = await agents.run(run ? guarded(run, agent) : agent, input);
  return finalOutput;
});
