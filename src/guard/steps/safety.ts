// What the guard finds by itself, with no rule: calls that might happen twice, and rejected ones.
import type { Finding } from "../../rules/finding.ts";
import type { Effect } from "../../rules/tools.ts";
import type { CallRequest } from "../requests.ts";
import { callKey } from "../run-state.ts";
import type { Draft } from "./draft.ts";

export const UNKNOWN_OUTCOME = "guard.unknown-outcome";
const REPEATED_CALL = "guard.repeated-call";
export const REJECTED_CALL = "guard.rejected-call";

export function safetyFindings({ state, policy }: Draft, request: CallRequest, effect: Effect): Finding[] {
  const { tool } = request;
  const findings: Finding[] = [];
  const add = (rule: string, score: number, message: string, expected: string): void => {
    findings.push({ rule, verdict: "fail", score, message, expected, call: state.history.calls.length });
  };
  const { pause, rollback } = policy.thresholds;

  const unknown = state.unknownCalls.filter((call) => call.tool === tool).map(({ callId }) => `"${callId}"`);
  if (unknown.length > 0) {
    const message = `An earlier ${tool} (call ${unknown.slice(-5).join(", ")}) may have taken effect: its outcome is unknown.`;
    add(UNKNOWN_OUTCOME, pause, message, "the earlier call's outcome, from its caller or an operator");
  }
  if (effect === "irreversible" && state.committed.size > 0 && state.committed.has(callKey(request))) {
    add(
      REPEATED_CALL,
      pause,
      `${tool} is irreversible and has already succeeded with these arguments.`,
      "using the earlier result",
    );
  }
  const rejection = state.rejected.size > 0 ? state.rejected.get(callKey(request)) : undefined;
  if (rejection) {
    const how =
      rejection.settled!.verdict === "expire" ? "was not approved in time" : "has been rejected by a person";
    const shown =
      "shown" in rejection.subject
        ? rejection.subject.shown.findings.flatMap(({ expected }) => expected ?? [])
        : [];
    add(REJECTED_CALL, Math.min(rollback, 100), `This same call ${how}.`, shown[0] ?? "a different call");
  }
  return findings;
}
