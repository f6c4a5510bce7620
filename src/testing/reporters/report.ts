import { closeSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import path from "node:path";
import { InputError } from "../../input/input-error.ts";
import { unreadable } from "../../input/read-text.ts";
import { didYouMean } from "../../input/spelling.ts";
import type { Material } from "../material.ts";
import type { Result } from "../result.ts";
import { withoutSecrets } from "../secrets.ts";
import { type Summary, SummaryBuilder } from "../summary.ts";
import type { Addendum, Output, Reporter, Start } from "./reporter.ts";

interface Kind {
  load: () => Promise<{ createReporter: (output: Output) => Reporter }>;
  /** It writes one document, so nothing else may write to the same place. */
  document: boolean;
}

const KINDS = new Map<string, Kind>([
  ["terminal", { load: () => import("./terminal.ts"), document: false }],
  ["summary", { load: () => import("./summary-only.ts"), document: false }],
  ["json", { load: () => import("./json.ts"), document: true }],
  ["junit", { load: () => import("./junit.ts"), document: true }],
  ["markdown", { load: () => import("./markdown.ts"), document: true }],
  ["html", { load: () => import("./html.ts"), document: true }],
  ["github", { load: () => import("./github.ts"), document: false }],
]);

export interface ReporterChoice extends Kind {
  name: string;
  file: string | undefined;
}

/** Reads `--reporter NAME[=FILE]`. With nothing else on the screen, the terminal reporter is added. */
export function chooseReporters(
  specs: readonly string[] = [],
  inputs: readonly (string | undefined)[],
): ReporterChoice[] {
  const all = specs.every((spec) => spec.includes("=")) ? [...specs, "terminal"] : specs;
  const choices = [...new Set(all)].map((spec) => {
    const [name = "", file] = spec.split(/=(.*)/s);
    const kind = KINDS.get(name);
    const advice = didYouMean(name, KINDS.keys()) || ` There are: ${[...KINDS.keys()].join(", ")}.`;
    if (!kind) throw new InputError(`Unknown reporter "${name}".${advice}`);
    if (file === "") throw new InputError(`--reporter ${spec} needs a file name after the "=".`);
    return { ...kind, name, file };
  });
  const taken = new Map<string, string>();
  for (const { name, file } of choices.filter((choice) => choice.file ?? choice.document)) {
    const target = file === undefined ? "standard output" : path.resolve(file);
    if (inputs.some((input) => input && path.resolve(input) === target)) {
      throw new InputError(`--reporter ${name} would overwrite ${file}, which is an input.`);
    }
    const other = taken.get(target);
    if (other) {
      throw new InputError(
        `${other} and ${name} cannot both write to ${target}. Use --reporter ${name}=FILE.`,
      );
    }
    taken.set(target, name);
  }
  return choices;
}

/** Tells every reporter what happens, and keeps the sums. */
export class Report {
  readonly #reporters: Reporter[] = [];
  readonly #files: number[] = [];
  readonly #sums = new SummaryBuilder();

  /** Opens the files now, so that a bad path costs no run and no earlier report is left to mislead. */
  static async open(
    choices: readonly ReporterChoice[],
    start: Start,
    ...listeners: Reporter[]
  ): Promise<Report> {
    const report = new Report();
    const stdoutIsTaken = choices.some(({ document, file }) => document && file === undefined);
    for (const { load, document, file } of choices) {
      const stream = stdoutIsTaken && !document ? process.stderr : process.stdout;
      const output = file === undefined ? streamOutput(stream) : report.#fileOutput(file);
      report.#reporters.push((await load()).createReporter(output));
    }
    report.#reporters.push(...listeners);
    for (const reporter of report.#reporters) reporter.onStart?.(start);
    return report;
  }

  activity(name: string, activity: string): void {
    for (const reporter of this.#reporters) reporter.onActivity?.(name, activity);
  }

  provisional(result: Result, materials: readonly Material[]): void {
    let safe: Result | undefined;
    for (const reporter of this.#reporters)
      reporter.onProvisional?.((safe ??= withoutSecrets(result)), materials);
  }

  result(result: Result, materials: readonly Material[] = []): void {
    this.#sums.add(result);
    const safe = withoutSecrets(result);
    for (const reporter of this.#reporters) reporter.onResult?.(safe, materials);
  }

  /** Waits for a slow reader of a pipe, so that what it has yet to read does not pile up in memory. */
  async drained(): Promise<void> {
    for (const stream of [process.stdout, process.stderr]) {
      // Unlike "drain", a write's callback also comes when the reader has gone.
      if (stream.writableNeedDrain) await new Promise((resolve) => stream.write("", resolve));
    }
  }

  async end(interrupted: boolean, addendum?: Addendum): Promise<Summary> {
    const { fields, blocks = [] } = withoutSecrets(addendum) ?? {};
    const summary: Summary = { ...this.#sums.build(), ...fields, interrupted: interrupted || undefined };
    for (const reporter of this.#reporters) await reporter.onEnd?.(summary, blocks);
    for (const descriptor of this.#files) closeSync(descriptor);
    return summary;
  }

  #fileOutput(file: string): Output {
    try {
      mkdirSync(path.dirname(file), { recursive: true });
      const descriptor = openSync(file, "w");
      this.#files.push(descriptor);
      return { write: (text) => writeFileSync(descriptor, text), colour: false };
    } catch (error) {
      throw unreadable(file, error);
    }
  }
}

export function streamOutput(stream: NodeJS.WriteStream): Output {
  const { FORCE_COLOR, NO_COLOR, TERM, CI } = process.env;
  const capable = stream.isTTY && TERM !== "dumb";
  return {
    write: (text) => void stream.write(text),
    terminal: capable && !CI && stream.columns > 0 ? stream : undefined,
    colour: FORCE_COLOR ? FORCE_COLOR !== "0" : Boolean(capable && !NO_COLOR),
  };
}
