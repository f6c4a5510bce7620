// Explanations are for a model to correct itself by, and for the person who is asked.
import { show } from "../rules/expression/values.ts";
import type { Finding } from "../rules/finding.ts";
import type { PlanStep } from "../rules/plan.ts";
import { progressOf } from "./policy.ts";
import type { GuardedCall, Recovery } from "./records.ts";
import type { RunState } from "./run-state.ts";

function describeStep({ id, description, expectedTool }: PlanStep): string {
  return `step "${id}"${description ? ` (${description})` : ""}, with ${expectedTool}`;
}

function nextStepOf(state: RunState): PlanStep | undefined {
  return state.plan && progressOf(state.plan).nextStep(state.history);
}

/** What was planned, what was tried, which rules fired and what would pass. */
export function explainFindings(
  state: RunState,
  call: { tool: string; args?: unknown },
  findings: readonly Finding[],
): string {
  const next = nextStepOf(state);
  const lines = state.plan
    ? [`Planned: ${next ? describeStep(next) : "nothing more; every step is complete"}.`]
    : [];
  lines.push(`Tried: ${call.tool}${call.args === undefined ? "" : ` with ${show(call.args)}`}.`);
  for (const { rule, message, expected, actual, cure } of findings.toSorted((a, b) => b.score - a.score)) {
    lines.push(`Rule ${rule}: ${message}`);
    if (expected)
      lines.push(
        `  Would pass: ${expected}${actual && !message.includes(actual) ? ` (now: ${actual})` : ""}.`,
      );
    if (cure) lines.push(`  To fix: ${cure}`);
  }
  return lines.join("\n");
}

function whyRefused({ approval, recovery, decided }: GuardedCall): string {
  if (decided.decision !== "pause") return "The call was refused and did not run.";
  const { verdict, note } = approval!.settled!;
  if (verdict === "reject")
    return `A person rejected the call, and it did not run.${note ? ` Their note: ${JSON.stringify(note)}` : ""}`;
  if (verdict === "expire") return "Nobody approved the call in time, and it did not run.";
  return `The call did not run: the run ${recovery ? "was rolled back" : "ended"} while it waited.`;
}

function explainRecovery(state: RunState, { checkpoint, undone }: Recovery): string {
  const { kind, call } = checkpoint;
  const where = kind === "start" ? "to its start" : `to the point after ${call!.tool}`;
  // One that is still running is undone when it ends, so its result must not be trusted.
  const undos = undone
    .filter(({ ended, decided }) => (ended ? ended.undo : decided.effect === "reversible"))
    .map(({ tool }) => tool);
  const next = nextStepOf(state);
  return [
    `The run has gone back ${where}.`,
    undos.length > 0 && `That takes back: ${undos.join(", ")}.`,
    next && `Go on from ${describeStep(next)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** For a call that will not run: the findings, and what became of the run. */
export function explainRefusal(state: RunState, call: GuardedCall | undefined): string {
  const sequel = state.ended
    ? `The run has ended${state.ended.reason ? `: ${state.ended.reason}` : "."} Make no more calls.`
    : explainRecovery(state, call!.recovery!);
  if (!call) return sequel;
  const warning = !state.ended && call.recovery?.cause === call ? " Do not repeat the call as it is." : "";
  return `${call.decided.explanation}\n${whyRefused(call)} ${sequel}${warning}`;
}
