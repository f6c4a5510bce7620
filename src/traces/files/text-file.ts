import { InputError } from "../../input/input-error.ts";

import { type Contents, contentsOf } from "../containers/document.ts";
import { Malformed } from "../containers/fields.ts";
import { openBrackets, parseLiteral } from "../content/literal.ts";
import { MAX_RECORD_BYTES, MAX_RECORD_LINES, tooLarge } from "../limits.ts";

const OPENS_DOCUMENT = /^\s*(?:\{\s*(?:"|$)|\[\s*(?:[[{]|$))/;
/** Unreadable text that shows this is part of a recording, which is never passed over. */
const PART_OF_RECORDING =
  /"(?:span_id|spanI[dD]|resourceSpans)"\s*:|^ *traceId: '|^ *\{.{0,200}"messages"\s*:/m;

/** Reads a text file line by line: JSON Lines, indented JSON, or a program's output with spans printed in it. */
export class TextFile {
  /** The number of the last line read. */
  line = 0;
  /** The first text that was no recording. */
  stray: InputError | undefined;
  /** Whether that text opened the file, and as JSON would. */
  brokenFromStart = false;
  readonly #path: string;
  #holds: "data" | "printed" | undefined;
  #open: { lines: string[]; first: number; size: number; brackets: number } | undefined;

  constructor(path: string) {
    this.#path = path;
  }

  /** What the document that ends on this line holds, if one does. */
  read(text: string): Contents | undefined {
    this.line++;
    if (!this.#open) {
      if (/^\s*$/.test(text)) return undefined;
      if (!OPENS_DOCUMENT.test(text) || /[}\]]/.test(text.trimEnd().slice(-1))) {
        const document = parseJson(text);
        if (!(document instanceof SyntaxError)) return this.#contents(document, text, this.line);
        if (!OPENS_DOCUMENT.test(text)) return this.#unreadable(text, this.line, "this line is not JSON");
      }
      this.#open = { lines: [], first: this.line, size: 0, brackets: 0 };
    } else if (
      text.startsWith("{") &&
      !/[[,:]/.test(
        this.#open.lines
          .findLast((line) => line.trim())!
          .trimEnd()
          .slice(-1),
      )
    ) {
      // A new document begins, so the one before it was cut off.
      this.#close(true);
      this.line--;
      return this.read(text);
    }
    const open = this.#open;
    if (open.lines.push(text) > MAX_RECORD_LINES)
      throw this.#error(open.first, "the document has more than 10,000,000 lines. Split it into JSON Lines.");
    open.size += text.length + 1;
    if (open.size > MAX_RECORD_BYTES) {
      throw this.#error(
        open.first,
        `${tooLarge("the document", MAX_RECORD_BYTES)}. Split it into JSON Lines.`,
      );
    }
    open.brackets += openBrackets(text) ?? -Infinity;
    // No string goes on past its line, so one that is left open in a field marks a cut.
    return open.brackets > 0
      ? undefined
      : this.#close(open.brackets === -Infinity && /^\s*(?:["']|\w+: ['"`])/.test(text));
  }

  end(): void {
    if (this.#open) this.#close(true);
  }

  #close(unfinished: boolean): Contents | undefined {
    const { lines, first, brackets } = this.#open!;
    this.#open = undefined;
    const text = lines.join("\n");
    const document = parseJson(text);
    if (!(document instanceof SyntaxError)) return this.#contents(document, text, first);
    const printed = /^\{\s+\w+: /.test(text) ? parseLiteral(text) : undefined;
    if (printed) return this.#contents(printed, text, first);
    const position = Number(/position (\d+)/.exec(document.message)?.[1] ?? 0);
    const cutOff =
      brackets === -Infinity || (brackets > 0 && (position === 0 || position >= text.trimEnd().length));
    const line = first + (cutOff ? text.trimEnd() : text.slice(0, position)).split("\n").length - 1;
    // The parser's message may quote the text, which may hold secrets.
    const cause = cutOff
      ? `the JSON is cut off${line > first ? ` (it began on line ${first})` : ""}`
      : `the JSON is malformed: ${document.message.replace(/ in JSON.*| at position.*|, (?:\.\.\.)?".*/s, "")}`;
    // A printed span may be cut off before anything shows that it is one.
    if (this.#holds && unfinished && lines[0]!.trim() === "{") throw this.#error(line, cause);
    this.brokenFromStart ||= !this.#holds && !this.stray;
    return this.#unreadable(text, line, cause);
  }

  #contents(document: unknown, text: string, line: number): Contents | undefined {
    let contents;
    try {
      contents = contentsOf(document, `${this.#path}:${line}`);
    } catch (error) {
      throw error instanceof Malformed ? this.#error(line, error.message) : error;
    }
    if (contents.spans.length + contents.runs.length > 0) {
      this.#holds ??= contents.printed && !Array.isArray(document) ? "printed" : "data";
      if (this.#holds === "data" && this.stray) throw this.stray;
    }
    if (!contents.unknown) return contents;
    // A program's own JSON logs may well name spans.
    return this.#unreadable(this.#holds === "data" ? text : "", line, `this JSON is not ${FORMATS}`);
  }

  #unreadable(text: string, line: number, cause: string): undefined {
    if (this.#holds === "data" || PART_OF_RECORDING.test(text)) throw this.#error(line, cause);
    this.stray ??= this.#error(line, cause);
    return undefined;
  }

  #error(line: number, message: string): InputError {
    return new InputError([{ place: { file: this.#path, line }, message }]);
  }
}

export const FORMATS =
  'OTLP, Jaeger, Tempo, Zipkin, a console exporter\'s output or a transcript with "messages"';

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    return error;
  }
}
