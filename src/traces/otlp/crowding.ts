// Counting an export's parts before it is parsed, which would take gigabytes for millions of empty ones.
import { messagesIn } from "../containers/otlp-protobuf.ts";
import { MAX_EXPORT_PARTS } from "../limits.ts";

export const TOO_CROWDED = `it has more than the limit of ${MAX_EXPORT_PARTS / 1e6} million objects and lists; export smaller batches`;

const [QUOTE, BACKSLASH, BRACE, BRACKET] = Buffer.from('"\\{[');

function containersIn(json: Buffer, most: number): number {
  let count = 0;
  for (let at = 0; at < json.length && count <= most; at++) {
    const byte = json[at];
    if (byte === BRACE || byte === BRACKET) count++;
    else if (byte === QUOTE)
      while (++at < json.length && json[at] !== QUOTE) if (json[at] === BACKSLASH) at++;
  }
  return count;
}

export function isCrowded(body: Buffer, binary: boolean): boolean {
  if (body.length <= 2 * MAX_EXPORT_PARTS) return false;
  return (binary ? messagesIn : containersIn)(body, MAX_EXPORT_PARTS) > MAX_EXPORT_PARTS;
}
