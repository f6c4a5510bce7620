// A caller's state mostly grows by appending, so the journal keeps only what changed.
import { isDeepStrictEqual } from "node:util";
import { copyOf, isRecord } from "../run/values.ts";

export type Delta =
  | { set: unknown }
  | { keep: number; append: unknown[] }
  | { change: [key: string, delta: Delta][]; drop: string[] };

/** A state, as a change to the one that was saved before it. */
export interface Saved {
  delta: Delta;
  before: Saved | undefined;
}

/** `undefined` when the two are equal. */
export function deltaBetween(before: unknown, after: unknown): Delta | undefined {
  if (Array.isArray(before) && Array.isArray(after)) {
    let keep = 0;
    while (keep < before.length && keep < after.length && isDeepStrictEqual(before[keep], after[keep]))
      keep++;
    return keep === before.length && keep === after.length ? undefined : { keep, append: after.slice(keep) };
  }
  if (!isRecord(before) || !isRecord(after)) return before === after ? undefined : { set: after };
  const change = Object.entries(after).flatMap(([key, value]): [string, Delta][] => {
    const delta = Object.hasOwn(before, key) ? deltaBetween(before[key], value) : { set: value };
    return delta ? [[key, delta]] : [];
  });
  const drop = Object.keys(before).filter((key) => !Object.hasOwn(after, key));
  return change.length + drop.length > 0 ? { change, drop } : undefined;
}

/** The state itself, sharing nothing with its deltas. `null` when none has been saved. */
export function stateFrom(saved: Saved | undefined): unknown {
  const deltas: Delta[] = [];
  for (let link = saved; link; link = "set" in link.delta ? undefined : link.before) deltas.push(link.delta);
  return deltas.reduceRight<unknown>(applyInPlace, null);
}

function applyInPlace(value: unknown, delta: Delta): unknown {
  if ("set" in delta) return copyOf(delta.set);
  if ("keep" in delta) {
    const list = value as unknown[];
    list.length = delta.keep;
    for (const item of delta.append) list.push(copyOf(item));
    return list;
  }
  const record = value as Record<string, unknown>;
  for (const key of delta.drop) delete record[key];
  for (const [key, inner] of delta.change) {
    // Unless it is a key already, assigning to __proto__ would set the prototype.
    if (key === "__proto__")
      Object.defineProperty(record, key, { enumerable: true, writable: true, configurable: true });
    record[key] = applyInPlace(record[key], inner);
  }
  return record;
}
