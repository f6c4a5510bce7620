import { type Block, listing, type Piece } from "../reporters/blocks.ts";
import { formatCost, formatDuration, percent, plural } from "../reporters/text.ts";
import type { Comparison, Difference, Measure } from "./compare.ts";
import { excerptOf } from "./sequence-diff.ts";

const SHOWN_NAMES = 10;
const SHOWN_DIFFERENCES = 20;
const SHOWN_DIFFS = 5;
const DIFF_LINES = 20;

const MEASURES: Record<Measure, [title: string, format: (level: number) => string]> = {
  passRate: ["pass rate", percent],
  tokens: ["tokens", (tokens) => Math.round(tokens).toLocaleString("en-US")],
  cost: ["cost", formatCost],
  durationMs: ["time", formatDuration],
};

function changeIn({ measure, before, now }: Difference): string {
  const sign = now > before ? "+" : "-";
  if (measure === "passRate") return `${sign}${Math.round(100 * Math.abs(now - before))} points`;
  return before === 0 ? "from none" : sign + percent(Math.abs(now - before) / before);
}

function rowOf(difference: Difference): Piece[] {
  const { name, measure, before, now, p, call } = difference;
  const [title, format] = MEASURES[measure];
  const reading =
    call === "shift"
      ? `shift (p ${p < 0.001 ? "< 0.001" : `= ${p.toPrecision(2)}`})`
      : "too few attempts to tell";
  return [
    name === undefined ? "Whole suite" : { quoted: name },
    title,
    format(before),
    format(now),
    changeIn(difference),
    reading,
  ];
}

function describeDifferences(differences: readonly Difference[]): Block[] {
  const [shifts, open, noise] = (["shift", "too few", "noise"] as const).map((call) =>
    differences.filter((difference) => difference.call === call),
  ) as [Difference[], Difference[], Difference[]];
  const wholeFirst = shifts.toSorted((a, b) => Number(a.name !== undefined) - Number(b.name !== undefined));
  const rows = [...wholeFirst, ...open].map(rowOf);
  const needed = open.reduce((most, { attemptsNeeded = 0 }) => Math.max(most, attemptsNeeded), 0);
  const remarks = [
    differences.length === 0 && "Pass rates, tokens, cost and time are as they were, where they are known.",
    rows.length > SHOWN_DIFFERENCES && `${rows.length - SHOWN_DIFFERENCES} more are in the JSON report.`,
    noise.length > 0 &&
      `${plural(noise.length, "difference")} could be noise, and ${noise.length > 1 ? "are" : "is"} left out.`,
    shifts.some(({ measure }) => measure === "durationMs") &&
      "Time also shifts with the load on the machine and on the model's provider.",
    needed > 0 &&
      `To tell a shift from noise, save the baseline and compare with --repeat ${needed} or more.`,
  ];
  const head = ["Scenario", "Measure", "Before", "Now", "Change", "Reading"];
  return [
    ...(rows.length > 0 ? [{ head, rows: rows.slice(0, SHOWN_DIFFERENCES) }] : []),
    ...remarks.flatMap((remark) => (remark ? [{ line: [remark] }] : [])),
  ];
}

export function describeComparison(comparison: Comparison): Block[] {
  const { file, compared, newlyFailing, sequences, differences } = comparison;
  const list = (label: string, names: string[]): Block[] => listing(label, names, names.length, SHOWN_NAMES);
  const calm = compared > 0 && newlyFailing.length === 0 ? " None newly fails." : "";
  return [
    { heading: "Against the baseline" },
    { line: [`${plural(compared, "scenario")} compared with `, { quoted: file }, `.${calm}`] },
    ...list("Newly failing", newlyFailing),
    ...list("Newly inconclusive", comparison.newlyInconclusive),
    ...list("Newly passing", comparison.newlyPassing),
    ...list("Not in the baseline", comparison.added),
    ...list("Not run", comparison.notRun),
    ...(compared > 0 ? describeDifferences(differences) : []),
    ...sequences
      .slice(0, SHOWN_DIFFS)
      .flatMap(({ name, diff }): Block[] => [
        { line: ["A new sequence of tools in ", { quoted: name }, ":"] },
        { diff: excerptOf(diff, DIFF_LINES) },
      ]),
    ...list(
      "More with a new sequence",
      sequences.slice(SHOWN_DIFFS).map(({ name }) => name),
    ),
  ];
}
