import { isRecord } from "../../run/values.ts";

/** One message of a prompt. Only the user's have text here, and instructions are left out. */
export type Turn = { user: string } | "other";

/** The text of a message's content, which every framework gives as a string or as a list of parts. */
export function textIn(content: unknown): string {
  if (!Array.isArray(content)) return typeof content === "string" ? content : "";
  return content
    .flatMap((part) => (isRecord(part) && /^(?:input_)?text$/.test(String(part.type)) ? [part.text] : []))
    .join("\n");
}

export function turnsOf(role: unknown, content: unknown): Turn[] {
  if (role === "system" || role === "developer") return [];
  return [role === "user" || role === "human" ? { user: textIn(content) } : "other"];
}

/**
 * Picks the messages that a run has not heard yet. A prompt may hold the whole conversation, a window
 * on it or the newest message alone, and a retry sends it again.
 */
export class UserMessages {
  readonly #heard = new Set<string>();
  #previous: string[] = [];
  #previousHadHistory = false;
  /** Whoever had the run before has passed on the history that comes with the first prompt. */
  #historyIsHeard: boolean;

  constructor(resumed: boolean) {
    this.#historyIsHeard = resumed;
  }

  newIn(prompt: readonly Turn[]): string[] {
    const textsOf = (turns: readonly Turn[]): string[] =>
      turns.flatMap((turn) => (turn === "other" ? [] : turn.user));
    const texts = textsOf(prompt);
    const answered = textsOf(prompt.slice(0, prompt.lastIndexOf("other") + 1)).length;
    const fresh = texts.filter((text, index) =>
      index < answered ? !this.#historyIsHeard && !this.#heard.has(text) : text !== this.#previous[index],
    );
    for (const text of texts) this.#heard.add(text);
    this.#previous = texts;
    this.#previousHadHistory = answered > 0 && answered < texts.length;
    this.#historyIsHeard = false;
    return fresh.filter((text) => text !== "");
  }

  /** The turn is over, so the same words again are a new message, unless the same history comes with them. */
  endTurn(): void {
    if (!this.#previousHadHistory) this.#previous = [];
  }
}
