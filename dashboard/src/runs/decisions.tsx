import type { ReactNode } from "react";
import type { Settlement } from "../../../src/guard/events.ts";
import type { DecisionView, RunView } from "../../../src/guard/views.ts";
import { Badge } from "../parts/badge.tsx";
import { Name, Value } from "../parts/code.tsx";
import { Account, Findings } from "../parts/findings.tsx";
import { count, money, visible } from "../parts/format.ts";
import { Empty } from "../parts/layout.tsx";
import { Clock } from "../parts/time.tsx";
import { useMore } from "../parts/use-more.tsx";

export const SETTLEMENTS: Record<Settlement, string> = {
  approve: "Approved",
  reject: "Rejected",
  expire: "Expired unanswered",
  cancel: "Withdrawn by the agent",
  void: "No longer needed",
};

export function signed({ by, note }: { by?: string | undefined; note?: string | undefined }): string {
  return `${by ? ` by ${by}` : ""}${note ? `: “${note}”` : ""}`;
}

function Decision({ decision, run }: { decision: DecisionView; run: RunView }): ReactNode {
  const { at, callId, tool, argsText, score, findings, explanation, price, shadow, outcome, approval } =
    decision;
  const accounts = explanation ? run.accounts.filter((account) => account.callId === callId) : [];
  const rollback = decision.decision !== "allow" && run.rollbacks.find((each) => each.callId === callId);
  const sequel = [
    approval?.verdict && SETTLEMENTS[approval.verdict] + signed(approval),
    rollback &&
      `Rolled back to checkpoint ${rollback.checkpoint}${rollback.recovered ? ", then recovered" : ""}`,
  ].filter((line) => typeof line === "string");
  return (
    <li className="grid grid-cols-[auto_minmax(0,1fr)] gap-x-3 gap-y-2 px-4 py-2.5">
      <div className="flex w-21">
        <Badge state={decision.decision} />
      </div>
      <div className="flex flex-wrap items-baseline gap-x-3 *:leading-5">
        <Name>{tool}</Name>
        {argsText && (
          <code
            className="min-w-0 flex-1 truncate text-dim max-sm:order-last max-sm:basis-full"
            title={argsText}
          >
            {visible(argsText)}
          </code>
        )}
        <span className="flex justify-between gap-3 text-xs text-dim max-sm:order-last max-sm:w-full sm:ml-auto">
          {[
            shadow && shadow !== "allow" && `would ${shadow}`,
            score > 0 && `score ${score}`,
            price !== undefined && money(price, run.currency),
            decision.decision === "allow" && outcome,
          ]
            .filter(Boolean)
            .join(" · ")}
          <Clock at={at} />
        </span>
      </div>
      {(findings.length > 0 || sequel.length > 0) && (
        <div className="col-span-2 space-y-2 sm:col-span-1 sm:col-start-2">
          <Findings findings={findings} />
          {sequel.map((line) => (
            <p key={line} className="border-l-2 border-edge pl-3.5 font-medium">
              {line}
            </p>
          ))}
          {accounts.map((account, index) => (
            <Account key={index} {...account} />
          ))}
          {explanation && (
            <details>
              <summary className="w-fit py-1 text-xs text-dim hover:text-ink">
                Explanation for the agent
              </summary>
              <Value value={explanation} />
            </details>
          )}
        </div>
      )}
    </li>
  );
}

/** Newest first. */
export function Decisions({ run }: { run: RunView }): ReactNode {
  const { decisions, decisionCount } = run;
  const [shown, more] = useMore(decisions.toReversed(), 50);
  if (decisions.length === 0) return <Empty title="No calls yet" />;
  return (
    <>
      <ol className="divide-y divide-line">
        {shown.map((decision, index) => (
          <Decision key={decisionCount - index} decision={decision} run={run} />
        ))}
      </ol>
      {more ||
        (decisionCount > decisions.length && (
          <p className="p-3 text-center text-dim">
            The journal has the {count(decisionCount - decisions.length)} earlier ones.
          </p>
        ))}
    </>
  );
}
