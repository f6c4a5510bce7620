import type { Place } from "../input/input-error.ts";
import { type Finding, INCONCLUSIVE_SCORE, type Verdict } from "../rules/finding.ts";
import type { Change } from "./back-test/back-test.ts";
import type { Mark } from "./back-test/labels.ts";
import type { OutlineRow } from "./outline.ts";
import { type Rate, rateOf } from "./statistics/rates.ts";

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
  /** These two are left out unless the whole of them is known. */
  tokens?: number | undefined;
  cost?: number | undefined;
  conversationId?: string | undefined;
  turns?: Pick<Outcome, "traceId" | "reply" | "durationMs">[] | undefined;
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
  passRate?: (Rate & { required: number }) | undefined;
  /** Under `check`: how the run stands against its labels, and against the rules of `--compare`. */
  marks?: Mark[] | undefined;
  changes?: Change[] | undefined;
}

/** Why something could not be found out, and what to do about it. */
export interface Doubt {
  cause: string;
  cure: string;
}

export const INTERRUPTED: Doubt = {
  cause: "Interrupted before this scenario had finished.",
  cure: "Run it again.",
};

export function inconclusive(rule: string, { cause, cure }: Doubt): Finding {
  return { rule, verdict: "inconclusive", score: INCONCLUSIVE_SCORE, message: cause, cure };
}

/** Repeated attempts as one outcome. It is inconclusive when its inconclusive attempts could tip it. */
export function combineAttempts(attempts: Outcome[], required = 1): Omit<Result, "name"> {
  const passes = passesAmong(attempts);
  const unfailed = attempts.filter(({ verdict }) => verdict !== "fail").length;
  const meets = (count: number): boolean => count / attempts.length >= required;
  const verdict = meets(passes) ? "pass" : meets(unfailed) ? "inconclusive" : "fail";
  const distinct = new Map<string, Finding>();
  for (const finding of attempts.flatMap((attempt) => attempt.findings)) {
    distinct.set(JSON.stringify(finding), finding);
  }
  // Failures that the required rate allows for stay with their attempts.
  const findings = [...distinct.values()].filter(
    (finding) => verdict === "fail" || finding.verdict === verdict,
  );
  const notes = [...new Set(attempts.flatMap((attempt) => attempt.notes ?? []))];
  return {
    verdict,
    findings,
    skipped: attempts[0]?.skipped,
    notes: notes.length > 0 ? notes : undefined,
    traceUrl: (attempts.find((attempt) => attempt.verdict !== "pass") ?? attempts[0])?.traceUrl,
    passRate: { ...rateOf(passes, attempts.length), required },
    attempts,
  };
}

export function passesAmong(attempts: readonly Outcome[]): number {
  return attempts.filter((attempt) => attempt.verdict === "pass").length;
}
