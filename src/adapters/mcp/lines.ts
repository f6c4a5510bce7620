import type { Readable } from "node:stream";

const NEWLINE = 0x0a;

/** Gives each line that is not blank. One over the limit is reported at once, and is never held in full. */
export function readLines(
  stream: Readable,
  maxBytes: number,
  on: { line(text: string): void; tooLong(): void },
): void {
  let pieces: Buffer[] = [];
  let size = 0;
  const add = (piece: Buffer): void => {
    if (size > maxBytes) return;
    size += piece.length;
    pieces.push(piece);
    if (size <= maxBytes) return;
    pieces = [];
    on.tooLong();
  };
  const endLine = (): void => {
    const text = Buffer.concat(pieces).toString();
    pieces = [];
    size = 0;
    if (/\S/.test(text)) on.line(text);
  };
  stream.on("end", endLine).on("data", (chunk: Buffer) => {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      add(chunk.subarray(start, end));
      endLine();
      start = end + 1;
    }
    add(chunk.subarray(start));
  });
}
