import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  parseAllDocuments,
  visit,
  type YAMLError,
} from "yaml";
import { Field, type Path, type Spot } from "./field.ts";
import { InputError, type Place, type Problem } from "./input-error.ts";

/** Enough for thousands of scenarios that share anchors, and far too few for an alias bomb. */
const MAX_ALIASES = 20_000;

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
  for (const document of parseAllDocuments(text, {
    lineCounter,
    prettyErrors: false,
    merge: true,
    logLevel: "error",
  })) {
    const faults = [...tagFaults(document, text), ...document.errors.slice(0, 1).map(syntaxFault)];
    if (faults.length > 0) {
      throw new InputError(faults.map(({ offset, message }) => ({ place: placeAt(offset), message })));
    }
    const value = valueOf(document, file);
    const locate = (path: Path, spot: Spot): Place => placeAt(offsetOf(document, text, path, spot));
    if (value !== null) fields.push(new Field(value, { problems, locate }));
  }
  return fields;
}

/** The one document of a file. An empty file is an empty mapping. */
export function parseYaml(text: string, file: string): Field {
  const [first, second] = parseYamlDocuments(text, file);
  if (second)
    throw new InputError([{ place: second.place, message: "This file may hold only one document." }]);
  return first ?? new Field({}, { problems: [], locate: () => ({ file }) });
}

interface Fault {
  offset: number;
  message: string;
}

function syntaxFault({ code, message, pos }: YAMLError): Fault {
  if (code === "RESOURCE_EXHAUSTION") return { offset: pos[0], message: "This is nested too deeply." };
  const quotingHelps = code === "BLOCK_AS_IMPLICIT_KEY" || code === "UNEXPECTED_TOKEN";
  const advice = quotingHelps
    ? ' If a value holds ": " or starts with a quote, { or [, put it in quotes.'
    : "";
  return { offset: pos[0], message: `${message}.${advice}` };
}

/** YAML drops a leading `!` as a tag, which would turn a negated expression into its opposite. */
function tagFaults(document: Document, text: string): Fault[] {
  const faults: Fault[] = [];
  if (!text.includes("!")) return faults;
  visit(document, (_key, node) => {
    if (!isNode(node) || node.tag === undefined) return;
    faults.push({
      offset: Math.max(0, text.lastIndexOf("!", (node.range?.[0] ?? 0) - 1)),
      message: `YAML reads "!" here as a tag and drops it. Put the whole value in quotes.`,
    });
  });
  return faults;
}

function valueOf(document: Document, file: string): unknown {
  try {
    const value: unknown = document.toJS({ maxAliasCount: MAX_ALIASES });
    // An alias inside its own anchor makes a value with no end; this throws on one.
    JSON.stringify(value);
    return value;
  } catch (error) {
    const message = error instanceof TypeError ? "An alias refers to itself." : (error as Error).message;
    throw new InputError([{ place: { file }, message }]);
  }
}

/** Where the deepest node on the path that exists begins. */
function offsetOf(document: Document, text: string, path: Path, spot: Spot): number {
  let node: unknown = document.contents;
  let key: unknown;
  for (const step of path) {
    const parent = isAlias(node) ? node.resolve(document) : node;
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

function startOf(node: unknown): number {
  return (node as Node | null)?.range?.[0] ?? 0;
}
