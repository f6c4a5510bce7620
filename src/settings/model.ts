import { z } from "zod";
import { nameSchema, quotable } from "../input/schemas.ts";

const modelSchema = z.strictObject({
  provider: z
    .enum(["google", "anthropic", "openai"])
    .optional()
    .describe('The wire format. "openai" is any compatible endpoint, such as Ollama or llama.cpp.'),
  name: nameSchema.optional().describe("The model's name at the provider."),
  base_url: nameSchema.optional().describe("The API's address, such as http://127.0.0.1:11434/v1."),
  key_env: z
    .string()
    // Capitals only, so that a key pasted here by mistake is refused and never echoed as a name.
    .regex(/^[A-Z_][A-Z0-9_]*$/, '"key_env" must name an environment variable, in capitals, not hold a key.')
    .optional()
    .describe("The name of the environment variable that holds the key."),
  timeout: quotable(z.number().positive().max(3600))
    .optional()
    .describe("Seconds for one answer, retries included. The default is 60."),
  concurrency: quotable(z.number().int().min(1))
    .optional()
    .describe("How many questions the model is asked at once. The default is 4."),
});

export const modelSettings = {
  model: modelSchema.optional().describe("The language model for the judge and the guard."),
};
