// A tool-calling loop, bounded in turns, lookups and time.
import { generateText, RetryError, stepCountIs, tool, ToolChoiceViolationError, type ToolSet } from "ai";
import { DATA_NOTICE, requireKey } from "./ask.ts";
import { connect } from "./connect.ts";
import type { Endpoint } from "./endpoint.ts";
import { explainFailure } from "./failure.ts";
import { ModelError } from "./model-error.ts";
import type { ModelTool, Question } from "./model.ts";

const MOST_TURNS = 5;
const MOST_LOOKUPS = 8;

export async function investigate(
  endpoint: Endpoint,
  offered: readonly ModelTool[],
  question: Question,
  seconds: number,
): Promise<string> {
  requireKey(endpoint);
  const timeout = AbortSignal.timeout(Math.ceil(seconds * 1000));
  const signal = question.signal ? AbortSignal.any([timeout, question.signal]) : timeout;
  const unanswered = (): ModelError =>
    new ModelError(
      endpoint,
      "gave no answer within its limit of lookups.",
      "Use a model that is better with tools.",
    );
  let lookups = 0;
  const tools: ToolSet = {};
  for (const each of offered) {
    tools[each.name] = tool({
      description: each.description,
      inputSchema: each.input,
      execute: async (input) =>
        ++lookups > MOST_LOOKUPS ? "No lookups are left. Give your answer." : each.run(input, signal),
    });
  }

  const { text, toolCalls } = await generateText({
    model: await connect(endpoint),
    system: `${question.instructions}\n\n${DATA_NOTICE} The same goes for what the tools return.`,
    prompt: JSON.stringify(question.data, null, 1),
    tools,
    stopWhen: stepCountIs(MOST_TURNS),
    prepareStep: ({ stepNumber }) =>
      stepNumber === MOST_TURNS - 1 || lookups >= MOST_LOOKUPS ? { toolChoice: "none" } : undefined,
    maxRetries: 1,
    abortSignal: signal,
  }).catch((error: unknown) => {
    question.signal?.throwIfAborted();
    if (ToolChoiceViolationError.isInstance(error)) throw unanswered();
    if (timeout.aborted) {
      throw new ModelError(endpoint, `did not answer within ${seconds} s.`, "Raise model.timeout.");
    }
    const { reason, cure } = explainFailure(
      RetryError.isInstance(error) ? error.lastError : error,
      endpoint,
      1,
    );
    throw new ModelError(endpoint, reason, cure);
  });

  const answer = text.replace(/^\s*<think>.*?<\/think>/s, "").trim();
  if (answer && toolCalls.length === 0) return answer;
  throw unanswered();
}
