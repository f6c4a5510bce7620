import type { Verdict } from "../../rules/finding.ts";
import type { Result } from "../result.ts";
import type { Rate } from "../statistics/rates.ts";
import type { Summary } from "../summary.ts";

/** Controls, line breaks, marks that reorder text, and the code points that XML forbids. */
export const UNPRINTABLE = /[\p{Cc}\p{Cs}\u2028\u2029\u202a-\u202e\u2066-\u2069\ufffe\uffff]/gu;

/** Most text has nothing to escape, and one search tells that sooner than three replacements. */
const MAY_ACT = new RegExp(`${UNPRINTABLE.source}|::|##`, "u");

const NAMED: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": " " };

export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/**
 * Someone else's text as one line that can only be read: a terminal finds no escape sequence in it,
 * and a CI runner no `::command::` or `##[command]`.
 */
export function printable(text: string): string {
  if (!MAY_ACT.test(text)) return text;
  return text
    .replace(UNPRINTABLE, (character) => NAMED[character] ?? unicodeEscape(character))
    .replace(/^(\s*)::/, "$1\\::")
    .replace(/##(vso)?\[/g, "##$1\\[");
}

export const MARKS: Record<Verdict, string> = { pass: "✓", fail: "✗", inconclusive: "?" };

export function plural(count: number, noun: string): string {
  return `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatDuration(milliseconds: number): string {
  if (milliseconds < 1) return "<1 ms";
  return milliseconds < 999.5 ? `${Math.round(milliseconds)} ms` : `${(milliseconds / 1000).toFixed(1)} s`;
}

/** Only all is 100%, and only none is 0%. */
export function percent(share: number): string {
  const whole = Math.round(share * 100);
  if (whole === 0 && share > 0) return "<1%";
  return whole === 100 && share < 1 ? ">99%" : `${whole.toLocaleString("en-US")}%`;
}

export function formatInterval({ low, high }: Rate): string {
  return `${Math.floor(low * 100)}–${Math.ceil(high * 100)}%`;
}

export function formatPassRate(rate: NonNullable<Result["passRate"]>): string {
  const required = rate.required < 1 ? `, needs ${percent(rate.required)}` : "";
  return `${rate.count} of ${rate.of} passed, 95% interval ${formatInterval(rate)}${required}`;
}

export function formatCost(cost: number): string {
  return cost.toLocaleString(
    "en-US",
    cost < 1 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 2 },
  );
}

type Counts = Pick<Summary, "failed" | "inconclusive" | "passed">;

/** The counts that are not zero, worst first. */
export function countsOf({ failed, inconclusive, passed }: Counts): [Verdict, string][] {
  const counts: [Verdict, number, string][] = [
    ["fail", failed, "failed"],
    ["inconclusive", inconclusive, "inconclusive"],
    ["pass", passed, "passed"],
  ];
  return counts
    .filter(([, count]) => count > 0)
    .map(([verdict, count, word]) => [verdict, `${count.toLocaleString("en-US")} ${word}`]);
}

/** What a summary says besides its counts. */
export function remarksOn({ skipped, passK, cost, interrupted }: Summary): string[] {
  const remarks: string[] = [];
  if (passK) {
    const shown = [...passK.entries()].filter(([index]) => index < 4 || index === passK.length - 1);
    remarks.push(shown.map(([index, chance]) => `pass^${index + 1} ${chance.toFixed(4)}`).join(" · "));
  }
  if (cost) remarks.push(`Model cost ${formatCost(cost)}`);
  if (skipped > 0) remarks.push(`${plural(skipped, "judge check")} skipped`);
  if (interrupted) remarks.push("Stopped before the end");
  return remarks;
}
