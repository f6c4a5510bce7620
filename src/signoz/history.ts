// What the guard's own telemetry says about the past of a run and its agent.
import type { SignozClient } from "./client.ts";
import { queryTotals, quoted, type Window } from "./query.ts";

export const OURS = "resource.service.name = 'spanwarden'";
export const EVALUATIONS = `${OURS} AND name = 'policy.evaluation'`;
export const VIOLATIONS = `${EVALUATIONS} AND attribute.policy.score >= 40`;

export interface Subject {
  runId: string;
  agent: string | undefined;
}

export function byRunOrAgent({ runId, agent }: Subject): string {
  const byRun = `attribute.run.id = ${quoted(runId)}`;
  return agent ? `(${byRun} OR attribute.agent.name = ${quoted(agent)})` : byRun;
}

export async function countViolations(
  client: SignozClient,
  subject: Subject,
  window: Window,
  signal: AbortSignal,
): Promise<number> {
  // A pause that came from this very count is no violation, or one slip would renew itself for ever.
  const filter = `${VIOLATIONS} AND ${byRunOrAgent(subject)} AND attribute.policy.rules NOT CONTAINS 'signoz.earlier-violations'`;
  const query = { filter, window, expressions: ["count_distinct(span_id)"] };
  return (await queryTotals(client, query, { signal, once: true }))[0]!;
}

/** In hundredths of the plan's currency, which SigNoz does not round away. */
export interface Spend {
  average: number;
  most: number;
}

/** What the agent's runs that have ended spent. */
export async function spendOf(
  client: SignozClient,
  subject: Subject,
  window: Window,
  signal: AbortSignal,
): Promise<Spend> {
  const filter = `${OURS} AND name = 'run.execute' AND ${byRunOrAgent(subject)}`;
  const expressions = ["avg", "max"].map((name) => `${name}(attribute.run.spent_cents)`);
  const totals = await queryTotals(client, { filter, window, expressions }, { signal, once: true });
  return { average: totals[0]!, most: totals[1]! };
}
