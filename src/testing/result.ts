import type { Place } from "../input/input-error.ts";
import { type Finding, INCONCLUSIVE_SCORE, type Verdict, verdictOf } from "../rules/finding.ts";
import type { OutlineRow } from "./outline.ts";

// Everything here is plain JSON, so that it can be printed, stored or sent as it is.

/** One graded run. */
export interface Outcome {
  verdict: Verdict;
  findings: Finding[];
  /** Checks that were switched off. */
  skipped?: string[] | undefined;
  /** Things worth knowing that are not findings, such as why there was a wait. */
  notes?: string[] | undefined;
  traceId?: string | undefined;
  /** The trace's page in SigNoz, if it was read from there. */
  traceUrl?: string | undefined;
  reply?: string | undefined;
  /** How long the agent took to reply. */
  durationMs?: number | undefined;
  /** What the run did. `check` leaves it out for a pass. */
  outline?: OutlineRow[] | undefined;
}

/** The answer for one scenario, or for one recorded run. */
export interface Result extends Outcome {
  name: string;
  place?: Place | undefined;
  tags?: string[] | undefined;
  /** With `--repeat`. The result's own findings are then those of all its attempts. */
  attempts?: Outcome[] | undefined;
}

/** Why something could not be found out, and what to do about it. */
export interface Doubt {
  cause: string;
  cure: string;
}

export function inconclusive(rule: string, { cause, cure }: Doubt): Finding {
  return { rule, verdict: "inconclusive", score: INCONCLUSIVE_SCORE, message: cause, cure };
}

/** Repeated attempts as one outcome, which passes only when every attempt does. */
export function combineAttempts(attempts: Outcome[]): Omit<Result, "name"> {
  const distinct = new Map<string, Finding>();
  for (const finding of attempts.flatMap((attempt) => attempt.findings)) {
    distinct.set(JSON.stringify(finding), finding);
  }
  const findings = [...distinct.values()];
  const notes = [...new Set(attempts.flatMap((attempt) => attempt.notes ?? []))];
  return {
    verdict: verdictOf(findings),
    findings,
    skipped: attempts[0]?.skipped,
    notes: notes.length > 0 ? notes : undefined,
    traceUrl: (attempts.find((attempt) => attempt.verdict !== "pass") ?? attempts[0])?.traceUrl,
    attempts,
  };
}

export function passesAmong(attempts: readonly Outcome[]): number {
  return attempts.filter((attempt) => attempt.verdict === "pass").length;
}
