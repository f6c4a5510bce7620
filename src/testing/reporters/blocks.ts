// What a report says beyond its results, in a form that the terminal and Markdown both draw.
import { shorten } from "../../run/values.ts";
import { type Layout, wrap } from "./layout.ts";
import { printable } from "./text.ts";

/** Our own words, a count, or someone else's text. */
export type Piece = string | number | { quoted: string };

export type Block =
  | { heading: string }
  | { line: Piece[] }
  | { head: string[]; rows: Piece[][] }
  /** Each line begins with "+", "-" or a space. */
  | { diff: string[] };

const WIDEST_CELL = 60;

export function wordsOf(piece: Piece, quote: (text: string) => string): string {
  if (typeof piece === "object") return quote(piece.quoted);
  return typeof piece === "number" ? piece.toLocaleString("en-US") : piece;
}

/** A line that names the first of `count` things. Nothing when there are none. */
export function listing(label: string, names: readonly string[], count = names.length, shown = 5): Block[] {
  if (count === 0) return [];
  const listed = names.slice(0, shown).flatMap((quoted, index) => [index ? ", " : "", { quoted }]);
  const rest = count - Math.min(shown, names.length);
  return [{ line: [`${label} (`, count, "): ", ...listed, rest > 0 ? ` and ${rest} more` : ""] }];
}

function drawTable(head: string[], rows: Piece[][], { paint }: Layout): string[] {
  const cellOf = (piece: Piece): string => wordsOf(piece, (text) => printable(shorten(text, WIDEST_CELL)));
  const cells = [head, ...rows.map((row) => row.map(cellOf))];
  const widths = head.map((_, column) => cells.reduce((most, row) => Math.max(most, row[column]!.length), 0));
  return cells.map((row, index) => {
    const padded = row.map((cell, column) =>
      typeof rows[0]?.[column] === "number" ? cell.padStart(widths[column]!) : cell.padEnd(widths[column]!),
    );
    const line = `  ${padded.join("  ")}`.trimEnd();
    return index === 0 ? paint("dim", line) : line;
  });
}

export function drawBlocks(blocks: readonly Block[], layout: Layout): string[] {
  const { paint, width } = layout;
  const drawBlock = (block: Block): string[] => {
    if ("heading" in block) return [paint("bold", block.heading)];
    if ("head" in block) return drawTable(block.head, block.rows, layout);
    if ("line" in block) {
      const text = block.line.map((piece) => wordsOf(piece, printable)).join("");
      return wrap(text, width).map((line) => `  ${line}`);
    }
    const styles: Record<string, "pass" | "fail"> = { "+": "pass", "-": "fail" };
    return block.diff.map((line) => `    ${paint(styles[line[0]!] ?? "dim", printable(line))}`);
  };
  return blocks.flatMap((block, index) => {
    const next = blocks[index + 1];
    const joined = next && "line" in block && ("line" in next || "diff" in next);
    return joined ? drawBlock(block) : [...drawBlock(block), ""];
  });
}
