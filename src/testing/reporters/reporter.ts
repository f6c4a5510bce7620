import type { Material } from "../material.ts";
import type { Result } from "../result.ts";
import type { Summary } from "../summary.ts";
import type { Block } from "./blocks.ts";

export interface Start {
  command: "test" | "check";
  /** How many scenarios will run. Recorded runs are not counted beforehand. */
  total?: number;
  agent?: string;
}

/** A listener to one `test` or `check`. `materials`, one for each attempt, still have any secrets in them. */
export interface Reporter {
  onStart?(start: Start): void;
  /** What a scenario is waiting for. */
  onActivity?(name: string, activity: string): void;
  /** A scenario's result as it stands. A late span may bring another. */
  onProvisional?(result: Result, materials: readonly Material[]): void;
  /** The final result, once for each scenario or run, in their order. */
  onResult?(result: Result, materials: readonly Material[]): void;
  onEnd?(summary: Summary, blocks: readonly Block[]): void | Promise<void>;
}

/** More for the summary: as fields for programs, and as blocks for people. */
export interface Addendum {
  fields: Partial<Summary>;
  blocks: Block[];
}

/** Where a reporter writes. */
export interface Output {
  write(text: string): void;
  /** Set when a person is watching. */
  terminal?: { columns: number; rows: number } | undefined;
  colour: boolean;
}
