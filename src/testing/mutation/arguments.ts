import { isRecord } from "../../run/values.ts";
import { withoutSecrets } from "../secrets.ts";

export type ArgumentPath = (string | number)[];
export type Scalar = string | number | boolean;

/** An agent words prose differently each time, so no rule should pin it. */
const PROSE = /\S\s+\S+\s+\S|\n/;

/** Each value in a call's arguments that is worth changing. */
export function scalarsIn(value: unknown, path: ArgumentPath = []): [ArgumentPath, Scalar][] {
  if (Array.isArray(value)) return value.flatMap((item, index) => scalarsIn(item, [...path, index]));
  if (isRecord(value)) return Object.entries(value).flatMap(([key, item]) => scalarsIn(item, [...path, key]));
  if (value === null || value === undefined || (typeof value === "string" && PROSE.test(value))) return [];
  // A secret with one character changed would no longer be hidden in reports.
  if (withoutSecrets(value) !== value) return [];
  return [[path, value as Scalar]];
}

/** A wrong value of the same shape: a far larger amount, or a text with another last digit or letter. */
export function otherThan(value: Scalar): Scalar {
  if (typeof value === "boolean") return !value;
  if (typeof value === "number") return Number((Math.abs(value) * 10 + 1).toPrecision(12));
  const digit = value.search(/\d\D*$/);
  // Staying within 1 to 8 keeps most dates valid.
  if (digit >= 0) return value.slice(0, digit) + ((Number(value[digit]) % 8) + 1) + value.slice(digit + 1);
  const letter = value === value.toUpperCase() ? "XY" : "xy";
  return Array.from(value).slice(0, -1).join("") + letter[value.endsWith(letter[0]!) ? 1 : 0];
}

export function withValue(args: unknown, [key, ...rest]: ArgumentPath, value: Scalar): unknown {
  if (key === undefined) return value;
  if (Array.isArray(args)) return args.with(key as number, withValue(args[key as number], rest, value));
  const fields = args as Record<string, unknown>;
  return { ...fields, [key]: withValue(fields[key], rest, value) };
}

/** The same for one place in every item of a list: `flights[].date`. */
export function shapeOf(path: ArgumentPath): string {
  return path.map((key, at) => (typeof key === "number" ? "[]" : at ? `.${key}` : key)).join("");
}

const PLAIN_NAME = /^(?!(?:in|true|false|null)$)[A-Za-z_]\w*$/;

/** An expression that holds when `test` holds for the value at the path, in every item of each list on the way. */
export function forEvery(path: ArgumentPath, test: (value: string) => string, subject = "args"): string {
  const [key, ...rest] = path;
  if (key === undefined) return test(subject);
  if (typeof key === "number") return `${subject}.all(item, ${forEvery(rest, test, "item")})`;
  return forEvery(
    rest,
    test,
    PLAIN_NAME.test(key) ? `${subject}.${key}` : `${subject}[${JSON.stringify(key)}]`,
  );
}
