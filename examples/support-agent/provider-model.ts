import type { LanguageModel } from "ai";
import type { Model } from "./model.ts";

const { env } = process;

/** The first provider whose key is set. Its package is loaded only then. */
async function chooseModel(): Promise<Exclude<LanguageModel, string> | undefined> {
  const name = env.SUPPORT_AGENT_MODEL;
  if (env.GEMINI_API_KEY) {
    const { createGoogleGenerativeAI } = await import("@ai-sdk/google");
    return createGoogleGenerativeAI({ apiKey: env.GEMINI_API_KEY })(name || "gemini-flash-latest");
  }
  if (env.ANTHROPIC_API_KEY) {
    const { anthropic } = await import("@ai-sdk/anthropic");
    return anthropic(name || "claude-haiku-5-5");
  }
  if (env.OPENAI_API_KEY) {
    const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
    const baseURL = env.OPENAI_BASE_URL || "https://api.openai.com/v1";
    return createOpenAICompatible({ name: "openai", baseURL, apiKey: env.OPENAI_API_KEY })(
      name || "gpt-5.4-mini",
    );
  }
  return undefined;
}

export async function providerModel(): Promise<Model | undefined> {
  const model = await chooseModel();
  if (!model) return undefined;
  const { generateText } = await import("ai");
  return {
    provider: model.provider.split(".")[0]!,
    name: model.modelId,
    // The tools have no `execute`, so the SDK takes one turn and leaves running them to our loop.
    async chat(prompt) {
      const { text, toolCalls, usage, response } = await generateText({ model, ...prompt });
      return {
        text,
        toolCalls,
        usage,
        messages: response.messages.filter(({ role }) => role === "assistant"),
      };
    },
  };
}
