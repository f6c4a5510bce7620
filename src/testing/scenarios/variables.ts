// Puts one case's variables into a scenario. Wherever a variable lands, its text is never read as syntax.
import { RE2JS } from "re2js";
import type { Field } from "../../input/field.ts";
import { didYouMean } from "../../input/spelling.ts";
import { isRecord } from "../../run/values.ts";

export interface Variable {
  text: string;
  /** What stands for it where it is a whole value: the text, or what YAML read if that loses nothing. */
  value: unknown;
}

export type Variables = ReadonlyMap<string, Variable>;

export const PLACEHOLDER = /\{\{([^{}]+)\}\}/g;
const CEL_PARTS =
  /\/\/.*|(\b[rR])("""|'''|"|')([^]*?)\2|("""|'''|"|')((?:\\.|[^\\])*?)\4|\{\{([^{}]+)\}\}|(?:\bmatches\s*)?\(|\)/g;
const CEL_SCALAR = /^(?:-?(?:0|[1-9]\d{0,14})(?:\.\d+)?|true|false)$/;

type Lookup = (name: string) => Variable;

function inText(template: string, lookup: Lookup, quote = (text: string): string => text): string {
  return template.replace(PLACEHOLDER, (_whole, name: string) => quote(lookup(name).text));
}

function inPattern(text: string): string {
  return `(?:${RE2JS.quote(text)})`;
}

/** Inside quotes a variable is joined on as a string of its own; outside them it is one literal. */
function inExpression(source: string, lookup: Lookup): string {
  const open: string[] = [];
  const literal = (text: string): string =>
    JSON.stringify(open.some((bracket) => bracket !== "(") ? inPattern(text) : text);
  return source.replace(CEL_PARTS, (part, raw = "", rawQuote, rawBody, plainQuote, plainBody, name) => {
    if (name !== undefined) {
      const { text, value } = lookup(name);
      if (typeof value === "object") return JSON.stringify(value);
      return CEL_SCALAR.test(text) ? `(${text})` : literal(text);
    }
    const [quote, body] = [rawQuote ?? plainQuote, rawBody ?? plainBody] as [string, string | undefined];
    if (body === undefined) {
      if (part === ")") open.pop();
      else if (!part.startsWith("//")) open.push(part);
      return part;
    }
    const pieces = body.split(PLACEHOLDER);
    if (pieces.length === 1) return part;
    const joined = pieces.flatMap((piece, at) =>
      at % 2 ? literal(lookup(piece).text) : piece ? `${raw}${quote}${piece}${quote}` : [],
    );
    return joined.length > 1 ? `(${joined.join(" + ")})` : joined[0]!;
  });
}

/** A rule's message has placeholders of its own, so a variable becomes an expression that gives its text. */
function inMessage(template: string, variables: Variables): string {
  return template.replace(PLACEHOLDER, (whole, name: string) => {
    const variable = variables.get(name.trim());
    return variable ? `{{${JSON.stringify(variable.text).replaceAll("}", "\\u007d")}}}` : whole;
  });
}

/** The field's value with the variables filled in. Faults are reported on the field. */
export function fillVariables(field: Field, variables: Variables, path = ""): unknown {
  const { value } = field;
  if (Array.isArray(value)) return field.items().map((item) => fillVariables(item, variables, path));
  if (isRecord(value)) {
    const entries = Object.keys(value).map((key) => [
      key,
      fillVariables(field.at(key), variables, `${path}/${key}`),
    ]);
    return Object.fromEntries(entries);
  }
  if (typeof value !== "string" || !value.includes("{{")) return value;

  const lookup: Lookup = (written) => {
    const name = written.trim();
    if (!variables.has(name)) {
      const advice = didYouMean(name, variables.keys()) || ` There are: ${[...variables.keys()].join(", ")}.`;
      field.report(`The cases have no variable "${name}".${advice}`);
    }
    return variables.get(name) ?? { text: "", value: "" };
  };
  const place = path.replace(/^\/turns/, "");
  if (/^\/assertions\/trace\/(?:when|require|let\/.*)$/.test(place)) return inExpression(value, lookup);
  if (place === "/assertions/trace/message") return inMessage(value, variables);
  if (/^\/assertions\/output\/(?:regex|not_regex|json_schema.*\/pattern)$/.test(place))
    return inText(value, lookup, inPattern);
  const [first] = value.matchAll(PLACEHOLDER);
  return first?.[0] === value ? lookup(first[1]!).value : inText(value, lookup);
}
