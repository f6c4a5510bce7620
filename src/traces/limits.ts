const MIB = 1024 * 1024;

/** One OTLP export, before and after unzipping. */
export const MAX_EXPORT_BYTES = 64 * MIB;
/** Its objects and lists, or protobuf messages. An empty one takes two bytes to send and a hundred to hold. */
export const MAX_EXPORT_PARTS = 4_000_000;
/** One line, JSON document or protobuf message of a file, after unzipping. */
export const MAX_RECORD_BYTES = 256 * MIB;
/** Lines of one indented JSON document, each of which is held until its end. */
export const MAX_RECORD_LINES = 10_000_000;
/** Lists and objects inside one attribute, argument or result. */
export const MAX_NESTING = 100;

export function tooLarge(what: string, limit: number): string {
  return `${what} is larger than the limit of ${limit / MIB} MiB`;
}
