import { setTimeout as sleep } from "node:timers/promises";
import { formatMoney } from "../../rules/plan-rules.ts";
import type { SignozClient } from "../../signoz/client.ts";
import { countViolations, type Spend, spendOf } from "../../signoz/history.ts";
import { windowOfLast } from "../../signoz/query.ts";
import { SignozError } from "../../signoz/signoz-error.ts";
import type { Guard } from "../guard.ts";

const LIMIT_MS = 200;
/** A late query runs on, since cutting it off costs both sides their connection and makes the next late too. */
const GIVE_UP_MS = 5000;
/** Past this, one query at a time replaces the oldest: more would only keep a busy SigNoz behind. */
const MOST_OVERDUE = 4;

function describeSpend({ average, most }: Spend): string | undefined {
  const money = (cents: number): string => formatMoney(Math.round(cents) / 100, undefined);
  if (most === 0) return undefined;
  return `The agent's earlier runs spent ${money(average)} on average, and ${money(most)} at most.`;
}

export function attachAdvisor(guard: Guard, client: SignozClient, lookbackMs: number): void {
  /** Each with the time at which it is due. */
  const unanswered = new Map<AbortController, number>();
  let warned = false;
  /** A wrong key would otherwise look like a slow SigNoz for ever. */
  const leaveOut = (error: unknown): undefined => {
    if (warned || !(error instanceof SignozError) || error.passing) return;
    warned = true;
    process.emitWarning(`Spanwarden decides without SigNoz. ${error.message} ${error.cure}`);
  };

  const ask = <T>(query: (signal: AbortSignal) => Promise<T>): Promise<T> => {
    const asking = new AbortController();
    const timer = setTimeout(() => asking.abort(), GIVE_UP_MS).unref();
    unanswered.set(asking, performance.now() + LIMIT_MS);
    return query(asking.signal).finally(() => {
      clearTimeout(timer);
      unanswered.delete(asking);
    });
  };

  guard.advisor = async (subject) => {
    const now = performance.now();
    const overdue = [...unanswered.values()].filter((due) => due < now).length;
    if (overdue >= MOST_OVERDUE) {
      if (unanswered.size > overdue) return "unavailable";
      const [oldest] = unanswered.keys();
      if (overdue > MOST_OVERDUE) oldest!.abort();
    }
    const late = sleep(LIMIT_MS, undefined);
    const window = windowOfLast(lookbackMs);
    const counting = ask((signal) => countViolations(client, subject, window, signal)).catch(leaveOut);
    const spending =
      overdue > 0
        ? undefined
        : ask((signal) => spendOf(client, subject, window, signal)).catch(() => undefined);

    const violations = await Promise.race([counting, late]);
    if (violations === undefined) return "unavailable";
    // The spend only adds to what a person is shown, so it is neither needed nor waited for otherwise.
    const spend = violations > 0 ? await Promise.race([spending, late]) : undefined;
    return { violations, detail: spend && describeSpend(spend) };
  };
  guard.closers.push(async () => unanswered.forEach((_due, asking) => asking.abort()));
}
