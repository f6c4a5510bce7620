import type { Attributes, SpanKind } from "../../run/span.ts";
import { isRecord, nestsDeeperThan, shorten } from "../../run/values.ts";
import { MAX_NESTING } from "../limits.ts";

/** Data that is not what its format says. Whoever catches it knows the file or the request. */
export class Malformed extends Error {}

export type Fields = Record<string, unknown>;

const NOTHING: Fields = Object.freeze({});

export function shown(value: unknown): string {
  if (typeof value === "object" && value !== null) return Array.isArray(value) ? "a list" : "an object";
  return shorten(JSON.stringify(value) ?? "missing", 60);
}

export function objectAt(value: unknown, field: string): Fields {
  if (isRecord(value)) return value;
  if (value === undefined || value === null) return NOTHING;
  throw new Malformed(`${field} should be an object, but is ${shown(value)}`);
}

export function objectsAt(value: unknown, field: string): Fields[] {
  if (value === undefined || value === null) return [];
  if (Array.isArray(value) && value.every(isRecord)) return value;
  throw new Malformed(`${field} should be a list of objects`);
}

export const TOO_DEEP = `an attribute nests more than ${MAX_NESTING} levels deep`;

/** Attributes that a container writes as plain JSON. */
export function attributesAt(value: unknown, field: string): Attributes {
  if (nestsDeeperThan(value, MAX_NESTING + 1)) throw new Malformed(TOO_DEEP);
  return objectAt(value, field);
}

export function textOf(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

const HEX = /^(?:0x)?([\da-f]+)$/i;
const PLAIN_HEX = /^[\da-f]+$/;
const BASE64 = /^[\w+/-]+={0,2}$/;

/** Lower-case hex from hex of any case or padding, from base64 or from bytes. */
export function hexId(value: unknown, digits: 16 | 32): string | undefined {
  if (value instanceof Buffer) return value.length * 2 === digits ? value.toString("hex") : undefined;
  if (typeof value !== "string") return undefined;
  if (value.length === digits && PLAIN_HEX.test(value)) return value;
  const hex = HEX.exec(value)?.[1];
  if (hex) return hex.length <= digits ? hex.toLowerCase().padStart(digits, "0") : undefined;
  return BASE64.test(value) ? hexId(Buffer.from(value, "base64"), digits) : undefined;
}

export function idAt(value: unknown, digits: 16 | 32, field: string): string {
  const id = hexId(value, digits);
  if (id === undefined)
    throw new Malformed(`${field} should be ${digits} hex digits, but is ${shown(value)}`);
  return id;
}

export function parentIdAt(value: unknown, field: string): string | undefined {
  if (!value || (value instanceof Buffer && value.length === 0)) return undefined;
  const id = idAt(value, 16, field);
  return id === "0000000000000000" ? undefined : id;
}

/** Nanoseconds from a count of `unitNs`, written as a number or as text. */
export function timeAt(value: unknown, unitNs: 1 | 1000, field: string): bigint {
  if (typeof value === "string" && /^\d{1,20}$/.test(value)) {
    return unitNs === 1 ? BigInt(value) : BigInt(value) * BigInt(unitNs);
  }
  if (typeof value !== "number" || !(value >= 0 && value < 2 ** 64)) {
    throw new Malformed(`${field} should be a time, but is ${shown(value)}`);
  }
  return BigInt(Math.floor(value)) * BigInt(unitNs) + BigInt(Math.round((value % 1) * unitNs));
}

export const SPAN_KINDS: readonly SpanKind[] = ["internal", "server", "client", "producer", "consumer"];

/** From a name such as `client`, `SPAN_KIND_CLIENT` or `SpanKind.CLIENT`. */
export function kindNamed(name: unknown): SpanKind {
  const lower = textOf(name)?.toLowerCase() ?? "";
  return SPAN_KINDS.find((kind) => lower.endsWith(kind)) ?? "internal";
}

export function keyedAttributes(
  pairs: unknown,
  field: string,
  read: (value: unknown) => unknown,
): Attributes {
  const attributes: Attributes = {};
  for (const { key, value } of objectsAt(pairs, field)) {
    if (typeof key === "string" && key !== "__proto__") attributes[key] = read(value);
  }
  return attributes;
}
