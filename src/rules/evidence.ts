import type { Gap } from "../run/run.ts";

type Lack = Pick<Gap, "cause" | "cure">;

/** Thrown by a rule that cannot tell. It becomes an inconclusive finding. */
export class MissingEvidence extends Error {
  readonly cure: string;

  constructor({ cause, cure }: Lack) {
    super(cause);
    this.cure = cure;
  }
}

export const LACKS = {
  messages: {
    cause: "No user message was recorded before this call.",
    cure: "Record the user's messages in the trace, or send them to the guard as user_message events.",
  },
  time: {
    cause: "The run does not say when this happened.",
    cure: 'Use a recording with times. For `now`, the rule file can set "now:".',
  },
  tokens: {
    cause: "Token counts are missing for at least one model call, or no model call was recorded.",
    cure: "Set gen_ai.usage.input_tokens and gen_ai.usage.output_tokens on each model span, or send model_call events to the guard.",
  },
  modelCalls: {
    cause: "The run does not record its single model calls.",
    cure: "Instrument the model client, or send model_call events to the guard.",
  },
  cost: {
    cause: "The cost of at least one model call is not known.",
    cure: 'Give the model\'s price under "prices" in the settings, or record the cost with each model call.',
  },
  spans: {
    cause: "This rule looks at spans, and the run has none.",
    cure: "Apply it to a trace. Transcripts and guarded runs have no spans.",
  },
  arguments: (tool: string): Lack => ({
    cause: `The arguments of ${tool} were not recorded.`,
    cure: "Switch on content capture in the instrumentation, or set gen_ai.tool.call.arguments on the tool's span. To the guard, send args, even if it is {}.",
  }),
  result: (tool: string): Lack => ({
    cause: `The result of ${tool} was not recorded.`,
    cure: "Switch on content capture in the instrumentation, or set gen_ai.tool.call.result on the tool's span.",
  }),
  outcome: (tool: string): Lack => ({
    cause: `A call to ${tool} has no recorded outcome.`,
    cure: "Record each call's result before the run ends.",
  }),
} as const;
