import { closeSync, openSync, readSync } from "node:fs";
import { InputError } from "./input-error.ts";

const MAX_BYTES = 16 * 1024 * 1024;
const CHUNK_BYTES = 64 * 1024;

const CAUSES: Record<string, string> = {
  ENOENT: "no such file",
  EISDIR: "is a folder, not a file",
  EACCES: "permission denied",
  ERR_ENCODING_INVALID_ENCODED_DATA: "is not UTF-8 text. Save it as UTF-8.",
};

/** Turns a failure to read or decode a file into an error that names the file and the cause. */
export function unreadable(file: string, error: unknown): InputError {
  const { code = "", message } = error as NodeJS.ErrnoException;
  return new InputError([{ place: { file }, message: CAUSES[code] ?? message }]);
}

/** A pipe does not tell its size beforehand. */
function readUpToLimit(file: string): Buffer {
  const descriptor = openSync(file, "r");
  try {
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
    const chunks: Buffer[] = [];
    for (let size = 0; size <= MAX_BYTES;) {
      const read = readSync(descriptor, chunk);
      if (read === 0) return Buffer.concat(chunks);
      chunks.push(Buffer.from(chunk.subarray(0, read)));
      size += read;
    }
    throw new Error("is larger than the limit of 16 MiB. Split it.");
  } finally {
    closeSync(descriptor);
  }
}

/** Reads a scenario, rule, plan or settings file. */
export function readText(file: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readUpToLimit(file));
  } catch (error) {
    throw unreadable(file, error);
  }
}
