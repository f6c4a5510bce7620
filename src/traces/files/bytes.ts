import { createReadStream, readFileSync } from "node:fs";
import { pipeline } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { createGunzip } from "node:zlib";
import { Malformed } from "../containers/fields.ts";
import { MAX_RECORD_BYTES, tooLarge } from "../limits.ts";
import type { TraceFile } from "./find-files.ts";

const CHUNK_BYTES = 128 * 1024;
const HEAD_BYTES = 4096;
const NEWLINE = 0x0a;
const NOT_IN_TEXT = [0, 1, 2, 3, 4, 5, 6, 7, 0x10, 0x12];

export interface Opened {
  /** `framed` is protobuf with a length before each export, as the Collector's file exporter writes it. */
  format: "text" | "protobuf" | "framed";
  chunks: AsyncIterable<Buffer>;
}

async function peek(source: AsyncIterable<Buffer>): Promise<[Buffer, AsyncIterable<Buffer>]> {
  const iterator = source[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  for (let next; head.length < HEAD_BYTES && !(next = await iterator.next()).done;)
    head = Buffer.concat([head, next.value]);
  async function* whole(): AsyncGenerator<Buffer> {
    try {
      yield head;
      yield* { [Symbol.asyncIterator]: () => iterator };
    } finally {
      await iterator.return?.();
    }
  }
  return [head, whole()];
}

/** A stream costs more than a small file's content does, which tells in a folder of thousands. */
async function* inOneChunk(file: string): AsyncGenerator<Buffer> {
  // Ctrl-C is heard only between turns of the event loop.
  await nextTurn();
  yield readFileSync(file);
}

/** A file's bytes, unzipped, and what they look like; `undefined` for binary data of any other kind. */
export async function openFile(
  { path, size = Infinity }: TraceFile,
  chunkBytes = CHUNK_BYTES,
): Promise<Opened | undefined> {
  const stream = size > CHUNK_BYTES ? createReadStream(path, { highWaterMark: chunkBytes }) : undefined;
  let [head, chunks] = await peek(stream ?? inOneChunk(path));
  if (head[0] === 0x1f && head[1] === 0x8b) {
    // A failure reaches the reader through the stream.
    [head, chunks] = await peek(pipeline(chunks, createGunzip({ chunkSize: CHUNK_BYTES }), () => {}));
  }
  // An export opens with the same byte as a blank line, but its tags and lengths are bytes that text lacks.
  const binary = NOT_IN_TEXT.some((byte) => head.subarray(0, HEAD_BYTES).includes(byte));
  if (!binary || (head[0] === 0xff && head[1] === 0xfe)) return { format: "text", chunks };
  if (head[0] === NEWLINE) return { format: "protobuf", chunks };
  if (head[4] === NEWLINE && head[0]! < 0x10) return { format: "framed", chunks };
  stream?.destroy();
  return undefined;
}

/** Bytes that wait for the rest of their record. */
class Pending {
  size = 0;
  #chunks: Buffer[] = [];

  add(chunk: Buffer, what: string): void {
    this.#chunks.push(chunk);
    this.size += chunk.length;
    if (this.size > MAX_RECORD_BYTES)
      throw new Malformed(`${tooLarge(what, MAX_RECORD_BYTES)}. Split it into JSON Lines.`);
  }

  take(): Buffer {
    this.size = 0;
    const chunks = this.#chunks.splice(0);
    return chunks.length === 1 ? chunks[0]! : Buffer.concat(chunks);
  }
}

/** The lines of a text, without their line feeds, a batch at a time. A last line that has none is included. */
export async function* lineBatches(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer[]> {
  const pending = new Pending();
  for await (const chunk of chunks) {
    const lines: Buffer[] = [];
    let start = 0;
    for (let end; (end = chunk.indexOf(NEWLINE, start)) !== -1; start = end + 1) {
      const line = chunk.subarray(start, end);
      if (pending.size > 0) pending.add(line, "the line");
      lines.push(pending.size > 0 ? pending.take() : line);
    }
    yield lines;
    if (start < chunk.length) pending.add(chunk.subarray(start), "the line");
  }
  if (pending.size > 0) yield [pending.take()];
}

export async function* protobufMessages({ format, chunks }: Opened): AsyncGenerator<Buffer> {
  const pending = new Pending();
  let needed = format === "framed" ? 4 : Infinity;
  for await (const chunk of chunks) {
    pending.add(chunk, "the protobuf message");
    if (pending.size < needed) continue;
    let rest = pending.take();
    while ((needed = 4 + (rest.length < 4 ? 0 : rest.readUInt32BE())) <= rest.length) {
      yield rest.subarray(4, needed);
      rest = rest.subarray(needed);
    }
    pending.add(rest, "the protobuf message");
  }
  if (format === "protobuf") yield pending.take();
  else if (pending.size > 0) throw new Malformed("the last protobuf message is cut off");
}
