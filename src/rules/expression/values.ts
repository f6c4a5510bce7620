// Values on their way into and out of cel-js.
import { isPlainObject, isRecord, shorten } from "../../run/values.ts";
import { chargeDeeply, withinBudget } from "./budget.ts";

function hasConstructorKey(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (Array.isArray(value)) return value.some(hasConstructorKey);
  for (const key in value) {
    if (key === "constructor" || hasConstructorKey((value as Record<string, unknown>)[key])) return true;
  }
  return false;
}

function toMaps(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(toMaps);
  return isRecord(value) ? new Map(Object.entries(value).map(([key, inner]) => [key, toMaps(inner)])) : value;
}

/** cel-js tells types by `.constructor`, so JSON with a key of that name has to become Maps. */
export function toCel(json: unknown): unknown {
  return hasConstructorKey(json) ? toMaps(json) : json;
}

export function isMapping(value: unknown): value is Map<string, unknown> | Record<string, unknown> {
  return value instanceof Map || isPlainObject(value);
}

/** Converts the outermost level, and leaves the items to `inner`. */
function converted(value: unknown, inner: (item: unknown) => unknown): unknown {
  if (typeof value === "bigint") return Number(value);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => inner(item));
  if (value instanceof Date) return value.toISOString();
  if (!isMapping(value)) return "tool" in value ? value.tool : (value as { toString(): string }).toString();
  const entries = value instanceof Map ? [...value] : Object.entries(value);
  return Object.fromEntries(entries.map(([key, item]) => [key, inner(item)]));
}

/** Plain JSON again from what `toCel` gave. */
export function fromCel(value: unknown): unknown {
  return converted(value, fromCel);
}

/** Plain JSON from what an expression gave, which may be of any size. */
export function computedJson(value: unknown): unknown {
  withinBudget(() => chargeDeeply(value));
  return fromCel(value);
}

export function fieldOf(value: unknown, name: string): unknown {
  if (value instanceof Map) return value.get(name);
  return isRecord(value) && Object.hasOwn(value, name) ? value[name] : undefined;
}

export function childrenOf(value: unknown): Iterable<unknown> {
  if (value instanceof Map) return value.values();
  return typeof value === "object" && value !== null ? Object.values(value) : [];
}

export function isNumber(value: unknown): value is number | bigint {
  return typeof value === "number" || typeof value === "bigint";
}

const SHOWN = 200;

/** A value as it is quoted in a finding. Only its beginning is read. */
export function show(value: unknown): string {
  let room = SHOWN;
  const beginning = (item: unknown): unknown => {
    if (room-- < 0) return undefined;
    return converted(
      typeof item === "string" || Array.isArray(item) ? item.slice(0, SHOWN) : item,
      beginning,
    );
  };
  return shorten(JSON.stringify(beginning(value)) ?? "nothing", SHOWN);
}
