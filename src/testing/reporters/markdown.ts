import { shorten } from "../../run/values.ts";
import type { Result } from "../result.ts";
import { type Block, type Piece, wordsOf } from "./blocks.ts";
import { explain, listOf } from "./explain.ts";
import type { Output, Reporter } from "./reporter.ts";
import { countsOf, formatDuration, formatPassRate, plural, printable, remarksOn } from "./text.ts";

const ICONS = { pass: "✅", fail: "❌", inconclusive: "⚠️" };

/** Characters for each part. Together they stay under the 65,536 of a GitHub comment. */
const ROOM = { blocks: 14_000, problems: 10_000, passes: 8000, details: 30_000 };

/** Code is the one place where GitHub makes no link, mention, emoji or HTML of text. */
function fenceFor(text: string, shortest: number): string {
  const runs = text.match(/`+/g) ?? [];
  return "`".repeat(runs.reduce((length, run) => Math.max(length, run.length + 1), shortest));
}

function code(text: string): string {
  const line = printable(shorten(text, 200));
  const fence = fenceFor(line, 1);
  return fence.length > 1 ? `${fence} ${line} ${fence}` : `\`${line}\``;
}

function tableRow(cells: readonly string[]): string {
  return `| ${cells.map((cell) => cell.replace(/\\*\|/g, "\\|")).join(" | ")} |\n`;
}

function fenced(body: string, language: string): string {
  const fence = fenceFor(body, 3);
  return `${fence}${language}\n${body}\n${fence}\n`;
}

function drawBlock(block: Block): string {
  const words = (pieces: Piece[]): string[] => pieces.map((piece) => wordsOf(piece, code));
  if ("heading" in block) return `### ${block.heading}\n`;
  if ("line" in block) return `${words(block.line).join("")}\n`;
  if ("diff" in block)
    return fenced(block.diff.map((line) => printable(shorten(line, 200))).join("\n"), "diff");
  const rule = block.rows[0]!.map((cell) => (typeof cell === "number" ? "---:" : "---"));
  return [block.head, rule, ...block.rows.map(words)].map(tableRow).join("");
}

function row({ name, verdict, findings, passRate, skipped, traceUrl }: Result): string {
  const rules = listOf([...new Set(findings.map(({ rule }) => rule))].map(code), 5);
  const rate = passRate ? ` (${formatPassRate(passRate)})` : "";
  const title = traceUrl ? `${code(name)} ([trace](<${traceUrl}>))` : code(name);
  const cells = [title, `${ICONS[verdict]} ${verdict}${rate}${skipped ? ", judge skipped" : ""}`, rules];
  return tableRow(cells);
}

function section(result: Result): string {
  const body = shorten(explain(result).join("\n"), 8000);
  return `\n### ${ICONS[result.verdict]} ${code(result.name)}\n\n${fenced(body, "text")}`;
}

export function createReporter(output: Output): Reporter {
  const parts = { blocks: "", problems: "", passes: "", details: "" };
  let noun = "scenario";
  let unlisted = 0;
  let unexplained = 0;
  /** Whether there was room. */
  const add = (part: keyof typeof parts, text: () => string): boolean => {
    const added = parts[part].length < ROOM[part] * 0.8 && text();
    if (!added || parts[part].length + added.length > ROOM[part]) return false;
    parts[part] += added;
    return true;
  };
  return {
    onStart({ command }) {
      if (command === "check") noun = "run";
    },
    onResult(result) {
      const passed = result.verdict === "pass";
      if (passed && noun === "run") return;
      if (!add(passed ? "passes" : "problems", () => row(result))) unlisted++;
      if (!passed && !add("details", () => section(result))) unexplained++;
    },
    onEnd(summary, blocks) {
      const cut = blocks.filter((block) => !add("blocks", () => `\n${drawBlock(block)}`)).length > 0;
      const counts = countsOf(summary);
      const title = `${ICONS[counts[0]![0]]} Spanwarden: ${counts.map(([, text]) => text).join(", ")}`;
      const remarks = [`${plural(summary.total, noun)} in ${formatDuration(summary.durationMs)}`];
      const rows = parts.problems + parts.passes;
      output.write(
        [
          `## ${title}\n\n${[...remarks, ...remarksOn(summary)].join(". ")}.\n`,
          parts.blocks,
          cut ? "\nThere was no room for the rest. The JSON report has all.\n" : "",
          rows && parts.blocks && "\n### Results\n",
          rows && `\n| Name | Verdict | Rules |\n| --- | --- | --- |\n${rows}`,
          unlisted > 0 ? `\nNot listed: ${plural(unlisted, noun)}.\n` : "",
          parts.details,
          unexplained > 0
            ? `\nNot explained here: ${plural(unexplained, noun)}. The JSON report has all.\n`
            : "",
        ].join(""),
      );
    },
  };
}
