import type { Output } from "./reporter.ts";
import { printable } from "./text.ts";

const CODES = { pass: 32, fail: 31, inconclusive: 33, tool: 36, bold: 1, dim: 2 };

export interface Layout {
  paint: (style: keyof typeof CODES, text: string) => string;
  /** Columns to fill. Without a terminal there is no limit, so that a message stays whole for grep. */
  width: number;
}

export const PLAIN: Layout = { paint: (_style, text) => text, width: Infinity };

export function layoutFor({ colour, terminal }: Output, indent: number): Layout {
  return {
    paint: colour ? (style, text) => `\x1b[${CODES[style]}m${text}\x1b[0m` : PLAIN.paint,
    width: terminal ? Math.max(40, terminal.columns - indent - 1) : Infinity,
  };
}

/** Someone else's text as printable lines, broken at spaces. */
export function wrap(text: string, width: number): string[] {
  const lines: string[] = [];
  for (const paragraph of text.split(/\r?\n/)) {
    let line = "";
    for (const word of paragraph.length <= width ? [paragraph] : paragraph.split(/(?= )/)) {
      if (line.length + word.length > width && line.trim() !== "") {
        lines.push(line);
        line = word.trimStart();
      } else line += word;
    }
    lines.push(line);
  }
  return lines.map(printable);
}
