import { RE2JS } from "re2js";

export interface Pattern {
  /** Instructions. Matching may run each of them on each character. */
  size: number;
  test(text: string): boolean;
}

/** An RE2 regular expression, which matches in linear time. Throws on bad syntax. */
export function compilePattern(source: string): Pattern {
  const compiled = RE2JS.compile(source);
  return { size: compiled.programSize(), test: (text) => compiled.matcher(text).find() };
}
