import type { z } from "zod";
import { InputError, type Place, type Problem } from "./input-error.ts";
import { didYouMean } from "./spelling.ts";

export type Path = readonly PropertyKey[];

/** Which part of an entry to point at: its key, or a character offset into its value. */
export type Spot = "key" | number;

export interface Source {
  problems: Problem[];
  /** Left out for values that came from a program rather than a file; messages then name the path. */
  locate?: (path: Path, spot: Spot) => Place;
}

/** Nobody reads further, and a large file of the wrong kind has a fault on every line. */
const MAX_PROBLEMS = 100;

const TYPE_NAMES: Record<string, string> = {
  object: "a mapping",
  record: "a mapping",
  array: "a list",
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
};

function describeValue(value: unknown): string {
  if (value === null) return "nothing";
  if (typeof value === "object") return Array.isArray(value) ? "a list" : "a mapping";
  return typeof value === "string" ? JSON.stringify(value.slice(0, 60)) : `${value as number}`;
}

function formatPath(path: Path): string {
  const parts = path.map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`));
  return parts.join("").replace(/^\./, "");
}

/** A value that knows where it was written, and gathers what is wrong so that all is reported at once. */
export class Field {
  readonly value: unknown;
  readonly #path: Path;
  readonly #source: Source;

  constructor(value: unknown, source: Source = { problems: [] }, path: Path = []) {
    this.value = value;
    this.#source = source;
    this.#path = path;
  }

  at(...keys: Path): Field {
    let value = this.value;
    for (const key of keys) {
      const holds = typeof value === "object" && value !== null && Object.hasOwn(value, key);
      value = holds ? (value as Record<PropertyKey, unknown>)[key] : undefined;
    }
    return new Field(value, this.#source, [...this.#path, ...keys]);
  }

  /** The entries of a list; none for anything else. */
  items(): Field[] {
    return Array.isArray(this.value) ? this.value.map((_, index) => this.at(index)) : [];
  }

  get place(): Place | undefined {
    return this.#source.locate?.(this.#path, 0);
  }

  report(message: string, spot: Spot = 0): void {
    const place = this.#source.locate?.(this.#path, spot);
    const prefix = place || this.#path.length === 0 ? "" : `${formatPath(this.#path)}: `;
    if (this.#source.problems.push({ place, message: prefix + message }) >= MAX_PROBLEMS)
      this.throwProblems();
  }

  /** The value as the schema reads it, or `undefined` once its faults have been reported. */
  parse<T>(schema: z.ZodType<T>): T | undefined {
    // A finished issue no longer says which keys its object would have taken.
    const knownKeys = new Map<readonly string[], string[]>();
    const parsed = schema.safeParse(this.value, {
      error: (issue) => {
        if (issue.code === "unrecognized_keys") {
          knownKeys.set(issue.keys, Object.keys((issue.inst as z.ZodObject).shape));
        }
        return explain(issue);
      },
    });
    for (const issue of parsed.error?.issues ?? []) {
      const field = this.at(...issue.path);
      if (issue.code !== "unrecognized_keys") {
        field.report(issue.message);
        continue;
      }
      const known = knownKeys.get(issue.keys) ?? [];
      for (const key of issue.keys) {
        const advice = didYouMean(key, known) || ` The keys here are: ${known.join(", ")}.`;
        field.at(key).report(`Unknown key "${key}".${advice}`, "key");
      }
    }
    return parsed.data;
  }

  /** Throws everything that has been reported for this field's file. */
  throwProblems(): void {
    const { problems } = this.#source;
    if (problems.length === 0) return;
    throw new InputError(problems.toSorted((a, b) => (a.place?.line ?? 0) - (b.place?.line ?? 0)));
  }

  parseOrThrow<T>(schema: z.ZodType<T>): T {
    const value = this.parse(schema);
    this.throwProblems();
    return value as T;
  }
}

function explain(issue: z.core.$ZodRawIssue): string | undefined {
  const key = issue.path?.findLast((part) => typeof part === "string");
  const subject = key === undefined ? "This" : `"${key}"`;
  if (issue.input === undefined) return `${subject} is required.`;
  const found = describeValue(issue.input);
  switch (issue.code) {
    case "invalid_type":
      return `${subject} must be ${TYPE_NAMES[issue.expected] ?? issue.expected}, not ${found}.`;
    case "invalid_value": {
      const values = issue.values.map(String);
      const advice = typeof issue.input === "string" ? didYouMean(issue.input, values) : "";
      return `${subject} must be ${values.length > 1 ? "one of " : ""}${values.join(", ")}, not ${found}.${advice}`;
    }
    case "too_small":
      if (issue.origin !== "number") return issue.minimum === 1 ? `${subject} must not be empty.` : undefined;
      return `${subject} must be ${issue.inclusive ? "at least" : "above"} ${issue.minimum}, not ${found}.`;
    case "too_big":
      return issue.origin === "number"
        ? `${subject} must be at most ${issue.maximum}, not ${found}.`
        : undefined;
    case "invalid_union":
      return `${subject} cannot be ${found}.`;
    default:
      return undefined;
  }
}
