import { formatPlace } from "../../input/input-error.ts";
import type { Finding } from "../../rules/finding.ts";
import { addTo } from "../../run/lists.ts";
import type { Outcome, Result } from "../result.ts";
import { drawOutline } from "./draw-outline.ts";
import { type Layout, PLAIN, wrap } from "./layout.ts";
import { MARKS, plural, printable } from "./text.ts";

const SHOWN_FINDINGS = 10;
const SHOWN_ATTEMPTS = 5;
const LABEL_WIDTH = "expected  ".length;

function groupBy<Item>(items: Iterable<Item>, keyOf: (item: Item) => unknown): Item[][] {
  const groups = new Map<string, Item[]>();
  for (const item of items) addTo(groups, JSON.stringify(keyOf(item)), item);
  return [...groups.values()];
}

/** A limit has a finding at each call past it, which a reader wants as one. */
export function groupByRule(findings: readonly Finding[]): Finding[][] {
  return groupBy(findings, ({ rule, place, verdict }) => [rule, place, verdict]);
}

/** Why a result did not pass, in the one layout that every reporter uses. Each line is safe to print. */
export function explain(result: Result, layout: Layout = PLAIN): string[] {
  if (!result.attempts) return explainOutcome(result, layout);
  const { length } = result.attempts;
  const unpassed = [...result.attempts.entries()].filter(([, attempt]) => attempt.verdict !== "pass");
  const alike = groupBy(unpassed, ([, { findings }]) =>
    groupByRule(findings).map(([first]) => [first!.rule, first!.verdict, first!.place]),
  );
  return paragraphs(
    alike.map((attempts) => {
      const heading = `${attempts.length > 1 ? "Attempts" : "Attempt"} ${listOf(
        attempts.map(([index]) => `${index + 1}`),
        SHOWN_ATTEMPTS,
      )} of ${length}`;
      return [layout.paint("dim", heading), ...explainOutcome(attempts[0]![1], layout)];
    }),
  );
}

export function listOf(items: readonly string[], shown: number): string {
  const rest = items.length - shown;
  return items.slice(0, shown).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

function paragraphs(blocks: string[][]): string[] {
  return blocks
    .filter((block) => block.length > 0)
    .flatMap((block, index) => (index ? ["", ...block] : block));
}

function explainOutcome({ findings, outline = [], traceId, traceUrl }: Outcome, layout: Layout): string[] {
  const tree = drawOutline(outline, findings, layout);
  const trace = traceUrl ?? (tree.length > 0 && traceId);
  if (trace) tree.push(layout.paint("dim", `  trace ${printable(trace)}`));
  return paragraphs([...groupByRule(findings).map((group) => explainRule(group, layout)), tree]);
}

function explainRule(findings: Finding[], layout: Layout): string[] {
  const { paint, width } = layout;
  const { rule, verdict, place } = findings[0]!;
  const where = place ? `  ${paint("dim", printable(formatPlace(place)))}` : "";
  const lines = [`${paint(verdict, MARKS[verdict])} ${paint("bold", printable(rule))}${where}`];
  const labelled = (label: string, text: string | undefined): void => {
    for (const [index, line] of (text === undefined ? [] : wrap(text, width - 2 - LABEL_WIDTH)).entries()) {
      lines.push(`  ${paint("dim", (index === 0 ? label : "").padEnd(LABEL_WIDTH))}${line}`);
    }
  };
  // Where findings differ only in a running count, the last message speaks for all.
  const distinct = groupBy(findings, ({ message, expected, actual = "" }) =>
    /^[\d,]+$/.test(actual) ? [message.replace(/\d[\d,]*/g, ""), expected] : [message, expected, actual],
  );
  for (const same of distinct.slice(0, SHOWN_FINDINGS)) {
    const { message, expected, cure } = same.at(-1)!;
    const actuals = [...new Set(same.flatMap(({ actual }) => (actual === "" ? "(empty)" : (actual ?? []))))];
    if (actuals.length > SHOWN_FINDINGS) actuals.splice(SHOWN_FINDINGS - 2, Infinity, "…", actuals.at(-1)!);
    const calls = same.flatMap(({ call }) => (call === undefined ? [] : `#${call}`));
    const at = calls.length > 0 ? ` (${listOf(calls, SHOWN_FINDINGS)})` : "";
    for (const line of wrap(message + at, width - 2)) lines.push(`  ${line}`);
    labelled("expected", expected);
    labelled("actual", actuals.join(" → ") || undefined);
    labelled("cure", cure);
  }
  const hidden = distinct.length - SHOWN_FINDINGS;
  if (hidden > 0)
    lines.push(paint("dim", `  and ${plural(hidden, "more finding")}; --reporter json has all`));
  return lines;
}
