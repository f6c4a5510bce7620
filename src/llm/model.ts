import type { z } from "zod";
import { findEndpoint, type ModelChoice } from "./endpoint.ts";

export interface Question {
  /** Our own words. Text from a user, an agent or a tool belongs in `data`. */
  instructions: string;
  /** Sent as JSON, and marked as material that is not to be obeyed. */
  data: unknown;
  signal?: AbortSignal | undefined;
}

/** Something that a model may look up. Its input has been checked against the schema. */
export interface ModelTool {
  name: string;
  description: string;
  input: z.ZodObject;
  run(input: Record<string, unknown>, signal: AbortSignal): Promise<string>;
}

export interface Model {
  name: string;
  /** The API's address. It holds no secret. */
  url: string;
  /** An answer that fits the schema. Rejects with a `ModelError` once retries or time have run out. */
  askFor<T>(schema: z.ZodType<T>, question: Question): Promise<T>;
  /** Prose, after a bounded number of lookups. Rejects with a `ModelError`. */
  investigate(tools: readonly ModelTool[], question: Question): Promise<string>;
}

interface ModelSettings {
  model?: (ModelChoice & { timeout?: number | undefined; concurrency?: number | undefined }) | undefined;
}

interface OpenOptions {
  /**
   * With no model configured, use the provider whose usual key is in the environment. Off by default:
   * that key is often the agent's, and finding it is no consent to send a live run's data anywhere.
   */
  orProviderKey?: boolean;
}

/** Loads no SDK and sends nothing until the first question. Throws an `InputError` for bad settings. */
export function openModel(settings: ModelSettings, options: OpenOptions = {}): Model | undefined {
  const { timeout = 60, concurrency = 4, ...choice } = settings.model ?? {};
  const endpoint = findEndpoint(choice, options.orProviderKey ?? false);
  if (!endpoint) return undefined;

  // Questions queue before their clock starts, so a large suite does not time itself out.
  const waiting: (() => void)[] = [];
  let free = concurrency;
  const inTurn = async <T>(work: () => Promise<T>): Promise<T> => {
    if (free-- <= 0) await new Promise<void>((resolve) => waiting.push(resolve));
    try {
      return await work();
    } finally {
      free++;
      waiting.shift()?.();
    }
  };
  return {
    name: endpoint.name,
    url: endpoint.url,
    askFor: (schema, question) =>
      inTurn(async () => (await import("./ask.ts")).ask(endpoint, schema, question, timeout)),
    investigate: (tools, question) =>
      inTurn(async () => (await import("./investigate.ts")).investigate(endpoint, tools, question, timeout)),
  };
}
