import type { Finding } from "../../rules/finding.ts";
import { shorten } from "../../run/values.ts";
import type { OutlineRow } from "../outline.ts";
import type { Layout } from "./layout.ts";
import { formatDuration, MARKS, plural, printable } from "./text.ts";

/** A run of up to this many rows is drawn whole; a longer one, around its marked rows. */
const WHOLE_ROWS = 20;
const SHOWN_MARKS = 10;
const CONTEXT_ROWS = 2;
const WIDEST = 140;
/** Any white space but a lone space, which needs no replacing. */
const SPACING = /\s{2,}|[^\S ]/g;

/** The run as a small tree, with the rows that findings point at marked. */
export function drawOutline(
  rows: readonly OutlineRow[],
  findings: readonly Finding[],
  layout: Layout,
): string[] {
  const blame = new Map<unknown, Finding["verdict"]>();
  for (const { call, spanIds = [], verdict } of findings) {
    for (const key of [call, ...spanIds]) {
      if (key !== undefined && blame.get(key) !== "fail") blame.set(key, verdict);
    }
  }
  const marks = rows.map((row) => blame.get(row.call) ?? blame.get(row.spanId));
  const shown = rowsToShow(marks);
  const { paint } = layout;
  const lines: string[] = [];
  let next = 0;
  for (const index of shown) {
    if (index > next) lines.push(paint("dim", `  ┆  ${plural(index - next, "step")}`));
    next = index + 1;
    const [row, mark] = [rows[index]!, marks[index]];
    const corner = index === rows.length - 1 ? "└─" : index === 0 ? "┌─" : "├─";
    const branch = `${"│  ".repeat(Math.min(row.depth ?? 0, 5))}${corner} `;
    const room = Math.min(layout.width, WIDEST) - branch.length - 2;
    const text = drawRow(row, mark, { paint, width: room });
    lines.push(`${mark ? paint(mark, MARKS[mark]) : " "} ${paint("dim", branch)}${text}`);
  }
  return lines;
}

function rowsToShow(marks: readonly unknown[]): number[] {
  const all = [...marks.keys()];
  if (all.length <= WHOLE_ROWS) return all;
  const marked = all.filter((index) => marks[index]).slice(0, SHOWN_MARKS);
  const reach = marked.length > 0 ? CONTEXT_ROWS : WHOLE_ROWS / 2 - 1;
  const anchors = marked.length > 0 ? marked : [0, all.length - 1];
  return all.filter(
    (index) =>
      index === 0 || index === all.length - 1 || anchors.some((anchor) => Math.abs(anchor - index) <= reach),
  );
}

function drawRow(row: OutlineRow, mark: Finding["verdict"] | undefined, { paint, width }: Layout): string {
  const { kind, name = "", text = "", result, call, failed, durationMs } = row;
  const title = printable(shorten(kind === "tool" ? `#${call} ${name}` : `${kind} ${name}`.trim(), 60));
  const facts = [failed && "failed", durationMs !== undefined && formatDuration(durationMs)].filter(Boolean);
  const tail = facts.map((fact) => `  ${fact}`).join("");
  const body = (result === undefined ? text : `${text} → ${result}`).replace(SPACING, " ").trim();
  const detail = body && `  ${shorten(printable(body), Math.max(8, width - title.length - tail.length - 2))}`;
  const style = mark ?? (kind === "tool" ? "tool" : "dim");
  return paint(style, title) + (kind === "model" ? paint("dim", detail) : detail) + paint("dim", tail);
}
