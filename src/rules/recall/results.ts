import { canonicalJson } from "../../run/values.ts";
import { childrenOf, fieldOf, fromCel } from "../expression/values.ts";
import type { History } from "../history.ts";
import type { PastCall } from "../past-call.ts";
import { type Filing, NewestIndex } from "./newest-index.ts";

function keyOf(value: unknown): string {
  return canonicalJson(fromCel(value));
}

/** `result_of`: the result of the newest successful call of a tool that had at least these arguments. */
export function resultOf(history: History, tool: string, wanted: unknown): unknown {
  history.requireAllCalls([tool]);
  const names = Object.keys(fromCel(wanted) as object).sort();
  function* filing(call: PastCall): ReturnType<Filing> {
    if (call.tool !== tool) return;
    const values = names.map((name) => fieldOf(call.args, name));
    if (!values.includes(undefined)) yield [keyOf(values), () => call.result];
  }
  const index = history.memo(JSON.stringify([tool, names]), () => new NewestIndex(history, filing));
  return index.find(keyOf(names.map((name) => fieldOf(wanted, name))));
}

/** Of each result, the outermost, then first, object with a given value in this field. */
function indexByField(history: History, field: string): NewestIndex {
  history.requireAllCalls();
  function* filing(call: PastCall): ReturnType<Filing> {
    const queue = [call.result];
    for (const holder of queue) {
      const held = fieldOf(holder, field);
      if (held !== undefined) yield [keyOf(held), () => holder];
      for (const child of childrenOf(holder))
        if (typeof child === "object" && child !== null) queue.push(child);
    }
  }
  return history.memo(`field ${field}`, () => new NewestIndex(history, filing));
}

/** `latest`: the object with this field and value in the newest result that has one. */
export function latest(history: History, field: string, value: unknown): unknown {
  return indexByField(history, field).find(keyOf(value));
}

/** `versions`: that object from every result that has one, newest first. */
export function versions(history: History, field: string, value: unknown): unknown[] {
  return indexByField(history, field).findAll(keyOf(value));
}
