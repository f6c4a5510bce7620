import { isRecord, nestsDeeperThan, parseResult } from "../../run/values.ts";
import { MAX_NESTING } from "../limits.ts";
import { openBrackets, parseLiteral } from "./literal.ts";

const REDACTED = /^\s*"?(?:[<[]|__)(?:redacted|not serializable|not specified)[^\n]{0,60}(?:[>\]]|__)"?\s*$/i;
const SCRUBBED = "[Scrubbed due to ";
const CUT_MARK = /(?:\.\.\.|…)\s*[[(<]?truncated[^\n]{0,60}$|[[(<]truncated[^\n]{0,60}[\])>]\s*$/i;
const DATA_START = /^\s*(?:\[\s*){0,8}(?:\{\s*["']|\[\s*["'])/;
const PYTHON_START = /^(?:\[{0,8}\{(?:'|\d+: )|\[{1,8}[('])/;

/** The value, unless the instrumentation redacted it or cut it short. */
export function intact(value: unknown): unknown {
  if (typeof value !== "string") return nestsDeeperThan(value, MAX_NESTING) ? undefined : value;
  if (REDACTED.test(value) || value.includes(SCRUBBED)) return undefined;
  const tail = value.slice(-80).trimEnd();
  if (CUT_MARK.test(tail)) return undefined;
  const unclosed = !/[}\]]$/.test(tail) && DATA_START.test(value) && openBrackets(value) !== 0;
  // Whole data with prose after it may hold an odd quote, so only an open first line counts as cut.
  return unclosed && openBrackets(value.split("\n", 1)[0]!) !== 0 ? undefined : value;
}

/** Text that is Python's print of a dict or a list, as that value. Anything else is left as it is. */
export function fromPython(value: unknown): unknown {
  return typeof value === "string" && PYTHON_START.test(value) ? (parseLiteral(value) ?? value) : value;
}

/** An attribute that may be JSON or Python notation, as a value. Other text stays text. */
export function decoded(recorded: unknown): unknown {
  const whole = intact(recorded);
  if (typeof whole !== "string") return whole;
  const value = PYTHON_START.test(whole) ? fromPython(whole) : parseResult(whole);
  return whole.length > 2 * MAX_NESTING && nestsDeeperThan(value, MAX_NESTING) ? undefined : value;
}

/** The fields of an attribute that holds an object, however it is written; none when it does not. */
export function fieldsOf(recorded: unknown): Record<string, unknown> {
  const value = typeof recorded === "string" ? decoded(recorded) : recorded;
  return isRecord(value) ? value : {};
}

/** A count or a price, which some containers turn into text. */
export function amountOf(value: unknown): number | undefined {
  const amount = typeof value === "string" && value.trim() !== "" ? Number(value) : value;
  return typeof amount === "number" && amount >= 0 && amount < Infinity ? amount : undefined;
}

export function isTrue(value: unknown): boolean {
  return value === true || value === "true" || value === "True";
}

export function isFalse(value: unknown): boolean {
  return value === false || value === "false" || value === "False";
}
