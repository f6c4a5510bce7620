import { hexId } from "../containers/fields.ts";
import { spansOfProtobuf } from "../containers/otlp-protobuf.ts";
import { lineBatches, openFile, protobufMessages } from "./bytes.ts";
import type { TraceFile } from "./find-files.ts";

// A quote inside a JSON string is escaped, so ids that an attribute only mentions do not match.
const TRACE_ID = /trace(?:I[dD]|_id)"?\s*:\s*["']([^"']{1,60})["']/g;

/** The scan is so quick that with small chunks it would mostly wait for the next. */
const SCAN_CHUNK_BYTES = 1024 * 1024;

/** Where each trace ends, found without parsing any JSON. A position counts lines across all the files. */
export class LastSeen {
  /** By a hash, to keep millions of traces small. Two ids that share one only wait for each other. */
  readonly #positions = new Map<number, number>();
  /** The position before each file's first line. */
  readonly offsets: number[] = [];

  static async in(files: readonly TraceFile[]): Promise<LastSeen> {
    const seen = new LastSeen();
    let position = 0;
    for (const file of files) {
      seen.offsets.push(position);
      const opened = await openFile(file, SCAN_CHUNK_BYTES);
      if (opened?.format === "text") {
        for await (const lines of lineBatches(opened.chunks)) {
          for (const line of lines) seen.#scan(line.toString("latin1"), ++position);
        }
      } else if (opened) {
        for await (const message of protobufMessages(opened)) {
          position++;
          for (const { traceId } of spansOfProtobuf(message)) seen.#positions.set(hash(traceId), position);
        }
      }
    }
    return seen;
  }

  positionOf(traceId: string): number {
    return this.#positions.get(hash(traceId)) ?? Infinity;
  }

  #scan(line: string, position: number): void {
    let previous;
    for (let match; (match = TRACE_ID.exec(line)); previous = match[1]) {
      if (match[1] === previous) continue;
      // Some JSON writers escape the "/", "+" and "=" of base64.
      const written = match[1]!.replace(/\\(?:u00([2-7][\da-f])|\/)/gi, (_, code?: string) =>
        code ? String.fromCharCode(parseInt(code, 16)) : "/",
      );
      const id = hexId(written, 32);
      if (id) this.#positions.set(hash(id), position);
    }
  }
}

/** FNV-1a, cut to the 30 bits that V8 stores without allocating. */
function hash(id: string): number {
  let sum = 0x811c9dc5;
  for (let at = 0; at < id.length; at++) sum = Math.imul(sum ^ id.charCodeAt(at), 0x01000193);
  return sum >>> 2;
}
