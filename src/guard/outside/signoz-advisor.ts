import { formatMoney } from "../../rules/plan-rules.ts";
import type { SignozClient } from "../../signoz/client.ts";
import { countViolations, type Spend, spendOf } from "../../signoz/history.ts";
import { windowOfLast } from "../../signoz/query.ts";
import { SignozError } from "../../signoz/signoz-error.ts";
import type { Advisor } from "../guard.ts";

const LIMIT_MS = 200;

function describeSpend({ run, otherRunsAverage, otherRunsMost }: Spend): string | undefined {
  const money = (cents: number): string => formatMoney(Math.round(cents) / 100, undefined);
  if (otherRunsMost === 0) return run === 0 ? undefined : `This run has spent ${money(run)}.`;
  return `This run has spent ${money(run)}; the agent's earlier runs spent ${money(otherRunsAverage)} on average, and ${money(otherRunsMost)} at most.`;
}

export function createAdvisor(client: SignozClient, lookbackMs: number): Advisor {
  let warned = false;
  /** A wrong key would otherwise look like a slow SigNoz for ever. */
  const leaveOut = (error: unknown): undefined => {
    if (warned || !(error instanceof SignozError) || error.passing) return;
    warned = true;
    process.emitWarning(`Spanwarden decides without SigNoz. ${error.message} ${error.cure}`);
  };

  return async (subject) => {
    const signal = AbortSignal.timeout(LIMIT_MS);
    // A login goes on past the signal, so the wait itself is bounded too.
    const late = new Promise<undefined>((resolve) =>
      signal.addEventListener("abort", () => resolve(undefined)),
    );
    const window = windowOfLast(lookbackMs);
    const counting = countViolations(client, subject, window, signal).catch(leaveOut);
    const spending = spendOf(client, subject, window, signal).catch(() => undefined);

    const violations = await Promise.race([counting, late]);
    if (violations === undefined) return "unavailable";
    // The spend only adds to what a person is shown, so it is neither needed nor waited for otherwise.
    const spend = violations > 0 ? await Promise.race([spending, late]) : undefined;
    return { violations, detail: spend && describeSpend(spend) };
  };
}
