// The Vercel AI SDK 6, traced by its own telemetry.
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, stepCountIs, tool } from "ai";
import { guarded } from "spanwarden/ai";
import { fakeOpenAi } from "./fake-openai.ts";
import { main } from "./harness.ts";
import { INSTRUCTIONS, lookUp, order, refund } from "./shop.ts";

const model = createOpenAICompatible({ name: "fake", ...fakeOpenAi() })("scripted");
const tools = {
  lookup_order: tool({ description: "Get an order.", inputSchema: order, execute: lookUp }),
  issue_refund: tool({ description: "Refund an order.", inputSchema: order, execute: refund }),
};

await main(async (prompt, run) => {
  const { text } = await generateText({
    ...(run ? guarded(run, { model, tools }) : { model, tools }),
    system: INSTRUCTIONS,
    prompt,
    stopWhen: stepCountIs(10),
    experimental_telemetry: { isEnabled: true },
  });
  return text;
});
