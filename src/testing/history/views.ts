// Suites and results as the dashboard and the HTML report show them. Times are milliseconds since 1970.
import type { Place } from "../../input/input-error.ts";
import type { Verdict } from "../../rules/finding.ts";
import { millisecondsBetween } from "../../run/run.ts";
import { usageOf } from "../../run/usage.ts";
import { shorten } from "../../run/values.ts";
import type { Material } from "../material.ts";
import type { Start } from "../reporters/reporter.ts";
import { type Outcome, passesAmong } from "../result.ts";
import type { Summary } from "../summary.ts";
import type { Graded } from "./format.ts";
import { type TraceRow, waterfallOf } from "./waterfall.ts";

export type SuiteState = "running" | "finished" | "interrupted";

export interface SuiteStart extends Start {
  startedAt: number;
}

export interface Activity {
  name: string;
  activity: string;
}

export interface SuiteSummary extends SuiteStart {
  id: string;
  state: SuiteState;
  /** Provisional while the suite runs: a late span may change a verdict. */
  counts: Record<Verdict, number>;
  summary: Summary | undefined;
}

export interface ResultRow {
  /** Its address within the suite. */
  index: number;
  name: string;
  verdict: Verdict;
  /** The first finding that has the result's verdict. */
  cause: { rule: string; message: string } | undefined;
  attempts: number;
  passes: number;
  /** These two are the mean over the attempts, or `null` unless each of them says. */
  durationMs: number | null;
  tokens: number | null;
}

export interface SuiteView extends SuiteSummary {
  activities: Activity[];
  /** `trend` is the scenario's verdicts in the last suites up to this one, oldest first. */
  rows: (ResultRow & { trend?: Verdict[] })[];
}

export interface AttemptView extends Omit<Outcome, "outline">, Pick<Material, "input" | "judgements"> {
  modelCalls: number | null;
  toolCalls: number;
  inputTokens: number | null;
  outputTokens: number | null;
  trace: TraceRow[];
}

export interface ResultView {
  name: string;
  verdict: Verdict;
  place: Place | undefined;
  tags: string[] | undefined;
  attempts: AttemptView[];
}

/** One scenario's result in one suite. */
export interface PastResult extends ResultRow {
  suiteId: string;
  startedAt: number;
}

function mean(amounts: (number | null | undefined)[]): number | null {
  if (!amounts.every((amount) => typeof amount === "number")) return null;
  return Math.round(amounts.reduce((sum, amount) => sum + amount, 0) / amounts.length);
}

function tokensOf({ run }: Material): number | null {
  const { inputTokens, outputTokens } = usageOf(run);
  return inputTokens.total === null || outputTokens.total === null
    ? null
    : inputTokens.total + outputTokens.total;
}

/** For a recorded run, which nobody timed, it is the length of its trace. */
function durationOf({ durationMs }: Outcome, material: Material | undefined): number | undefined {
  const { startNs, endNs } = material?.run ?? {};
  return durationMs ?? (startNs && endNs ? millisecondsBetween(startNs, endNs) : undefined);
}

export function resultRow(index: number, { result, materials }: Graded): ResultRow {
  const { name, verdict, findings, attempts = [result] } = result;
  const finding = findings.find((each) => each.verdict === verdict);
  return {
    index,
    name,
    verdict,
    cause: finding && { rule: finding.rule, message: shorten(finding.message, 200) },
    attempts: attempts.length,
    passes: passesAmong(attempts),
    durationMs: mean(attempts.map((outcome, at) => durationOf(outcome, materials[at]))),
    tokens: materials.length > 0 ? mean(materials.map(tokensOf)) : null,
  };
}

export function countVerdicts(rows: readonly ResultRow[]): Record<Verdict, number> {
  const counts = { pass: 0, fail: 0, inconclusive: 0 };
  for (const { verdict } of rows) counts[verdict]++;
  return counts;
}

function attemptView(
  { verdict, findings, skipped, notes, traceId, traceUrl, durationMs }: Outcome,
  material: Material | undefined,
): AttemptView {
  const { run, input, reply, judgements } = material ?? {};
  const usage = run && usageOf(run);
  return {
    verdict,
    findings,
    skipped,
    notes,
    traceId,
    traceUrl,
    durationMs,
    input,
    reply,
    judgements,
    modelCalls: usage?.modelCalls.total ?? null,
    toolCalls: run?.toolCalls.length ?? 0,
    inputTokens: usage?.inputTokens.total ?? null,
    outputTokens: usage?.outputTokens.total ?? null,
    trace: run ? waterfallOf(run, findings) : [],
  };
}

export function resultView({ result, materials }: Graded): ResultView {
  const { name, verdict, place, tags, attempts = [result] } = result;
  return {
    name,
    verdict,
    place,
    tags,
    attempts: attempts.map((outcome, index) => attemptView(outcome, materials[index])),
  };
}
