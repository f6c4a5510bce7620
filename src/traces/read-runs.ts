import { InputError } from "../input/input-error.ts";
import { addTo } from "../run/lists.ts";
import type { Run } from "../run/run.ts";
import type { Span } from "../run/span.ts";
import { gapInRecording } from "./completeness.ts";
import { findFiles } from "./files/find-files.ts";
import { LastSeen } from "./files/last-seen.ts";
import { readFile } from "./files/read-file.ts";
import { runFromSpans } from "./run-from-spans.ts";

/** Up to this much, all traces are simply held to the end. */
const HOLD_BYTES = 8 * 1024 * 1024;

/**
 * The runs recorded in these files and folders. A trace is given only once all its spans have been read,
 * from whichever lines and files hold them.
 */
export async function* readRuns(paths: readonly string[]): AsyncGenerator<Run> {
  const files = findFiles(paths);
  const held = new Map<string, Span[]>();
  const endingAt = new Map<number, string[]>();
  let found = false;
  let lastSeen: LastSeen | undefined;
  let mayLookAhead = files.every(({ size }) => size !== undefined);
  // Spans held at the start would teach the garbage collector that all spans live long, which doubles its work.
  let bytes = files.reduce((sum, { size = 0 }) => sum + size, 0);
  let released = 0;

  for (const [index, file] of files.entries()) {
    for await (const piece of readFile(file)) {
      found ||= piece.spans.length + piece.runs.length > 0;
      for (const run of piece.runs) yield run;
      for (const span of piece.spans) {
        if (lastSeen && !held.has(span.traceId))
          addTo(endingAt, lastSeen.positionOf(span.traceId), span.traceId);
        addTo(held, span.traceId, span);
      }
      bytes += piece.bytes;
      if (mayLookAhead && held.size > 0 && bytes > HOLD_BYTES) {
        mayLookAhead = false;
        lastSeen = await LastSeen.in(files);
        for (const id of held.keys()) addTo(endingAt, lastSeen.positionOf(id), id);
      }
      while (lastSeen && released < lastSeen.offsets[index]! + piece.through) {
        for (const id of endingAt.get(++released) ?? []) {
          // Emptied, because the map's outgrown tables would keep the spans alive until a full collection.
          yield runOfRecording(id, held.get(id)!.splice(0));
          held.delete(id);
        }
        endingAt.delete(released);
      }
    }
  }
  if (!found)
    throw new InputError(
      paths.map((file) => ({ place: { file }, message: "no file in this folder holds a trace" })),
    );
  for (const [id, spans] of held) yield runOfRecording(id, spans);
}

function runOfRecording(traceId: string, spans: Span[]): Run {
  const run = runFromSpans(traceId, spans);
  const gap = gapInRecording(run.spans!);
  if (gap) run.gaps.unshift(gap);
  return run;
}
