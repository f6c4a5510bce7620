// What recordings say about themselves: labels, tasks, sources.
import { InputError } from "../../input/input-error.ts";
import { didYouMean } from "../../input/spelling.ts";
import { addTo } from "../../run/lists.ts";
import type { Run } from "../../run/run.ts";
import { isRecord, parseResult, resultText } from "../../run/values.ts";
import { excerpt } from "../secrets.ts";

function valueIn(fields: unknown, name: string): unknown {
  if (!isRecord(fields)) return undefined;
  if (Object.hasOwn(fields, name)) return fields[name] ?? undefined;
  const [outer = "", inner] = name.split(/\.(.*)/s);
  return inner === undefined ? undefined : valueIn(valueIn(fields, outer), inner);
}

function placesIn({ id, metadata, spans = [] }: Run): Record<string, unknown>[] {
  return [metadata ?? {}, ...spans.flatMap(({ attributes, resource }) => [attributes, resource]), { id }];
}

/** A transcript's top-level field, or an attribute of any of a trace's spans, as a flag names it. */
export class RunField {
  readonly name: string;
  /** What follows "=" in the flag. */
  readonly wanted: string | undefined;
  readonly #flag: string;
  #found = false;
  #others: string[] | undefined;

  constructor(flag: string, written: string) {
    [this.name = "", this.wanted] = written.split(/=(.*)/s);
    this.#flag = flag;
  }

  in(run: Run): unknown {
    for (const fields of placesIn(run)) {
      const value = valueIn(fields, this.name);
      if (value === undefined) continue;
      this.#found = true;
      return value;
    }
    this.#others ??= placesIn(run).flatMap(Object.keys);
    return undefined;
  }

  /** `undefined` for a run without the field. */
  holdsIn(run: Run): boolean | undefined {
    const value = this.in(run);
    if (value === undefined) return undefined;
    if (this.wanted !== undefined)
      return resultText(value) === this.wanted || value === parseResult(this.wanted);
    const label = typeof value === "string" ? parseResult(value.toLowerCase()) : value;
    if (typeof label === "boolean") return label;
    // A partial reward is not a success.
    if (typeof label === "number" && label >= 0 && label <= 1) return label === 1;
    throw this.unusable(run, `is not true, false, 1 or 0. Name the value: ${this.#flag} ${this.name}=VALUE`);
  }

  unusable(run: Run, why: string): InputError {
    const [id, value] = [run.id, this.in(run)].map((each) => excerpt(JSON.stringify(each), 80));
    return new InputError(`${this.#flag}: in run ${id}, "${this.name}" is ${value}, which ${why}.`);
  }

  /** A field that no run had is taken for a typo. */
  requireFound(): void {
    if (this.#found || !this.#others) return;
    const advice = didYouMean(this.name, this.#others);
    throw new InputError(`${this.#flag}: no run has the field "${this.name}".${advice}`);
  }
}

/** `--where`: a run must match each field named, with any of the values given for it. */
export class RunFilter {
  readonly #byName = new Map<string, RunField[]>();

  constructor(conditions: readonly string[] = []) {
    for (const condition of conditions) {
      const field = new RunField("--where", condition);
      if (field.wanted === undefined) throw new InputError(`--where takes FIELD=VALUE, not "${condition}".`);
      addTo(this.#byName, field.name, field);
    }
  }

  admits(run: Run): boolean {
    for (const choices of this.#byName.values())
      if (!choices.some((field) => field.holdsIn(run))) return false;
    return true;
  }

  /** Why there was no run to work on. */
  explainNone(files: readonly string[]): InputError {
    for (const [field] of this.#byName.values()) field!.requireFound();
    const matching = this.#byName.size > 0 ? " that match --where" : "";
    return new InputError(`There are no runs${matching} in ${files.join(", ") || "that period"}.`);
  }
}
