// Records a suite as it runs. Whatever goes wrong here ends the recording, and nothing else.
import { close, mkdirSync, openSync, writeFileSync } from "node:fs";
import path from "node:path";
import { messageOf } from "../../run/values.ts";
import { makePrivateFolder } from "../../store/private-folder.ts";
import type { Material } from "../material.ts";
import type { Reporter, Start } from "../reporters/reporter.ts";
import { printable } from "../reporters/text.ts";
import type { Result } from "../result.ts";
import { jsonWithoutSecrets } from "../secrets.ts";
import type { Summary } from "../summary.ts";
import {
  FORMAT,
  type Graded,
  HEARTBEAT_MS,
  INDEX_FILE,
  type IndexLine,
  newSuiteId,
  RESULTS_FILE,
  suitesFolder,
  toStored,
} from "./format.ts";
import { pruneSuites } from "./retention.ts";
import { resultRow } from "./views.ts";

const FLUSH_MS = 250;
const MOST_ACTIVITIES = 20;

/** Differs whenever a late span or a late finding has changed what would be stored. */
function fingerprint({ result, materials }: Graded): string {
  const outcomes = (result.attempts ?? [result]).map(({ findings, notes }) => [findings, notes]);
  return JSON.stringify([outcomes, materials.map(({ run, doubt }) => [run.spans?.length, doubt])]);
}

export class Recorder implements Reporter {
  readonly #data: string;
  #files: { index: number; results: number } | undefined;
  #resultsBytes = 0;
  #timer: NodeJS.Timeout | undefined;
  #lastLine = { at: 0, activities: "[]" };
  readonly #activities = new Map<string, string>();
  readonly #unwritten = new Map<string, Graded>();
  readonly #written = new Map<string, { index: number; fingerprint: string }>();

  constructor(data: string) {
    this.#data = data;
  }

  onStart(start: Start): void {
    this.#attempt(() => {
      const startedAt = Date.now();
      const suites = suitesFolder(this.#data);
      const folder = path.join(suites, newSuiteId(startedAt));
      for (const each of [this.#data, suites]) makePrivateFolder(each);
      mkdirSync(folder, { mode: 0o700 });
      const create = (name: string): number => openSync(path.join(folder, name), "ax", 0o600);
      this.#files = { index: create(INDEX_FILE), results: create(RESULTS_FILE) };
      this.#addToIndex([{ type: "start", format: FORMAT, startedAt, ...start }]);
      this.#timer = setInterval(() => this.#flush(), FLUSH_MS).unref();
      pruneSuites(suites);
    });
  }

  onActivity(name: string, activity: string): void {
    this.#activities.set(name, activity);
  }

  onProvisional(result: Result, materials: readonly Material[]): void {
    this.onResult(result, materials);
  }

  onResult(result: Result, materials: readonly Material[]): void {
    this.#activities.delete(result.name);
    this.#unwritten.set(result.name, { result, materials });
  }

  onEnd(summary: Summary): void {
    this.#flush([{ type: "end", summary }]);
    this.#stop();
  }

  #flush(last: IndexLine[] = []): void {
    if (!this.#files) return;
    this.#attempt(() => {
      // A result is in its file before the index points at it.
      const lines = [...this.#unwritten.values()].flatMap((graded) => this.#store(graded));
      this.#unwritten.clear();
      this.#addToIndex([...lines, ...this.#activityLine(), ...last]);
    });
  }

  #store(graded: Graded): IndexLine | [] {
    const earlier = this.#written.get(graded.result.name);
    const now = { index: earlier?.index ?? this.#written.size, fingerprint: fingerprint(graded) };
    if (now.fingerprint === earlier?.fingerprint) return [];
    this.#written.set(graded.result.name, now);
    const bytes = Buffer.from(`${jsonWithoutSecrets(graded, toStored)}\n`);
    writeFileSync(this.#files!.results, bytes);
    const offset = this.#resultsBytes;
    this.#resultsBytes += bytes.length;
    return { type: "result", row: resultRow(now.index, graded), offset, length: bytes.length };
  }

  #activityLine(): IndexLine[] {
    const activities = [...this.#activities]
      .slice(0, MOST_ACTIVITIES)
      .map(([name, activity]) => ({ name, activity }));
    const line = { at: Date.now(), activities: JSON.stringify(activities) };
    if (line.activities === this.#lastLine.activities && line.at - this.#lastLine.at < HEARTBEAT_MS)
      return [];
    this.#lastLine = line;
    return [{ type: "activity", activities }];
  }

  #addToIndex(lines: IndexLine[]): void {
    writeFileSync(this.#files!.index, lines.map((line) => `${jsonWithoutSecrets(line)}\n`).join(""));
  }

  #attempt(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.#stop();
      console.error(
        printable(
          `These results are not being recorded: ${messageOf(error)}. Choose another folder with --data.`,
        ),
      );
    }
  }

  #stop(): void {
    clearInterval(this.#timer);
    // With a callback, a failure to close is not thrown.
    for (const file of Object.values(this.#files ?? {})) close(file, () => {});
    this.#files = undefined;
  }
}
