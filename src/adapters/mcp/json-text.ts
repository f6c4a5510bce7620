// JSON as it was written. Parsing and printing it again would round big numbers and hide repeated keys.
import { endOfString } from "../../traces/content/literal.ts";

interface Range {
  start: number;
  end: number;
}

interface Outline {
  /** The values directly inside the outermost object or list. */
  parts: (Range & { key: string | undefined })[];
  repeatedKeys: { key: string; depth: number }[];
  /** Numbers that JavaScript cannot hold, at any depth. */
  inexact: Range[];
}

function isInexact(literal: string): boolean {
  const value = Number(literal);
  return !Number.isFinite(value) || (!Number.isSafeInteger(value) && /^-?\d+$/.test(literal));
}

/** `text` must be a valid JSON object or list. */
export function outlineOf(text: string): Outline {
  const outline: Outline = { parts: [], repeatedKeys: [], inexact: [] };
  const tokens = /[[\]{}:"]|[-\d][-+.\deE]*|true|false|null/g;
  const colon = /\s*:/y;
  const open: (Set<string> | undefined)[] = [];
  let key: string | undefined;
  for (let match = tokens.exec(text); match; match = tokens.exec(text)) {
    const { 0: token, index: start } = match;
    if (token === ":") continue;
    if (token === "}" || token === "]") {
      open.pop();
      if (open.length === 1) outline.parts.at(-1)!.end = start + 1;
      continue;
    }
    const end =
      (tokens.lastIndex =
      colon.lastIndex =
        token === '"' ? endOfString(text, start) : tokens.lastIndex);
    if (token === '"' && colon.test(text)) {
      key = JSON.parse(text.slice(start, end)) as string;
      const keys = (open[open.length - 1] ??= new Set());
      if (keys.has(key)) outline.repeatedKeys.push({ key, depth: open.length });
      keys.add(key);
      continue;
    }
    if (open.length === 1) outline.parts.push({ key, start, end });
    if (token === "{" || token === "[") open.push(undefined);
    else if (/\d/.test(token) && isInexact(token)) outline.inexact.push({ start, end });
  }
  return outline;
}

function rangeOf(text: string, key: string): Range {
  return outlineOf(text).parts.findLast((part) => part.key === key)!;
}

/** The text of the value at a path that is known to exist. */
export function textAt(text: string, ...path: string[]): string {
  return path.reduce((outer, key) => {
    const { start, end } = rangeOf(outer, key);
    return outer.slice(start, end);
  }, text);
}

export function withField(text: string, key: string, valueText: string): string {
  const { start, end } = rangeOf(text, key);
  return text.slice(0, start) + valueText + text.slice(end);
}

export function itemsOf(listText: string): string[] {
  return outlineOf(listText).parts.map(({ start, end }) => listText.slice(start, end));
}

/** Parses an object, giving each number that would be rounded as a string of its digits. */
export function parseExactly(text: string): unknown {
  let quoted = "";
  let copied = 0;
  for (const { start, end } of outlineOf(text).inexact) {
    quoted += `${text.slice(copied, start)}"${text.slice(start, end)}"`;
    copied = end;
  }
  return JSON.parse(quoted + text.slice(copied));
}
