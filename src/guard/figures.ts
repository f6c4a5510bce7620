// Running totals over all runs, added to in the same append as the events that they count.
import type { GuardEvent } from "./events.ts";
import type { RunState } from "./run-state.ts";

const RULE_COUNTS = ["fired", "approved", "rejected"] as const;

export interface RuleFigures extends Record<(typeof RULE_COUNTS)[number], number> {
  rule: string;
  /** Of the pauses with this rule that people answered, the share that they approved. */
  overruledShare: number | null;
}

export interface Figures {
  recoveries: {
    attempts: number;
    /** Rollbacks after which the run made progress before it was rolled back again. */
    succeeded: number;
    successRate: number | null;
    /** From a rollback to that progress. */
    meanMs: number | null;
    /** Runs that finished after recovering from their last rollback. */
    recoveredRuns: number;
  };
  pauses: {
    asked: number;
    approved: number;
    rejected: number;
    expired: number;
    approvedShare: number | null;
  };
  stoppedRuns: number;
  /** Those that fire most come first. */
  rules: RuleFigures[];
}

/** `state` is the run just before the event. */
export function countEvent(counts: Map<string, number>, event: GuardEvent, state: RunState): void {
  const count = (name: string, amount = 1): void => void counts.set(name, (counts.get(name) ?? 0) + amount);
  if (event.type === "call_decided") {
    if (event.request) count("pauses");
    if (!state.calls.has(event.callId)) for (const { rule } of event.findings) count(`fired ${rule}`);
  } else if (event.type === "approval_settled") {
    const { subject } = state.approvals.get(event.approvalId)!;
    if (!("call" in subject) || event.verdict === "void" || event.verdict === "cancel") return;
    count(event.verdict);
    if (event.verdict === "expire") return;
    for (const { rule } of subject.shown.findings)
      count(`${event.verdict === "approve" ? "approved" : "rejected"} ${rule}`);
  } else if (event.type === "run_recovered") {
    count("recovered");
    count("recoveryMs", event.durationMs);
  } else if (event.type === "rolled_back") {
    count("rollbacks");
  } else if (event.type === "run_stopped") {
    count("stoppedRuns");
  } else if (event.type === "run_finished" && !state.ended && state.recoveries.at(-1)?.recovered) {
    count("recoveredRuns");
  }
}

function ratio(part: number, whole: number): number | null {
  return whole === 0 ? null : part / whole;
}

export function figuresFrom(counts: ReadonlyMap<string, number>): Figures {
  const total = (name: string): number => counts.get(name) ?? 0;
  const ruleIds = new Set(
    [...counts.keys()].filter((name) => name.includes(" ")).map((name) => name.slice(name.indexOf(" ") + 1)),
  );
  const rules = [...ruleIds].map((rule) => {
    const [fired = 0, approved = 0, rejected = 0] = RULE_COUNTS.map((name) => total(`${name} ${rule}`));
    return { rule, fired, approved, rejected, overruledShare: ratio(approved, approved + rejected) };
  });
  const [approved, rejected, expired] = [total("approve"), total("reject"), total("expire")];
  return {
    recoveries: {
      attempts: total("rollbacks"),
      succeeded: total("recovered"),
      successRate: ratio(total("recovered"), total("rollbacks")),
      meanMs: ratio(total("recoveryMs"), total("recovered")),
      recoveredRuns: total("recoveredRuns"),
    },
    pauses: {
      asked: total("pauses"),
      approved,
      rejected,
      expired,
      approvedShare: ratio(approved, approved + rejected + expired),
    },
    stoppedRuns: total("stoppedRuns"),
    rules: rules.sort((a, b) => b.fired - a.fired),
  };
}
