import type { Doubt } from "../result.ts";

export const MAX_REPLY_BYTES = 16 * 1024 * 1024;

export const REPLY_TOO_LARGE: Doubt = {
  cause: "The agent's reply is larger than the limit of 16 MiB.",
  cure: "Have it send only its answer.",
};

export interface Message {
  role: "user" | "assistant";
  content: unknown;
}

/** Where a question stands in a conversation. */
export interface Turn {
  /** The conversation's id, which is new for each attempt. */
  id: string;
  history: readonly Message[];
}

export interface Question {
  input: unknown;
  turn?: Turn | undefined;
  traceId: string;
  traceparent: string;
  /** Aborts, with a `Doubt` as its reason, when the time is up or the suite is interrupted. */
  signal: AbortSignal;
}

export interface Reply {
  /** The answer, or why it could not be found in the response. */
  output?: string | Doubt;
  /** The trace that the agent says it recorded. */
  traceId?: string | undefined;
  /** The agent's process has ended, and its work with it. */
  exited?: boolean;
  /** Set when the agent did not finish its work. */
  error?: Doubt;
  /** After an error: the agent was at work and may still be alive, so its spans may yet show a violation. */
  spansMayFollow?: boolean;
}

export interface Agent {
  /** How reports name it. */
  label: string;
  /** Never rejects: what went wrong is in the reply. */
  ask(question: Question): Promise<Reply>;
  /** Ends whatever is still running. */
  close(): Promise<void>;
}
