import type { Finding } from "../rules/finding.ts";
import type { RuleSet } from "../rules/rule-set.ts";
import type { Run } from "../run/run.ts";
import type { Span } from "../run/span.ts";
import { resultText } from "../run/values.ts";
import { runFromSpans } from "../traces/run-from-spans.ts";
import type { Judgement } from "./judge.ts";
import type { Doubt } from "./result.ts";

/** What one outcome was graded on. It is whole, and may hold secrets. */
export interface Material {
  run: Run;
  /** A recorded run has neither `input` nor `reply`. */
  input?: unknown;
  reply?: string | undefined;
  /** Why the spans may not be all that the agent did. */
  doubt?: Doubt | undefined;
  /** What the judge said, of passes too. */
  judgements?: (Judgement & { criterion: string })[] | undefined;
  /** For a conversation: the turns that were sent. `run` is then their runs joined, and `input` their inputs. */
  turns?: Material[] | undefined;
}

export type Grader = (rules: RuleSet, run: Run) => Finding[];

/** With a doubt, only violations stand, beside the doubt itself. */
export function gradeDespite(doubt: Doubt | undefined, rules: RuleSet, run: Run, grade: Grader): Finding[] {
  return grade(rules, doubt ? { ...run, gaps: [{ missing: "spans", ...doubt }] } : run);
}

/**
 * The run as its spans tell it, between the scenario's input and the agent's reply.
 * In a turn of a conversation, any other message of the user's is history that a prompt repeats.
 */
export function attemptRun(
  traceId: string,
  spans: readonly Span[],
  input: unknown,
  reply: string | undefined,
  isTurn: boolean,
): Run {
  const run = runFromSpans(traceId, spans);
  const text = resultText(input);
  const first = run.steps.findIndex(
    (step) => step.type === "user_message" && step.text.trim() === text.trim(),
  );
  run.steps = [
    { type: "user_message", text },
    ...run.steps.filter((step, index) => (isTurn ? step.type !== "user_message" : index !== first)),
  ];
  if (reply !== undefined) {
    if (run.steps.at(-1)?.type === "reply") run.steps.pop();
    run.steps.push({ type: "reply", text: reply });
  }
  return run;
}
