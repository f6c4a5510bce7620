// A suite is a folder of two append-only files of JSON lines. `index.jsonl` is small, and says where in
// `results.jsonl` each whole result is. Add fields freely; any other change needs a new FORMAT.
import { randomBytes } from "node:crypto";
import path from "node:path";
import type { Attributes, Span, SpanEvent } from "../../run/span.ts";
import { joinRuns } from "../conversation/join-runs.ts";
import { attemptRun, type Material } from "../material.ts";
import type { Outcome, Result } from "../result.ts";
import type { Summary } from "../summary.ts";
import type { Activity, ResultRow, SuiteStart } from "./views.ts";

export const FORMAT = 1;
export const INDEX_FILE = "index.jsonl";
export const RESULTS_FILE = "results.jsonl";
export const SUITE_ID = /^\d{8}T\d{9}Z-[\da-f]{6}$/;
/** A running suite adds to its index at least this often. */
export const HEARTBEAT_MS = 5000;
/** One that has been silent for this long was killed. */
export const SILENCE_MS = 6 * HEARTBEAT_MS;

export type IndexLine =
  | ({ type: "start"; format: number } & SuiteStart)
  | { type: "activity"; activities: Activity[] }
  /** A later line for a scenario replaces the earlier one. */
  | { type: "result"; row: ResultRow; offset: number; length: number }
  | { type: "end"; summary: Summary };

/** A result, and the material of each of its attempts. */
export interface Graded {
  result: Result;
  materials: readonly Material[];
}

type StoredEvent = Omit<SpanEvent, "timeNs"> & { timeNs: string };

interface StoredSpan extends Omit<Span, "startNs" | "endNs" | "events" | "resource"> {
  startNs: string;
  endNs: string;
  events: StoredEvent[];
  /** An index into the attempt's `resources`. */
  resource: number;
}

interface StoredMaterial extends Omit<Material, "run" | "turns"> {
  /** A conversation's spans are with its turns. */
  turns?: StoredMaterial[] | undefined;
  traceId: string;
  resources: Attributes[];
  spans: StoredSpan[];
}

export interface StoredResult {
  result: Result;
  materials: StoredMaterial[];
}

export function suitesFolder(data: string): string {
  return path.join(data, "suites");
}

/** Ids sort by time. */
export function newSuiteId(at: number): string {
  return `${new Date(at).toISOString().replace(/[-:.]/g, "")}-${randomBytes(3).toString("hex")}`;
}

function storedMaterial({ run, turns, ...rest }: Material): StoredMaterial {
  const resources = new Map<Attributes, number>();
  const spans = (turns ? [] : (run.spans ?? [])).map((span): StoredSpan => {
    if (!resources.has(span.resource)) resources.set(span.resource, resources.size);
    return {
      ...span,
      startNs: `${span.startNs}`,
      endNs: `${span.endNs}`,
      events: span.events.map((event) => ({ ...event, timeNs: `${event.timeNs}` })),
      resource: resources.get(span.resource)!,
    };
  });
  return {
    ...rest,
    traceId: run.id,
    resources: [...resources.keys()],
    spans,
    turns: turns?.map(storedMaterial),
  };
}

/** Both are only excerpts of the material. */
function withoutExcerpts<Kind extends Outcome>(outcome: Kind): Kind {
  return { ...outcome, outline: undefined, reply: undefined };
}

export function toStored({ result, materials }: Graded): StoredResult {
  return {
    result: { ...withoutExcerpts(result), attempts: result.attempts?.map(withoutExcerpts) },
    materials: materials.map(storedMaterial),
  };
}

function restoredMaterial(
  { traceId, resources, spans: stored, turns: storedTurns, ...rest }: StoredMaterial,
  isTurn: boolean,
): Material {
  const spans = stored.map((span): Span => ({
    ...span,
    startNs: BigInt(span.startNs),
    endNs: BigInt(span.endNs),
    events: span.events.map((event) => ({ ...event, timeNs: BigInt(event.timeNs) })),
    resource: resources[span.resource]!,
  }));
  const turns = storedTurns?.map((turn) => restoredMaterial(turn, true));
  const run = turns
    ? joinRuns(
        traceId,
        turns.map((turn) => turn.run),
      )
    : attemptRun(traceId, spans, rest.input, rest.reply, isTurn);
  // So that whoever grades the run again cannot pass it on a part of its trace.
  if (rest.doubt) run.gaps.unshift({ missing: "spans", ...rest.doubt });
  return { ...rest, run, turns };
}

export function fromStored({ result, materials }: StoredResult): Graded {
  return { result, materials: materials.map((material) => restoredMaterial(material, false)) };
}
