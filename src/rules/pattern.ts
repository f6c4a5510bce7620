import { RE2JS } from "re2js";

export interface Pattern {
  test(text: string): boolean;
}

/** An RE2 regular expression, which matches in linear time. Throws on bad syntax. */
export function compilePattern(source: string): Pattern {
  const compiled = RE2JS.compile(source);
  return { test: (text) => compiled.matcher(text).find() };
}
