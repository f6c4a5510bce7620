import { MAX_NESTING } from "../limits.ts";

/** The index just past the quote that closes the string opening at `start`; -1 when none does. */
export function endOfString(text: string, start: number): number {
  for (let end = start; (end = text.indexOf(text[start]!, end + 1)) !== -1;) {
    let slashes = 0;
    while (text[end - 1 - slashes] === "\\") slashes++;
    if (slashes % 2 === 0) return end + 1;
  }
  return -1;
}

/** How many more brackets the text opens than it closes; `undefined` when it ends inside a string. */
export function openBrackets(text: string): number | undefined {
  let open = 0;
  for (let at = 0; at < text.length; at++) {
    const char = text[at];
    if (char === "{" || char === "[") open++;
    else if (char === "}" || char === "]") open--;
    else if (char === '"' || char === "'" || char === "`") {
      at = endOfString(text, at) - 1;
      if (at < 0) return undefined;
    }
  }
  return open;
}

const WORDS = new Map<string, unknown>(
  Object.entries({ True: true, true: true, False: false, false: false, None: null, null: null }),
);
const ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t", b: "\b", f: "\f", v: "\v" };
const ESCAPE = /\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|U(00(?:0[\da-fA-F]|10)[\da-fA-F]{4})|(.))/gs;
const NUMBER = /-?\d+(?:\.\d*)?(?:e[+-]?\d+)?/iy;
const NAME = /[A-Za-z_$][\w$]*/y;
// What Node prints in place of a value, before an object, and where it cuts a string or a list short.
const ELIDED = /undefined|NaN|-?Infinity|\[(?:Object|Array|Circular \*\d+)\]/y;
const CLASS_NAME = /(?:\[Object: null prototype\]|[A-Za-z_]\w*) (?=\{)/y;
const CUT_SHORT = /\.\.\. \d+ more (?:item|character)s?/y;

class NotLiteral extends Error {}

class LiteralReader {
  readonly #text: string;
  #at = 0;

  constructor(text: string) {
    this.#text = text;
  }

  /** The next character that is not white space; "" at the end. */
  peek(): string {
    while (this.#text.charCodeAt(this.#at) <= 32) this.#at++;
    return this.#text.charAt(this.#at);
  }

  value(depth: number): unknown {
    if (depth > MAX_NESTING) throw new NotLiteral();
    if (this.#match(ELIDED)) return undefined;
    this.#match(CLASS_NAME);
    if (this.#take("{")) return Object.fromEntries(this.#items("}", () => this.#entry(depth)) ?? []);
    if (this.#take("[")) return this.#items("]", () => this.value(depth + 1));
    if (this.#take("(")) return this.#items(")", () => this.value(depth + 1));
    if (/["'`]/.test(this.peek())) return this.#string();
    const number = this.#match(NUMBER);
    if (number) return Number(number);
    const word = WORDS.get(this.#match(NAME) ?? "");
    if (word === undefined) throw new NotLiteral();
    return word;
  }

  #entry(depth: number): [string, unknown] {
    const key = this.#match(NAME) ?? this.#match(NUMBER) ?? this.#string();
    if (key === undefined || !this.#take(":")) throw new NotLiteral();
    return [key, this.value(depth + 1)];
  }

  #items<Item>(close: string, read: () => Item): Item[] | undefined {
    const items: Item[] = [];
    let whole = true;
    while (!this.#take(close)) {
      if (this.#match(CUT_SHORT)) whole = false;
      else items.push(read());
      if (!this.#take(",") && this.peek() !== close) throw new NotLiteral();
    }
    return whole ? items : undefined;
  }

  #string(): string | undefined {
    let joined = "";
    do {
      const end = /["'`]/.test(this.peek()) ? endOfString(this.#text, this.#at) : -1;
      if (end === -1) throw new NotLiteral();
      joined += unescape(this.#text.slice(this.#at + 1, end - 1));
      this.#at = end;
    } while (this.#take("+"));
    return this.#match(CUT_SHORT) ? undefined : joined;
  }

  #take(char: string): boolean {
    if (this.peek() !== char) return false;
    this.#at++;
    return true;
  }

  #match(pattern: RegExp): string | undefined {
    this.peek();
    pattern.lastIndex = this.#at;
    const found = pattern.exec(this.#text)?.[0];
    this.#at += found?.length ?? 0;
    return found;
  }
}

function unescape(text: string): string {
  return text.replace(ESCAPE, (_, x?: string, u?: string, long?: string, char = "") => {
    const code = x ?? u ?? long;
    return code ? String.fromCodePoint(parseInt(code, 16)) : (ESCAPES[char as string] ?? (char as string));
  });
}

/** Reads data as Python's `repr` or Node's `console.dir` prints it; `undefined` when it is anything else. */
export function parseLiteral(text: string): unknown {
  const reader = new LiteralReader(text);
  try {
    const value = reader.value(0);
    return reader.peek() === "" ? value : undefined;
  } catch (error) {
    if (error instanceof NotLiteral) return undefined;
    throw error;
  }
}

/** The string that Python printed after `name=`, as in `Message(content='Hi')`. */
export function printedField(text: string, name: string): string | undefined {
  const found = new RegExp(`(?:^|[ (])${name}=(?=["'])`).exec(text);
  if (!found) return undefined;
  const start = found.index + found[0].length;
  const end = endOfString(text, start);
  return end === -1 ? undefined : unescape(text.slice(start + 1, end - 1));
}
