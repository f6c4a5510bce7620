import { addTo } from "../../run/lists.ts";
import { LACKS, MissingEvidence } from "../evidence.ts";
import type { History } from "../history.ts";
import type { PastCall } from "../past-call.ts";
import { holdsToken, numbersOf, wordsOf } from "./tokens.ts";

/** A user message, or the keys and values of a result, one to a line. */
interface Passage {
  text: string;
  call?: PastCall;
}

/** Up to here, searching every passage is quicker than building an index of their words. */
const SEARCHED_DIRECTLY = 48;

function plainText(value: unknown): string {
  if (typeof value !== "object" || value === null)
    return typeof value === "boolean" || value === null ? "" : `${value as string}`;
  if (Array.isArray(value)) return value.map(plainText).join("\n");
  const entries = value instanceof Map ? [...(value as Map<string, unknown>)] : Object.entries(value);
  return entries.map(([key, inner]) => `${key}\n${plainText(inner)}`).join("\n");
}

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.e+-]*/gi;

/** Parsing would round an id of 16 digits or more into one that the result never held. */
function exactResult({ result, outcome }: PastCall): unknown {
  const written = outcome?.result;
  if (typeof written !== "string" || typeof result === "string" || !/(?<![\d.])\d{16}/.test(written))
    return result;
  return JSON.parse(
    written.replace(STRING_OR_NUMBER, (part) => (/^-?\d{16,}$/.test(part) ? `"${part}"` : part)),
  );
}

/** Files each passage under the words, or the numbers, that it holds. */
class Concordance<Key> {
  readonly #passages = new Map<Key, Passage[]>();
  readonly #keysOf: (text: string) => Key[];
  #filed = 0;

  constructor(keysOf: (text: string) => Key[]) {
    this.#keysOf = keysOf;
  }

  holding(key: Key, all: readonly Passage[]): readonly Passage[] {
    for (; this.#filed < all.length; this.#filed++) {
      const passage = all[this.#filed]!;
      for (const held of new Set(this.#keysOf(passage.text))) addTo(this.#passages, held, passage);
    }
    return this.#passages.get(key) ?? [];
  }
}

class Sightings {
  readonly #history: History;
  readonly #passages: Passage[] = [];
  readonly #unreadable: { call: PastCall; error: MissingEvidence }[] = [];
  readonly #words = new Concordance(wordsOf);
  readonly #numbers = new Concordance(numbersOf);
  #messagesRead = 0;
  #resultsRead = 0;

  constructor(history: History) {
    this.#history = history;
  }

  has(value: string | number): boolean {
    this.#catchUp();
    const stands = ({ text, call }: Passage): boolean =>
      !call?.undone && (typeof value === "number" || holdsToken(text, value));
    if (this.#candidates(value).some(stands)) return true;

    // Only a "no" needs all the evidence.
    this.#history.requireAllCalls();
    const unreadable = this.#unreadable.find(({ call }) => !call.undone);
    if (unreadable) throw unreadable.error;
    if (this.#messagesRead === 0) throw new MissingEvidence(LACKS.messages);
    return false;
  }

  #candidates(value: string | number): readonly Passage[] {
    const all = this.#passages;
    if (typeof value === "number") return this.#numbers.holding(value, all);
    if (all.length <= SEARCHED_DIRECTLY) return all;
    const lists = wordsOf(value).map((word) => this.#words.holding(word, all));
    return lists.reduce((fewest, list) => (list.length < fewest.length ? list : fewest), all);
  }

  #catchUp(): void {
    const { userMessages, successes } = this.#history;
    while (this.#messagesRead < userMessages.length)
      this.#passages.push({ text: userMessages[this.#messagesRead++]! });
    for (; this.#resultsRead < successes.length; this.#resultsRead++) {
      const call = successes[this.#resultsRead]!;
      try {
        if (call.ok) this.#passages.push({ text: plainText(exactResult(call)), call });
      } catch (error) {
        if (!(error instanceof MissingEvidence)) throw error;
        this.#unreadable.push({ call, error });
      }
    }
  }
}

/** `seen`: whether the value stood, as a whole token, in an earlier user message or successful result. */
export function seen(history: History, value: string | number): boolean {
  if (value === "") return false;
  // Most values are the user's own, and finding one there spares parsing every result.
  const { userMessages } = history;
  const fewMessages = userMessages.length <= SEARCHED_DIRECTLY;
  if (typeof value === "string" && fewMessages && userMessages.some((text) => holdsToken(text, value)))
    return true;
  return history.memo(Sightings, () => new Sightings(history)).has(value);
}
