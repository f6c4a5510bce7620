// The Vercel AI SDK 7, traced by @ai-sdk/otel.
import { OpenTelemetry } from "@ai-sdk/otel";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, isStepCount, registerTelemetry, tool } from "ai";
import { guarded } from "spanwarden/ai";
import { fakeOpenAi } from "../fake-openai.ts";
import { main } from "../harness.ts";
import { INSTRUCTIONS, lookUp, order, refund } from "../shop.ts";

registerTelemetry(new OpenTelemetry());

const model = createOpenAICompatible({ name: "fake", ...fakeOpenAi() })("scripted");
const tools = {
  lookup_order: tool({ description: "Get an order.", inputSchema: order, execute: lookUp }),
  issue_refund: tool({ description: "Refund an order.", inputSchema: order, execute: refund }),
};

await main(async (prompt, run) => {
  const { text } = await generateText({
    ...(run ? guarded(run, { model, tools }) : { model, tools }),
    instructions: INSTRUCTIONS,
    prompt,
    stopWhen: isStepCount(10),
  });
  return text;
});
