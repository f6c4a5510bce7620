// Every line that `approve` and `runs` print goes through here, so an agent's text can only be read.
import { styleText } from "node:util";
import { formatMoney } from "../../rules/plan-rules.ts";
import { printable, UNPRINTABLE, unicodeEscape } from "../../testing/reporters/text.ts";

const LABEL_WIDTH = 13;
const NARROWEST = 40;

/** A label with its lines. A field that has no lines is left out. */
export type Fields = [label: string, lines: string | false | null | undefined | (string | false)[]][];

export function money(amount: number, { currency }: { currency: string | null }): string {
  return formatMoney(amount, currency ?? undefined);
}

export function timeOf(at: number): string {
  return new Date(at).toLocaleString("sv-SE");
}

export function say(line: string): void {
  console.log(printable(line));
}

/** The same value as JSON, with the controls that `JSON.stringify` leaves alone escaped too. */
export function jsonLine(value: unknown): string {
  return JSON.stringify(value).replace(UNPRINTABLE, unicodeEscape);
}

/** Wraps here, and indents, so that a long value cannot spill over and pose as a field of its own. */
function wrapped(line: string): string[] {
  if (!process.stdout.isTTY) return [line];
  const width = Math.max(NARROWEST, process.stdout.columns) - LABEL_WIDTH - 4;
  return line.match(new RegExp(`.{1,${width}}$|.{1,${width - 1}} |.{1,${width}}`, "gu")) ?? [];
}

export function block(title: string, fields: Fields): string {
  const rows = fields.flatMap(([label, lines]) =>
    [lines]
      .flat()
      .flatMap((line) =>
        line ? wrapped(printable(line)).map((part, at) => (at > 0 ? `  ${part}` : part)) : [],
      )
      .map((line, at) => `  ${(at === 0 ? label : "").padEnd(LABEL_WIDTH)}${line}`),
  );
  const heading = printable(title);
  return [
    process.stdout.isTTY && process.stdout.hasColors() ? styleText("bold", heading) : heading,
    ...rows,
  ].join("\n");
}

export function table(rows: (string | number)[][]): string {
  const cells = rows.map((row) => row.map((cell) => printable(String(cell))));
  const widths = cells[0]!.map((_, column) =>
    cells.reduce((most, row) => Math.max(most, row[column]!.length), 0),
  );
  return cells
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column]!))
        .join("  ")
        .trimEnd(),
    )
    .join("\n");
}
