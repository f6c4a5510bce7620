import type { ReactNode } from "react";
import type { Verdict } from "../../../src/rules/finding.ts";
import type { SuiteSummary } from "../../../src/testing/history/views.ts";
import { colourOf, type State } from "../parts/badge.tsx";
import { Bar } from "../parts/charts.tsx";

/** Worst first. */
export const VERDICTS: readonly Verdict[] = ["fail", "inconclusive", "pass"];
export const VERDICT_NAMES = { fail: "Failed", inconclusive: "Inconclusive", pass: "Passed" };

export function stateOf({ state, counts }: SuiteSummary): State {
  return state === "finished" ? (VERDICTS.find((verdict) => counts[verdict] > 0) ?? "inconclusive") : state;
}

export function gradedIn({ counts }: SuiteSummary): number {
  return counts.fail + counts.inconclusive + counts.pass;
}

export function VerdictBar({ suite }: { suite: SuiteSummary }): ReactNode {
  const parts = VERDICTS.map((verdict) => ({ amount: suite.counts[verdict], colour: colourOf(verdict) }));
  return <Bar whole={suite.total ?? gradedIn(suite)} parts={parts} />;
}

const TICK_HEIGHTS = { fail: 14, inconclusive: 10, pass: 6 };

/** A tick for each verdict, taller for a worse one. */
export function Trend({ verdicts }: { verdicts: readonly Verdict[] }): ReactNode {
  return (
    <svg
      role="img"
      aria-label={`Oldest first: ${verdicts.join(", ")}`}
      width={verdicts.length * 7}
      height="14"
      className="inline"
    >
      {verdicts.map((verdict, index) => (
        <rect
          key={index}
          x={index * 7 + 2}
          y={14 - TICK_HEIGHTS[verdict]}
          width="5"
          height={TICK_HEIGHTS[verdict]}
          rx="1"
          className={`fill-current ${colourOf(verdict)}`}
        />
      ))}
    </svg>
  );
}
