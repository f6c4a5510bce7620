import { type LanguageModel, wrapLanguageModel } from "ai";
import type { Endpoint } from "./endpoint.ts";

type ProviderModel = Parameters<typeof wrapLanguageModel>[0]["model"];

/** On a redirect, fetch would hand the `x-api-key` header to whichever host it is sent to. */
const fetchInPlace: typeof fetch = (input, init) => fetch(input, { ...init, redirect: "manual" });

async function providerModel({ provider, name, url, key }: Endpoint): Promise<ProviderModel> {
  // Given no key at all, a provider package would look in the environment for one.
  const options = { baseURL: url, apiKey: key ?? "", fetch: fetchInPlace };
  switch (provider) {
    case "google":
      return (await import("@ai-sdk/google")).createGoogleGenerativeAI(options)(name);
    case "anthropic":
      return (await import("@ai-sdk/anthropic")).createAnthropic(options)(name);
    case "openai": {
      const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
      return createOpenAICompatible({ ...options, name: "openai", supportsStructuredOutputs: true })(name);
    }
  }
}

/** Always a model object: given a name, the AI SDK would send the prompt to its own gateway. */
export async function connect(endpoint: Endpoint): Promise<Exclude<LanguageModel, string>> {
  return wrapLanguageModel({
    model: await providerModel(endpoint),
    middleware: {
      specificationVersion: "v3",
      // The SDK announces warnings on standard output, which may be a JSON report or an MCP stream.
      wrapGenerate: async ({ doGenerate }) => ({ ...(await doGenerate()), warnings: [] }),
    },
  });
}
