import { findingsAtEnd } from "../../rules/evaluate.ts";
import { type FinishAnswer, stepsLeft, undosToRun } from "../answers.ts";
import type { Signature } from "../requests.ts";
import { type Draft, requireLive, requireRules } from "./draft.ts";

export function finish(draft: Draft): FinishAnswer {
  const { state, policy, now } = draft;
  if (!state.finalFindings) {
    requireRules(draft);
    const ending = {
      history: state.history,
      elapsedMs: state.elapsedMs(state.ended?.at ?? now),
      spans: undefined,
    };
    draft.emit({ type: "run_finished", findings: findingsAtEnd(policy.rulesFor(state.plan), ending) });
  }
  return {
    findings: state.finalFindings!,
    status: state.ended!.status,
    stepsLeft: stepsLeft(state),
    unknown: state.unknownCalls.map(({ callId }) => callId),
    ...(state.openUndos.size > 0 && { undo: undosToRun(state) }),
  };
}

export function stopByOperator(draft: Draft, operator: Signature): void {
  requireLive(draft);
  const note = operator.note ? ` Their note: ${JSON.stringify(operator.note)}` : "";
  draft.emit({ type: "run_stopped", reason: `An operator stopped it.${note}`, operator });
}
