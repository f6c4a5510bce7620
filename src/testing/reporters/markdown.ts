import { shorten } from "../../run/values.ts";
import { passesAmong, type Result } from "../result.ts";
import { explain, listOf } from "./explain.ts";
import type { Output, Reporter } from "./reporter.ts";
import { countsOf, formatDuration, plural, printable, remarksOn } from "./text.ts";

const ICONS = { pass: "✅", fail: "❌", inconclusive: "⚠️" };

/** Characters for each part. Together they stay under the 65,536 of a GitHub comment. */
const ROOM = { problems: 10_000, passes: 8000, details: 40_000 };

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

function row({ name, verdict, findings, attempts, skipped, traceUrl }: Result): string {
  const rules = listOf([...new Set(findings.map(({ rule }) => rule))].map(code), 5);
  const rate = attempts ? ` (${passesAmong(attempts)} of ${attempts.length} passed)` : "";
  const title = traceUrl ? `${code(name)} ([trace](<${traceUrl}>))` : code(name);
  const cells = [title, `${ICONS[verdict]} ${verdict}${rate}${skipped ? ", judge skipped" : ""}`, rules];
  return `| ${cells.map((cell) => cell.replace(/\\*\|/g, "\\|")).join(" | ")} |\n`;
}

function section(result: Result): string {
  const body = shorten(explain(result).join("\n"), 8000);
  const fence = fenceFor(body, 3);
  return `\n### ${ICONS[result.verdict]} ${code(result.name)}\n\n${fence}text\n${body}\n${fence}\n`;
}

export function createReporter(output: Output): Reporter {
  const parts = { problems: "", passes: "", details: "" };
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
    onEnd(summary) {
      const counts = countsOf(summary);
      const title = `${ICONS[counts[0]![0]]} Spanwarden: ${counts.map(([, text]) => text).join(", ")}`;
      const remarks = [`${plural(summary.total, noun)} in ${formatDuration(summary.durationMs)}`];
      const rows = parts.problems + parts.passes;
      output.write(
        [
          `## ${title}\n\n${[...remarks, ...remarksOn(summary)].join(". ")}.\n`,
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
