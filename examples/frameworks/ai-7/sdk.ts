// For the type checks and tests outside this folder, where "ai" is version 6.
export * from "ai";
export { createOpenAICompatible } from "@ai-sdk/openai-compatible";
export { OpenTelemetry } from "@ai-sdk/otel";
