import { shorten } from "../../run/values.ts";
import { type Block, listing, type Piece } from "../reporters/blocks.ts";
import { formatInterval, percent, plural } from "../reporters/text.ts";
import { rateOf } from "../statistics/rates.ts";
import type { BackTestSummary, Change, Figures, Groups } from "./back-test.ts";
import type { LabelFigures, RuleFigures } from "./scorecard.ts";

const SHOWN_GROUPS = 10;

const COLUMNS = {
  runs: "Runs",
  paused: "Paused",
  rolledBack: "Rolled back",
  stopped: "Stopped",
  noted: "Noted",
  inconclusive: "Inconclusive",
  caught: "Caught",
  wronglyStopped: "Wrongly stopped",
} as const;
type Column = keyof typeof COLUMNS;
/** These are shown only where some rule has a figure for them. */
const RARE: readonly Column[] = ["noted", "inconclusive"];

const CHANGES: Record<Change, string> = {
  newlyFlagged: "Newly flagged",
  noLongerFlagged: "No longer flagged",
  otherFate: "Flagged by both, with another decision",
  newlyCaught: "Bad runs newly caught",
  newlyMissed: "Bad runs newly missed",
  newlyWronglyStopped: "Good runs newly stopped",
  noLongerWronglyStopped: "Good runs no longer stopped",
};

function exampleOf({ examples: [first] }: RuleFigures): Piece {
  return { quoted: shorten(first!.run, 50) + (first!.call === undefined ? "" : ` #${first!.call}`) };
}

function byRule({ fates, rules }: Figures): Block[] {
  const busy = rules.filter(({ runs }) => runs > 0);
  if (busy.length === 0) return [];
  const columns = (Object.keys(COLUMNS) as Column[]).filter((column) =>
    busy.some((rule) => (RARE.includes(column) ? rule[column] : rule[column] !== undefined)),
  );
  const { paused, rolledBack, stopped } = fates;
  const idle = rules.filter(({ runs }) => runs === 0).map(({ rule }) => rule);
  return [
    { heading: "By rule" },
    {
      head: ["Rule", ...columns.map((column) => COLUMNS[column]), "Example"],
      rows: busy.map((rule) => [
        { quoted: rule.rule },
        ...columns.map((each) => rule[each]!),
        exampleOf(rule),
      ]),
    },
    {
      line: [
        `The guard would have paused ${plural(paused, "run")}, rolled back `,
        rolledBack,
        " and stopped ",
        stopped,
        ".",
      ],
    },
    ...listing("Rules that found nothing", idle),
  ];
}

function againstLabels(labels: LabelFigures): Block[] {
  const { bad, good, caught, missed, wronglyStopped, flagged, caughtAtWrongCall, caughtInconclusively } =
    labels;
  const row = (title: string, count: number, of: number): Piece[][] =>
    of === 0 ? [] : [[title, count, of, percent(count / of), formatInterval(rateOf(count, of))]];
  const rows = [
    ...row("Bad runs caught", caught.count, bad),
    ...(caughtAtWrongCall > 0 ? row("  at the wrong call itself", caughtAtWrongCall, bad) : []),
    ...(caughtInconclusively > 0
      ? row("  only by a rule that could not tell", caughtInconclusively, bad)
      : []),
    ...row("Good runs wrongly stopped", wronglyStopped.count, good),
    ...row("Good runs flagged at any call", flagged.count, good),
  ];
  return [
    { heading: "Against the labels" },
    rows.length > 0
      ? { head: ["Measure", "Runs", "Of", "Share", "95% interval"], rows }
      : { line: ["No run is labelled good or bad."] },
    ...listing("Missed", missed.names, missed.count),
    ...listing("Wrongly stopped", wronglyStopped.names, wronglyStopped.count),
  ];
}

function againstRival(now: Figures, before: NonNullable<BackTestSummary["compared"]>): Block[] {
  const measuresOf = ({ fates, labels, rules }: Figures): Map<string, [Piece, number | undefined]> =>
    new Map(
      [
        ["Runs paused", fates.paused],
        ["Runs rolled back", fates.rolledBack],
        ["Runs stopped", fates.stopped],
        ["Bad runs caught", labels?.caught.count],
        ["Good runs wrongly stopped", labels?.wronglyStopped.count],
        ["Good runs flagged at any call", labels?.flagged.count],
        ...rules.map(({ rule, runs }) => [{ quoted: rule }, runs]),
      ].map((measure) => [JSON.stringify(measure[0]), measure as [Piece, number | undefined]]),
    );
  const [earlier, later] = [measuresOf(before), measuresOf(now)];
  const rows = [...new Map([...earlier, ...later])].flatMap(([key, [title]]): Piece[][] => {
    const [from, to] = [earlier.get(key)?.[1], later.get(key)?.[1]];
    if (from === to) return [];
    const difference = (to ?? 0) - (from ?? 0);
    const note = from === undefined ? " (new rule)" : to === undefined ? " (rule removed)" : "";
    return [[title, from ?? 0, to ?? 0, `${difference > 0 ? "+" : ""}${difference}${note}`]];
  });
  const lists = Object.entries(before.changes).flatMap(([change, { names, count }]) =>
    listing(CHANGES[change as Change], names, count),
  );
  return [
    { heading: "Compared with the other rules" },
    { line: ["Before: ", { quoted: before.file }] },
    ...(rows.length > 0 ? [{ head: ["Measure or rule", "Before", "Now", "Change"], rows }] : []),
    ...(lists.length > 0 ? lists : [{ line: ["No run fares differently."] }]),
  ];
}

function byGroup({ field, success, rates, ungrouped, unlabelled }: Groups): Block[] {
  const shaky = rates.filter(({ rate }) => rate < 1);
  const never = shaky.filter(({ count }) => count === 0).length;
  const rows = shaky
    .slice(0, SHOWN_GROUPS)
    .map((rate): Piece[] => [{ quoted: rate.name }, rate.count, rate.of, formatInterval(rate)]);
  const lines: (Piece[] | false)[] = [
    [
      `${plural(rates.length, "group")} by `,
      { quoted: field },
      `: ${rates.length - shaky.length} always succeed, ${shaky.length - never} sometimes and ${never} never.`,
    ],
    success === undefined
      ? ["A run succeeds when it passes."]
      : ["Success is read from ", { quoted: success }, "."],
    ungrouped > 0 && [`Left out: ${plural(ungrouped, "run")} with no group.`],
    unlabelled > 0 && [`Not counted as a success: ${plural(unlabelled, "run")} with no label.`],
    new Set(rates.map(({ of }) => of)).size > 1 && [
      "Groups differ in size, so pass^k goes only as far as the smallest.",
    ],
  ];
  return [
    { heading: "Reliability" },
    ...lines.flatMap((line) => (line ? [{ line }] : [])),
    ...(rows.length > 0 ? [{ head: ["Least reliable", "Succeeded", "Of", "95% interval"], rows }] : []),
  ];
}

export function describeBackTest({ fates, rules, labels, compared, groups }: BackTestSummary): Block[] {
  const figures = fates && rules && { fates, rules, labels };
  return [
    ...(figures ? byRule(figures) : []),
    ...(labels ? againstLabels(labels) : []),
    ...(figures && compared ? againstRival(figures, compared) : []),
    ...(groups ? byGroup(groups) : []),
  ];
}
