import type { Step } from "../run/run.ts";
import type { Span } from "../run/span.ts";
import { textOf } from "./containers/fields.ts";
import type { Message } from "./content/messages.ts";
import type { Inference } from "./model-calls.ts";
import { isChat, type Known } from "./read-spans.ts";
import { byBeginning, type Call, isInference } from "./timeline.ts";

/** What an outermost agent was asked, or what it answered. */
interface Turn {
  known: Known;
  messages: Message[];
  taken: boolean;
}

interface Turns {
  /** Latest first. */
  waiting: Turn[];
  over: Map<Known | undefined, Turn>;
}

/** How text-only agent loops hand a tool's result back to the model. */
const OBSERVATION =
  /^\s*(?:Observation:|Call id:|Tool (?:result|output|response)\b|<(?:tool|function)_(?:results?|response)|<system-reminder)/i;

/** Tells the user's messages and the agent's replies from the prompts and drafts around them. */
export class Conversation {
  readonly #steps: Step[];
  readonly #questions: Turns;
  readonly #answers: Turns;
  /** How often each text has been met, since every prompt repeats the history. */
  readonly #met = new Map<string, number>();
  #toolRan = false;

  constructor(known: readonly Known[], steps: Step[]) {
    this.#steps = steps;
    this.#questions = turnsIn(known, "input", "user");
    this.#answers = turnsIn(known, "output", "assistant");
  }

  /** Adds what was said before this call began. */
  before(call: Call): void {
    const { known } = call;
    const { waiting, over } = this.#answers;
    for (let turn; (turn = waiting.at(-1)) && turn !== over.get(known) && endedBefore(turn.known, known);) {
      this.#ask(this.#questions.over.get(turn.known));
      this.#reply(waiting.pop()!.messages);
    }
    if (known.tool) return;
    const question = this.#questions.over.get(known);
    if (isInference(call)) this.#prompt(call.input(), question);
    else this.#ask(question);
    this.#toolRan = !isInference(call);
  }

  /** Adds what a model said, where no agent's span tells what was really answered. */
  after({ known, output }: Inference): void {
    if (!known.tool && !this.#answers.over.has(known)) this.#reply(output);
  }

  finish(): void {
    for (const turn of this.#questions.waiting.reverse()) this.#ask(turn);
    for (const { messages } of this.#answers.waiting.reverse()) this.#reply(messages);
  }

  #prompt(prompt: Message[], question: Turn | undefined): void {
    const fresh = prompt.findLastIndex((message) => message.role === "assistant") + 1;
    if (question && !question.taken) {
      // The agent's input is the user's own words. Its first prompt may dress them up, but has the earlier turns.
      this.#hear(prompt.slice(0, fresh), () => true);
      const [heard, asked] = [this.#steps.length, question.messages.at(-1)!];
      this.#ask(question);
      this.#hear(prompt, (index) => this.#steps.length === heard && prompt[index]!.text === asked.text);
      return;
    }
    // After a tool has run, a prompt with no result of its own carries the result as the user's text.
    const dressed =
      this.#toolRan && !prompt.some((message, index) => index >= fresh && message.results.length > 0);
    // Inside an agent, only a message that answers the assistant is the user's; the rest are its own prompts.
    this.#hear(
      prompt,
      (index) => !(dressed && index >= fresh) && (!question || prompt[index - 1]?.role === "assistant"),
    );
  }

  #ask(question: Turn | undefined): void {
    if (!question || question.taken) return;
    question.taken = true;
    this.#hear(question.messages, () => true);
  }

  #hear(messages: Message[], isUsers: (index: number) => boolean): void {
    const times = new Map<string, number>();
    for (const [index, { role, text, results }] of messages.entries()) {
      if (role !== "user" || !text || results.length > 0 || (index > 0 && OBSERVATION.test(text))) continue;
      const time = (times.get(text) ?? 0) + 1;
      times.set(text, time);
      if (time <= (this.#met.get(text) ?? 0)) continue;
      this.#met.set(text, time);
      if (isUsers(index)) this.#steps.push({ type: "user_message", text });
    }
  }

  #reply(messages: Message[]): void {
    const text = messages.findLast((message) => message.role === "assistant" && message.text)?.text;
    const last = this.#steps.at(-1);
    if (text && !(last?.type === "reply" && last.text === text)) this.#steps.push({ type: "reply", text });
  }
}

function endedBefore(turn: Known, call: Known): boolean {
  return byBeginning(turn, call) < 0 && turn.span.endNs < call.span.startNs + 1_000_000n;
}

function turnsIn(known: readonly Known[], side: "input" | "output", role: Message["role"]): Turns {
  const turns: Turns = { waiting: [], over: new Map() };
  for (const entry of known) {
    let turn = turns.over.get(entry.above);
    // A step in the middle of a workflow takes and gives the workflow's own data.
    if (
      !turn &&
      !entry.tool &&
      isChat(entry) &&
      (entry.reading.role === "agent" || (entry.reading.role === "chain" && !entry.above))
    ) {
      const messages = entry.reading[side]?.() ?? [];
      if (messages.some((message) => message.role === role && message.text)) {
        turns.waiting.push((turn = { known: entry, messages, taken: false }));
      }
    }
    if (turn) turns.over.set(entry, turn);
  }
  turns.waiting.sort((a, b) => byBeginning(b.known, a.known));
  return turns;
}

const CONVERSATION_KEYS = [
  "session.id",
  "gen_ai.conversation.id",
  "gcp.vertex.agent.session_id",
  "langsmith.metadata.session_id",
  "langsmith.metadata.thread_id",
  "traceloop.association.properties.thread_id",
  "traceloop.association.properties.session_id",
  "ai.telemetry.metadata.sessionId",
  "ai.telemetry.metadata.threadId",
  "ai.telemetry.metadata.conversationId",
];

export function conversationIdOf(spans: readonly Span[]): string | undefined {
  for (const key of CONVERSATION_KEYS) {
    for (const { attributes } of spans) {
      // MLflow keeps the quotes of JSON text.
      const id = textOf(attributes[key])?.replace(/^"(.*)"$/, "$1");
      if (id) return id;
    }
  }
  return undefined;
}
