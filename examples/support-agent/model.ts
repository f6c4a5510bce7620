import type { ModelMessage } from "ai";
import type { z } from "zod";

export interface Tool {
  description: string;
  inputSchema: z.ZodType;
  run(args: unknown): unknown;
}

export interface ToolCall {
  toolCallId: string;
  toolName: string;
  input: unknown;
}

export interface Prompt {
  system: string;
  messages: ModelMessage[];
  tools: Record<string, Tool>;
}

export interface Turn {
  text: string;
  toolCalls: ToolCall[];
  /** The turn as it goes back into the conversation. */
  messages: ModelMessage[];
  usage: { inputTokens: number | undefined; outputTokens: number | undefined };
}

export interface Model {
  provider: string;
  name: string;
  chat(prompt: Prompt): Promise<Turn>;
}
