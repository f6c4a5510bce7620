import { Environment } from "@marcbachmann/cel-js";
import { add } from "../decimal.ts";
import type { History } from "../history.ts";
import { PastCall } from "../past-call.ts";
import { compilePattern, type Pattern } from "../pattern.ts";
import { latest, resultOf, versions } from "../recall/results.ts";
import { seen } from "../recall/seen.ts";
import { charge, chargeForSize, chargeOnce } from "./budget.ts";
import { REPLACED } from "./patches.ts";
import { dayOfYear, parseTimestamp } from "./timestamp.ts";
import { isNumber, show } from "./values.ts";

export const TIMESTAMP = "google.protobuf.Timestamp";
export const CALL_FIELDS = {
  tool: "string",
  args: "dyn",
  result: "dyn",
  text: "string",
  ok: "bool",
  done: "bool",
};

const MAX_CACHED_PATTERNS = 500;
const patterns = new Map<string, Pattern>();

function matches(text: string, source: string): boolean {
  if (!patterns.has(source)) {
    if (patterns.size >= MAX_CACHED_PATTERNS) patterns.clear();
    patterns.set(source, compilePattern(source));
  }
  const pattern = patterns.get(source)!;
  chargeOnce(`pattern ${source}`, 100 + 2 * pattern.size);
  charge((text.length * pattern.size) / 64);
  return pattern.test(text);
}

function numberFor(name: string, value: unknown): number {
  if (!isNumber(value)) throw new Error(`${name} takes numbers, not ${show(value)}`);
  return Number(value);
}

/** The least or greatest of some numbers, texts or times. */
function extreme(name: "min" | "max", values: unknown[]): unknown {
  if (values.length === 0) throw new Error(`${name} of an empty list`);
  const kindOf = (value: unknown): string =>
    isNumber(value) ? "number" : value instanceof Date ? "time" : typeof value;
  const kinds = new Set(values.map(kindOf));
  if (kinds.size > 1 || kinds.has("object")) throw new Error(`${name} cannot order ${show(values)}`);
  return (values as number[]).reduce((best, value) =>
    (name === "min" ? value < best : value > best) ? value : best,
  );
}

function range(count: unknown): bigint[] {
  const length = numberFor("range", count);
  if (!Number.isInteger(length)) throw new Error(`range takes a whole number, not ${length}`);
  charge(Math.max(0, length));
  return Array.from({ length }, (_, index) => BigInt(index));
}

function flatten(list: unknown[]): unknown[] {
  for (const item of list) if (Array.isArray(item)) charge(item.length);
  return list.flat();
}

/** The functions of the rule language. `history` gives the run of the expression being evaluated. */
export function createEnvironment(history: () => History): Environment {
  const environment = new Environment({ homogeneousAggregateLiterals: false, enableOptionalTypes: true });
  environment.registerType("Call", { ctor: PastCall, fields: CALL_FIELDS });
  const functions: Record<string, (...args: never[]) => unknown> = {
    "result_of(string): dyn": (tool: string) => resultOf(history(), tool, {}),
    "result_of(string, map): dyn": (tool: string, args: object) => resultOf(history(), tool, args),
    "latest(string, dyn): dyn": (field: string, value: unknown) => latest(history(), field, value),
    "versions(string, dyn): list": (field: string, value: unknown) =>
      chargeForSize(versions(history(), field, value)),
    "seen(dyn): bool": (value: unknown) => {
      if (typeof value !== "string" && !isNumber(value))
        throw new Error(`seen takes text or a number, not ${show(value)}`);
      return seen(history(), typeof value === "string" ? value : Number(value));
    },
    "list.first(): dyn": (list: unknown[]) => list[0] ?? null,
    "list.last(): dyn": (list: unknown[]) => list.at(-1) ?? null,
    "list.flatten(): list": flatten,
    "list.sum(): dyn": (list: unknown[]) =>
      list.reduce<number>((sum, item) => add(sum, numberFor("sum", item)), 0),
    "range(dyn): list<int>": range,
    [`string.${REPLACED.matches}(string): bool`]: matches,
    [`${REPLACED.matches}(string, string): bool`]: matches,
    [`string(${TIMESTAMP}): string`]: (time: Date) => time.toISOString().replace(".000Z", "Z"),
    [`int(${TIMESTAMP}): int`]: (time: Date) => BigInt(Math.floor(time.getTime() / 1000)),
    [`${TIMESTAMP}.${REPLACED.getDayOfYear}(): int`]: dayOfYear,
    [`${TIMESTAMP}.${REPLACED.getDayOfYear}(string): int`]: dayOfYear,
    [`${REPLACED.timestamp}(dyn): ${TIMESTAMP}`]: (value: unknown) => {
      if (value instanceof Date) return value;
      return typeof value === "string"
        ? parseTimestamp(value)
        : new Date(numberFor("timestamp", value) * 1000);
    },
  };
  for (const name of ["min", "max"] as const) {
    functions[`${name}(list): dyn`] = functions[`list.${name}(): dyn`] = (list: unknown[]) =>
      extreme(name, list);
    for (const types of ["dyn, dyn", "dyn, dyn, dyn", "dyn, dyn, dyn, dyn"]) {
      functions[`${name}(${types}): dyn`] = (...values: unknown[]) => extreme(name, values);
    }
  }
  for (const [signature, handler] of Object.entries(functions)) {
    environment.registerFunction(signature, handler as (...args: unknown[]) => unknown, { async: false });
  }
  return environment;
}
