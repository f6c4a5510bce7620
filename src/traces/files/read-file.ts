import { InputError } from "../../input/input-error.ts";
import { unreadable } from "../../input/read-text.ts";
import type { Run } from "../../run/run.ts";
import type { Span } from "../../run/span.ts";
import { Malformed } from "../containers/fields.ts";
import { spansOfProtobuf } from "../containers/otlp-protobuf.ts";
import { lineBatches, openFile, protobufMessages } from "./bytes.ts";
import type { TraceFile } from "./find-files.ts";
import { FORMATS, TextFile } from "./text-file.ts";

/** A stretch of a file. */
export interface Piece {
  spans: Span[];
  runs: Run[];
  /** How many lines, or protobuf messages, of the file are now read to their document's end. */
  through: number;
  bytes: number;
}

/** The spans and transcripts of one file, a stretch at a time. */
export async function* readFile(file: TraceFile): AsyncGenerator<Piece> {
  const { path, foundIn } = file;
  const text = new TextFile(path);
  let found = false;
  let otherSignals = false;
  let isText = false;
  try {
    const opened = await openFile(file);
    if (opened?.format === "text") {
      isText = true;
      // A decoder drops a byte-order mark from each line, so files that were joined read well too.
      const decoder = new TextDecoder("utf-8", { fatal: true });
      let bytes = 0;
      for await (const lines of lineBatches(opened.chunks)) {
        const piece: Piece = { spans: [], runs: [], through: 0, bytes: 0 };
        for (const line of lines) {
          const contents = text.read(decoder.decode(line));
          bytes += line.length;
          if (!contents) continue;
          for (const span of contents.spans) piece.spans.push(span);
          for (const run of contents.runs) piece.runs.push(run);
          if (contents.spans.length > 0) piece.bytes += bytes;
          bytes = 0;
          piece.through = text.line;
          otherSignals ||= contents.otherSignals;
        }
        if (piece.spans.length + piece.runs.length === 0) continue;
        found = true;
        yield piece;
      }
      text.end();
    } else if (opened) {
      let through = 0;
      for await (const message of protobufMessages(opened)) {
        const spans = spansOfProtobuf(message);
        found ||= spans.length > 0;
        yield { spans, runs: [], through: ++through, bytes: message.length };
      }
    }
  } catch (error) {
    throw placed(error, path, isText ? text.line + 1 : undefined);
  }
  if (found) return;
  // A folder may hold other files beside its recordings.
  if (text.stray && text.brokenFromStart) throw text.stray;
  if (foundIn !== undefined) return;
  const cause = otherSignals ? "it has logs or metrics, but no spans" : `it is not ${FORMATS}`;
  const empty = isText && !text.stray && !otherSignals;
  const line = text.stray?.problems[0]?.place?.line;
  throw new InputError([
    {
      place: { file: path, ...(line && { line }) },
      message: `holds no trace: ${empty ? "it has no spans and no messages" : cause}`,
    },
  ]);
}

function placed(error: unknown, file: string, line: number | undefined): unknown {
  const { code } = error as NodeJS.ErrnoException;
  if (!(error instanceof Malformed) && code === undefined) return error;
  const message = code?.startsWith("Z_")
    ? "the gzip data is damaged or cut off"
    : code === "ERR_ENCODING_INVALID_ENCODED_DATA"
      ? "this line is cut off inside a character, or is not UTF-8. Save the file as UTF-8."
      : unreadable(file, error).problems[0]!.message;
  return new InputError([{ place: { file, ...(line && { line }) }, message }]);
}
