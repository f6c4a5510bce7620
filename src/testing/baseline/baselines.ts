import { existsSync } from "node:fs";
import path from "node:path";
import type { Material } from "../material.ts";
import type { Addendum, Reporter } from "../reporters/reporter.ts";
import { plural, printable } from "../reporters/text.ts";
import type { Result } from "../result.ts";
import type { Scenario } from "../scenarios/load.ts";
import { withoutSecrets } from "../secrets.ts";
import { type Entry, entryOf, readBaseline, writeBaseline } from "./baseline-file.ts";
import { compareWithBaseline } from "./compare.ts";
import { describeComparison } from "./describe.ts";

export interface BaselineFlags {
  baseline?: string;
  saveBaseline?: string;
}

/** Listens to a suite, to compare it with a baseline or to save it as one. */
export class Baselines implements Reporter {
  readonly #flags: BaselineFlags;
  readonly #folder: string;
  readonly #baseline: Entry[] | undefined;
  readonly #entries: Entry[] = [];

  /** Reads the files now, so that a bad one costs no run, and no other sort of file is overwritten. */
  constructor(flags: BaselineFlags) {
    this.#flags = flags;
    this.#folder = path.dirname(flags.saveBaseline ?? ".");
    this.#baseline = flags.baseline === undefined ? undefined : readBaseline(flags.baseline);
    this.#saved();
  }

  onResult(result: Result, materials: readonly Material[]): void {
    this.#entries.push(withoutSecrets(entryOf(result, materials, this.#fromFolder(result.place!.file))));
  }

  compare(): Addendum | undefined {
    if (!this.#baseline) return undefined;
    const baseline = compareWithBaseline(this.#flags.baseline!, this.#baseline, this.#entries);
    return { fields: { baseline }, blocks: describeComparison(baseline) };
  }

  /** A scenario that did not run keeps its entry, unless it has gone from its file. `loaded` is before any filter. */
  save(loaded: readonly Scenario[], interrupted: boolean): void {
    const { saveBaseline: target } = this.#flags;
    if (target === undefined) return;
    if (interrupted) return console.error("The baseline was not saved, because the suite did not finish.");
    const names = new Set(loaded.map(({ name }) => name));
    const files = new Set(loaded.map(({ place }) => this.#fromFolder(place.file)));
    const kept = this.#saved().filter(
      ({ name, file }) => names.has(name) || (!files.has(file) && existsSync(path.join(this.#folder, file))),
    );
    const entries = new Map([...kept, ...this.#entries].map((entry) => [entry.name, entry]));
    writeBaseline(target, [...entries.values()]);
    console.error(printable(`Saved ${plural(this.#entries.length, "scenario")} in ${target}.`));
  }

  #saved(): Entry[] {
    const { saveBaseline: target } = this.#flags;
    return target !== undefined && existsSync(target) ? readBaseline(target) : [];
  }

  #fromFolder(file: string): string {
    return path.relative(this.#folder, file).replaceAll(path.sep, "/");
  }
}
