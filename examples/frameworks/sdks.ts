// For the tests in test/external, which cannot reach this folder's packages by name.
export { createOpenAICompatible } from "@ai-sdk/openai-compatible";
export { LangChainInstrumentation } from "@arizeai/openinference-instrumentation-langchain";
export { OpenAIAgentsInstrumentation } from "@arizeai/openinference-instrumentation-openai-agents";
export * as callbackManager from "@langchain/core/callbacks/manager";
export { awaitAllCallbacks } from "@langchain/core/callbacks/promises";
export * as langGraph from "@langchain/langgraph";
export { ToolNode } from "@langchain/langgraph/prebuilt";
export { ChatOpenAI } from "@langchain/openai";
export * as agents from "@openai/agents";
export * as ai6 from "ai";
export * as langChain from "langchain";
export { OpenAI } from "openai";
export { z } from "zod";
export * as ai7 from "./ai-7/sdk.ts";
