import { MissingEvidence } from "../evidence.ts";
import type { History } from "../history.ts";
import type { PastCall } from "../past-call.ts";

interface Entry {
  call: PastCall;
  value: () => unknown;
}

/** A key under which a call is filed, and the value to give for it. */
export type Filed = [key: string, value: () => unknown];
type Filing = (call: PastCall) => Filed[];

/** Finds the newest successful call filed under a key. Each call is read once, so lookups stay flat. */
export class NewestIndex {
  readonly #history: History;
  readonly #filing: Filing;
  readonly #entries = new Map<string, Entry[]>();
  /** Calls that could not be filed for want of evidence; their value is the error. */
  readonly #unreadable: Entry[] = [];
  #filed = 0;

  constructor(history: History, filing: Filing) {
    this.#history = history;
    this.#filing = filing;
  }

  find(key: string): unknown {
    const found = newest(this.#entriesFor(key));
    this.#requireReadableAfter(found?.call.index ?? -1);
    // `ok` throws when the call's success is in doubt.
    return found?.call.ok ? found.value() : null;
  }

  /** One value for each call that is filed under the key, newest first. */
  findAll(key: string): unknown[] {
    const entries = this.#entriesFor(key);
    this.#requireReadableAfter(-1);
    return entries.flatMap(({ call, value }) => (call.ok ? [value()] : [])).reverse();
  }

  #entriesFor(key: string): Entry[] {
    const { successes } = this.#history;
    for (; this.#filed < successes.length; this.#filed++) this.#file(successes[this.#filed]!);
    return this.#entries.get(key) ?? [];
  }

  #requireReadableAfter(index: number): void {
    const unreadable = newest(this.#unreadable);
    if (unreadable && unreadable.call.index > index) throw unreadable.value() as Error;
  }

  #file(call: PastCall): void {
    try {
      for (const [key, value] of this.#filing(call)) {
        const entries = this.#entries.get(key);
        if (entries) insert(entries, { call, value });
        else this.#entries.set(key, [{ call, value }]);
      }
    } catch (error) {
      if (!(error instanceof MissingEvidence)) throw error;
      insert(this.#unreadable, { call, value: () => error });
    }
  }
}

/** Keeps entries in the order in which their calls began, and only a call's first. */
function insert(entries: Entry[], entry: Entry): void {
  const before = entries.findLastIndex(({ call }) => call.index <= entry.call.index);
  if (entries[before]?.call !== entry.call) entries.splice(before + 1, 0, entry);
}

function newest(entries: Entry[]): Entry | undefined {
  while (entries.at(-1)?.call.undone) entries.pop();
  return entries.at(-1);
}
