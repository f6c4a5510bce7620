import type { Place } from "../input/input-error.ts";

export type Verdict = "pass" | "fail" | "inconclusive";

/** One thing that did not pass. */
export interface Finding {
  rule: string;
  verdict: Exclude<Verdict, "pass">;
  score: number;
  message: string;
  /** The index among the run's tool calls. Left out for a finding about the whole run. */
  call?: number;
  /** What would pass. */
  expected?: string;
  actual?: string;
  /** For an inconclusive finding: how to supply the missing evidence. */
  cure?: string;
  /** Where the rule is written. */
  place?: Place;
  /** Offending spans that are not tool calls. */
  spanIds?: string[];
}

export const DEFAULT_SCORE = 70;
export const INCONCLUSIVE_SCORE = 40;

export function verdictOf(findings: readonly Finding[]): Verdict {
  if (findings.length === 0) return "pass";
  return findings.some((finding) => finding.verdict === "fail") ? "fail" : "inconclusive";
}

export function highestScore(findings: readonly Finding[]): number {
  return findings.reduce((highest, finding) => Math.max(highest, finding.score), 0);
}
