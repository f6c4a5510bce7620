// Values on their way into and out of cel-js.
import { isRecord, shorten } from "../../run/values.ts";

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
  return value instanceof Map || (isRecord(value) && Object.getPrototypeOf(value) === Object.prototype);
}

/** Plain JSON from what an expression gave. */
export function fromCel(value: unknown): unknown {
  if (typeof value === "bigint") return Number(value);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(fromCel);
  if (value instanceof Date) return value.toISOString();
  if (!isMapping(value)) return "tool" in value ? value.tool : (value as { toString(): string }).toString();
  const entries = value instanceof Map ? [...value] : Object.entries(value);
  return Object.fromEntries(entries.map(([key, inner]) => [key, fromCel(inner)]));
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

/** A value as it is quoted in a finding. */
export function show(value: unknown): string {
  return shorten(JSON.stringify(fromCel(value)) ?? "nothing", 200);
}
