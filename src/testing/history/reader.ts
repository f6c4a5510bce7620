// Reads recorded suites, and follows those that other processes are still writing.
import { open, readdir, stat } from "node:fs/promises";
import path from "node:path";
import { isRecord, parseResult } from "../../run/values.ts";
import type { Summary } from "../summary.ts";
import {
  FORMAT,
  fromStored,
  type Graded,
  INDEX_FILE,
  type IndexLine,
  RESULTS_FILE,
  SILENCE_MS,
  type StoredResult,
  SUITE_ID,
  suitesFolder,
} from "./format.ts";
import type { Activity, SuiteStart, SuiteState } from "./views.ts";

export type ResultLine = Extract<IndexLine, { type: "result" }>;

async function readPart(file: string, position: number, length: number): Promise<Buffer> {
  const handle = await open(file);
  try {
    const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(length), 0, length, position);
    return buffer.subarray(0, bytesRead);
  } finally {
    await handle.close();
  }
}

export class RecordedSuite {
  readonly id: string;
  /** Missing until the first line is there, and for a format that this version cannot read. */
  start: SuiteStart | undefined;
  summary: Summary | undefined;
  activities: Activity[] = [];
  /** By scenario. */
  readonly results = new Map<string, ResultLine>();
  bytesRead = 0;
  readonly #folder: string;
  #changedAt = 0;

  constructor(suites: string, id: string) {
    this.id = id;
    this.#folder = path.join(suites, id);
  }

  get state(): SuiteState {
    if (this.summary) return this.summary.interrupted ? "interrupted" : "finished";
    return Date.now() - this.#changedAt < SILENCE_MS ? "running" : "interrupted";
  }

  /** One scenario's result, with each attempt's input, reply and run. */
  async read({ offset, length }: ResultLine): Promise<Graded> {
    const bytes = await readPart(path.join(this.#folder, RESULTS_FILE), offset, length);
    return fromStored(JSON.parse(bytes.toString()) as StoredResult);
  }

  async catchUp(): Promise<void> {
    if (this.summary) return;
    const file = path.join(this.#folder, INDEX_FILE);
    const { size, mtimeMs } = await stat(file);
    this.#changedAt = mtimeMs;
    if (size <= this.bytesRead) return;
    const added = await readPart(file, this.bytesRead, size - this.bytesRead);
    // A last line with no end is still being written, or was cut off by a crash.
    const whole = added.subarray(0, added.lastIndexOf("\n") + 1);
    this.bytesRead += whole.length;
    for (const line of whole.toString().split("\n").map(parseResult))
      if (isRecord(line)) this.#apply(line as IndexLine);
  }

  #apply(line: IndexLine): void {
    if (line.type === "start" && line.format === FORMAT) {
      const { type: _type, format: _format, ...start } = line;
      this.start = start;
    }
    if (!this.start) return;
    if (line.type === "activity") this.activities = line.activities;
    if (line.type === "result") this.results.set(line.row.name, line);
    if (line.type === "end") this.summary = line.summary;
  }
}

export class SuiteHistory {
  readonly #folder: string;
  #known = new Map<string, RecordedSuite>();
  #lastListing: Promise<unknown> = Promise.resolve();

  constructor(data: string) {
    this.#folder = suitesFolder(data);
  }

  /** Newest first. Only what has been added since the last call is read. */
  list(): Promise<RecordedSuite[]> {
    // One at a time, or two would read the same lines.
    const listing = this.#lastListing.then(() => this.#list());
    this.#lastListing = listing;
    return listing;
  }

  /** The folder, or any suite in it, may be deleted at any moment. */
  async #list(): Promise<RecordedSuite[]> {
    const names = await readdir(this.#folder).catch(() => []);
    const ids = names
      .filter((name) => SUITE_ID.test(name))
      .sort()
      .reverse();
    this.#known = new Map(ids.map((id) => [id, this.#known.get(id) ?? new RecordedSuite(this.#folder, id)]));
    for (const suite of this.#known.values()) await suite.catchUp().catch(() => {});
    return [...this.#known.values()].filter(({ start }) => start);
  }
}
