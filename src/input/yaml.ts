import {
  Composer,
  type CST,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  type Node,
  Parser,
  type YAMLError,
} from "yaml";
import { Field, type Path, type Spot } from "./field.ts";
import { InputError, type Place, type Problem } from "./input-error.ts";
import { startOf, ValueReader, YamlFault } from "./yaml-value.ts";

const MAX_DEPTH = 200;
/** The parser takes hundreds of bytes for each, so the size of a file alone does not bound its memory. */
const MAX_TOKENS = 2_000_000;

/** The parser's own loop, stopped at a limit before the whole file has been taken in. */
function* tokensOf(text: string, lineCounter: LineCounter): Generator<CST.Token> {
  const parser = new Parser(lineCounter.addNewLine);
  lineCounter.addNewLine(0);
  let count = 0;
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length > MAX_DEPTH)
      throw new YamlFault(parser.offset, `This is nested more than ${MAX_DEPTH} levels deep.`);
    if (++count > MAX_TOKENS)
      throw new YamlFault(
        parser.offset,
        "The file passes the limit of 2,000,000 YAML tokens here. Split it.",
      );
  }
  yield* parser.end();
}

/** The documents of a YAML (or JSON) file, empty ones left out. They share one list of problems. */
export function parseYamlDocuments(written: string, file: string): Field[] {
  // The parser takes a lone CR for text, so a comment would swallow the rest of such a file.
  const text = written.replace(/\r(?!\n)/g, "\n");
  const lineCounter = new LineCounter();
  const placeAt = (offset: number): Place => {
    const { line, col } = lineCounter.linePos(offset);
    return { file, line, column: col };
  };
  const problems: Problem[] = [];
  const fields: Field[] = [];
  const reader = new ValueReader();
  const faults: YamlFault[] = [];
  try {
    const composer = new Composer({ schema: "core", merge: false, uniqueKeys: false, logLevel: "error" });
    for (const { contents, errors } of composer.compose(tokensOf(text, lineCounter))) {
      if (errors[0]) faults.push(syntaxFault(errors[0], text));
      const value = reader.valueOf(contents);
      if (errors[0]) break;
      const locate = (path: Path, spot: Spot): Place =>
        placeAt(offsetOf(contents, reader.targets, text, path, spot));
      if (value !== null) fields.push(new Field(value, { problems, locate }));
    }
  } catch (error) {
    if (!(error instanceof YamlFault)) throw error;
    if (faults.length === 0) faults.push(error);
  }
  const all = [...reader.tagged.map((node) => tagFault(node, text)), ...faults];
  if (all.length === 0) return fields;
  throw new InputError(all.map(({ offset, message }) => ({ place: placeAt(offset), message })));
}

/** The one document of a file. An empty file is an empty mapping. */
export function parseYaml(text: string, file: string): Field {
  const [first, second] = parseYamlDocuments(text, file);
  if (second)
    throw new InputError([{ place: second.place, message: "This file may hold only one document." }]);
  return first ?? new Field({}, { problems: [], locate: () => ({ file }) });
}

/** What pasting brings along. The parser's own words for these point away from the cause. */
const PASTED: [RegExp, string][] = [
  [/^```/, "This is a Markdown fence. Remove it, and the one at the end."],
  [/^\s*\/\//, 'A comment starts with "#", not "//".'],
  [/^[ -]*\u00a0|:\u00a0/, "This line has a no-break space. Replace it with a plain one."],
];

function syntaxFault({ code, message, pos }: YAMLError, text: string): YamlFault {
  // The parser may notice only on the next line.
  const start = text.lastIndexOf("\n", pos[0]) + 1;
  for (const offset of [start, text.lastIndexOf("\n", start - 2) + 1]) {
    const [line = ""] = text.slice(offset).split("\n", 1);
    const pasted = PASTED.find(([sign]) => sign.test(line));
    if (pasted) return new YamlFault(offset, pasted[1]);
  }
  const quotingHelps = code === "BLOCK_AS_IMPLICIT_KEY" || code === "UNEXPECTED_TOKEN";
  const advice = quotingHelps
    ? ' If a value holds ": " or starts with a quote, { or [, put it in quotes.'
    : "";
  return new YamlFault(pos[0], `${message}.${advice}`);
}

/** YAML drops a leading `!` as a tag, which would turn a negated expression into its opposite. */
function tagFault(node: Node, text: string): YamlFault {
  return new YamlFault(
    Math.max(0, text.lastIndexOf("!", startOf(node) - 1)),
    `YAML reads "!" here as a tag and drops it. Put the whole value in quotes.`,
  );
}

/** Where the deepest node on the path that exists begins. */
function offsetOf(
  root: unknown,
  targets: ValueReader["targets"],
  text: string,
  path: Path,
  spot: Spot,
): number {
  let node = root;
  let key: unknown;
  for (const step of path) {
    const parent = isAlias(node) ? targets.get(node) : node;
    const pair = isMap(parent)
      ? parent.items.find((item) => isScalar(item.key) && String(item.key.value) === step)
      : undefined;
    const child = isSeq(parent) ? parent.items[step as number] : (pair?.value ?? pair?.key);
    if (!isNode(child)) return startOf(node);
    [node, key] = [child, pair?.key];
  }
  if (spot === "key") return startOf(key ?? node);
  const start = startOf(node);
  if (spot === 0 || !isScalar(node)) return start;
  // An offset into the value maps onto the file only where no escape or folding lies between.
  const verbatim = text.slice(start, node.range?.[1]).indexOf(String(node.value).slice(0, spot + 1));
  return verbatim < 0 ? start : start + verbatim + spot;
}
