import { formatPlace } from "../../input/input-error.ts";
import { addTo } from "../../run/lists.ts";
import { drawBlocks } from "../reporters/blocks.ts";
import type { Layout } from "../reporters/layout.ts";
import { percent, plural, printable } from "../reporters/text.ts";
import { toYaml } from "../written-rule.ts";
import { FAULT_KINDS, type FaultKind } from "./faults.ts";
import type { Mutant } from "./mutants.ts";

const SHOWN_PROPOSALS = 20;
const SHOWN_MUTANTS = 2;

const TITLES: Record<FaultKind, string> = {
  drop: "A call is left out",
  repeat: "A call runs again",
  swap: "Two calls change places",
  argument: "An argument is wrong",
  fail: "A tool fails",
  tokens: "Tokens are inflated",
};

type Counts = Record<Mutant["outcome"] | "total", number>;

interface Extent {
  seed: string;
  runs: number;
  leftOut: number;
}

export interface MutationSummary extends Counts, Extent {
  byFault: Partial<Record<FaultKind, Counts>>;
}

function countsOf(mutants: readonly Mutant[]): Counts {
  const counts = { total: mutants.length, caught: 0, inconclusive: 0, survived: 0 };
  for (const { outcome } of mutants) counts[outcome]++;
  return counts;
}

export function summarise(mutants: readonly Mutant[], extent: Extent): MutationSummary {
  const byFault = FAULT_KINDS.map(
    (kind) => [kind, countsOf(mutants.filter(({ fault }) => fault === kind))] as const,
  );
  return {
    ...countsOf(mutants),
    ...extent,
    byFault: Object.fromEntries(byFault.filter(([, { total }]) => total)),
  };
}

/** Mutants that one rule would catch. Rules that break no passing run come first, then those for writes, then the busiest. */
function byProposal(mutants: readonly Mutant[]): Mutant[][] {
  const groups = new Map<string, Mutant[]>();
  for (const mutant of mutants) {
    if (mutant.outcome !== "caught") addTo(groups, JSON.stringify(mutant.proposal ?? null), mutant);
  }
  const harm = ([first]: Mutant[]): number => Math.sign(first!.proposal?.alsoFlags ?? 1);
  const writes = ([first]: Mutant[]): number => Number(first!.write);
  return [...groups.values()].sort(
    (a, b) => harm(a) - harm(b) || writes(b) - writes(a) || b.length - a.length,
  );
}

function drawGroup(mutants: Mutant[], { paint }: Layout): string[] {
  const lines = mutants.slice(0, SHOWN_MUTANTS).map(({ name, description, outcome }) => {
    const mark = outcome === "survived" ? paint("fail", "✗") : paint("inconclusive", "?");
    const doubt = outcome === "inconclusive" ? paint("dim", "  only inconclusive") : "";
    return `  ${mark} ${paint("bold", printable(name))}  ${printable(description)}${doubt}`;
  });
  if (mutants.length > SHOWN_MUTANTS)
    lines.push(paint("dim", `    and ${mutants.length - SHOWN_MUTANTS} more`));
  const { proposal } = mutants[0]!;
  if (!proposal) return [...lines, paint("dim", "    No simple rule tells this from the passing run."), ""];
  const { rule, place, alsoFlags } = proposal;
  const harm = alsoFlags > 0 ? `, but ${plural(alsoFlags, "other passing run")} would not pass it` : "";
  const yaml = toYaml([rule]).trimEnd().split("\n");
  const advice = paint("dim", `    Add to ${printable(formatPlace(place))}${harm}:`);
  return [...lines, advice, ...yaml.map((line) => `      ${paint("tool", line)}`), ""];
}

export function drawMutation(
  mutants: readonly Mutant[],
  summary: MutationSummary,
  noun: string,
  layout: Layout,
): string {
  const { total, caught, runs, leftOut, seed, byFault } = summary;
  const groups = byProposal(mutants);
  const hidden = groups.length - SHOWN_PROPOSALS;
  const rows = Object.entries(byFault).map(([kind, counts]) => [
    TITLES[kind as FaultKind],
    counts.total,
    counts.caught,
    counts.inconclusive,
    counts.survived,
  ]);
  const verdict = `${caught.toLocaleString("en-US")} of ${plural(total, "fault")} caught (${percent(caught / total)})`;
  const lines = [
    ...(groups.length > 0 ? [layout.paint("bold", "Faults that no rule catches"), ""] : []),
    ...groups.slice(0, SHOWN_PROPOSALS).flatMap((group) => drawGroup(group, layout)),
    ...(hidden > 0 ? [`  --reporter json has ${plural(hidden, "more proposal")}.`, ""] : []),
    ...drawBlocks([{ head: ["Fault", "Seeded", "Caught", "Inconclusive", "Survived"], rows }], layout),
    `${layout.paint(caught === total ? "pass" : "fail", verdict)}  ${layout.paint("dim", `in ${plural(runs, "passing run")}, seed ${printable(seed)}`)}`,
    ...(leftOut > 0 ? [`Left out: ${plural(leftOut, noun)} with no passing trace.`] : []),
  ];
  return `${lines.join("\n")}\n`;
}
