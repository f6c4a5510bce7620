// What the root span and its children say alike.
import type { Attributes } from "@opentelemetry/api";
import { resultText, shorten } from "../../run/values.ts";
import type { Recovery } from "../records.ts";
import type { RunState } from "../run-state.ts";

const LONGEST_CONTENT = 2000;

export function cents(amount: number): number {
  return Math.round(amount * 100);
}

export function runAttributes(state: RunState): Attributes {
  return {
    "run.id": state.id,
    "agent.name": state.started.agent,
    "run.spent_cents": cents(state.history.spent),
  };
}

/** Every attribute that may quote a user, an agent or a tool goes through here. */
export function content(shared: boolean, values: Record<string, unknown>): Attributes {
  const given = shared ? Object.entries(values).filter(([, value]) => value !== undefined) : [];
  return Object.fromEntries(
    given.map(([name, value]) => [name, shorten(resultText(value), LONGEST_CONTENT)]),
  );
}

export function severityOf(score: number): string {
  if (score >= 90) return "critical";
  if (score >= 70) return "high";
  return score >= 40 ? "medium" : "low";
}

export function recoveryAction({ cause }: Recovery): string {
  if (!cause) return "operator_rollback";
  if (cause.decided.decision === "rollback") return "automatic_rollback";
  return cause.approval?.settled?.verdict === "expire" ? "expired_rollback" : "rejected_rollback";
}
