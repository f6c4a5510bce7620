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
/** Past this, SigNoz is not keeping up, and more questions would only add to its load. */
const MOST_UNANSWERED = 32;

function describeSpend({ average, most }: Spend): string | undefined {
  const money = (cents: number): string => formatMoney(Math.round(cents) / 100, undefined);
  if (most === 0) return undefined;
  return `The agent's earlier runs spent ${money(average)} on average, and ${money(most)} at most.`;
}

export function attachAdvisor(guard: Guard, client: SignozClient, lookbackMs: number): void {
  const unanswered = new Set<AbortController>();
  let warned = false;
  /** A wrong key would otherwise look like a slow SigNoz for ever. */
  const leaveOut = (error: unknown): undefined => {
    if (warned || !(error instanceof SignozError) || error.passing) return;
    warned = true;
    process.emitWarning(`Spanwarden decides without SigNoz. ${error.message} ${error.cure}`);
  };

  guard.advisor = async (subject) => {
    if (unanswered.size >= MOST_UNANSWERED) return "unavailable";
    const late = sleep(LIMIT_MS, undefined);
    const asking = new AbortController();
    const timer = setTimeout(() => asking.abort(), GIVE_UP_MS).unref();
    unanswered.add(asking);
    const window = windowOfLast(lookbackMs);
    const counting = countViolations(client, subject, window, asking.signal).catch(leaveOut);
    const spending = spendOf(client, subject, window, asking.signal).catch(() => undefined);
    void Promise.all([counting, spending]).then(() => {
      clearTimeout(timer);
      unanswered.delete(asking);
    });

    const violations = await Promise.race([counting, late]);
    if (violations === undefined) return "unavailable";
    // The spend only adds to what a person is shown, so it is neither needed nor waited for otherwise.
    const spend = violations > 0 ? await Promise.race([spending, late]) : undefined;
    return { violations, detail: spend && describeSpend(spend) };
  };
  guard.closers.push(async () => unanswered.forEach((asking) => asking.abort()));
}
