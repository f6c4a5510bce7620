import { canonicalJson } from "../../run/values.ts";
import { chargeOnce } from "../expression/budget.ts";
import { childrenOf, computedJson, fieldOf, fromCel } from "../expression/values.ts";
import type { History } from "../history.ts";
import type { PastCall } from "../past-call.ts";
import { type Filed, NewestIndex } from "./newest-index.ts";

const INDEX_STEPS = 10_000;

function keyOf(value: unknown): string {
  return canonicalJson(fromCel(value));
}

function keyToFind(value: unknown): string {
  return canonicalJson(computedJson(value));
}

/** Each index reads the whole run, and an expression can ask for as many as it has loop turns. */
function indexFor(history: History, key: string, filing: (call: PastCall) => Filed[]): NewestIndex {
  chargeOnce(key, INDEX_STEPS);
  return history.memo(key, () => new NewestIndex(history, filing));
}

function fileByArguments(call: PastCall, tool: string, names: readonly string[]): Filed[] {
  if (call.tool !== tool) return [];
  const values = names.map((name) => fieldOf(call.args, name));
  return values.includes(undefined) ? [] : [[keyOf(values), () => call.result]];
}

/** `result_of`: the result of the newest successful call of a tool that had at least these arguments. */
export function resultOf(history: History, tool: string, wanted: object): unknown {
  history.requireAllCalls([tool]);
  const names = [
    ...(wanted instanceof Map ? (wanted as Map<string, unknown>).keys() : Object.keys(wanted)),
  ].sort();
  return indexFor(history, JSON.stringify([tool, names]), (call) => fileByArguments(call, tool, names)).find(
    keyToFind(names.map((name) => fieldOf(wanted, name))),
  );
}

/** Breadth first, so that the outermost object with a value is filed before any other. */
function fileByField(call: PastCall, field: string): Filed[] {
  const filed: Filed[] = [];
  const queue = call.mayHaveKey(field) ? [call.result] : [];
  for (const holder of queue) {
    const held = fieldOf(holder, field);
    if (held !== undefined) filed.push([keyOf(held), () => holder]);
    for (const child of childrenOf(holder))
      if (typeof child === "object" && child !== null) queue.push(child);
  }
  return filed;
}

function indexByField(history: History, field: string): NewestIndex {
  history.requireAllCalls();
  return indexFor(history, `field ${field}`, (call) => fileByField(call, field));
}

/** `latest`: the object with this field and value in the newest result that has one. */
export function latest(history: History, field: string, value: unknown): unknown {
  return indexByField(history, field).find(keyToFind(value));
}

/** `versions`: that object from every result that has one, newest first. */
export function versions(history: History, field: string, value: unknown): unknown[] {
  return indexByField(history, field).findAll(keyToFind(value));
}
