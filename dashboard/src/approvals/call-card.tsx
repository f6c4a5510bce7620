import type { ReactNode } from "react";
import type { CallApprovalView } from "../../../src/guard/waiting.ts";
import { Badge } from "../parts/badge.tsx";
import { Name, Pairs, Value } from "../parts/code.tsx";
import { Account, Findings } from "../parts/findings.tsx";
import { money } from "../parts/format.ts";
import { Labelled } from "../parts/layout.tsx";
import { ApprovalCard, type CardState } from "./card.tsx";
import { Effects } from "./effects.tsx";
import { limitsOf } from "./plan-text.ts";

function Rejection({ stopsRun, resumesAfter }: CallApprovalView["ifRejected"]): ReactNode {
  if (stopsRun)
    return (
      <p className="font-medium text-bad">If you reject it, the run stops: it has used up its recoveries.</p>
    );
  return (
    <p>
      If you reject it, the run goes back to{" "}
      {resumesAfter ? (
        <>
          just after <Name>{resumesAfter}</Name>
        </>
      ) : (
        "its start"
      )}
      .
    </p>
  );
}

export function CallCard({ approval, state }: { approval: CallApprovalView; state: CardState }): ReactNode {
  const { tool, args, effect, price, spent, budget, currency, planned, score, findings, ifRejected } =
    approval;
  return (
    <ApprovalCard
      approval={approval}
      state={state}
      rejectLabel="Reject & recover"
      badge={<Badge state="pause">Paused at score {score}</Badge>}
    >
      <div className="callout">
        <Findings findings={findings} />
      </div>
      <div className="grid gap-4 sm:grid-cols-2">
        <Labelled label="Attempted">
          <p className="mb-1.5 flex flex-wrap items-baseline gap-x-3">
            <Name>{tool}</Name>
            <span className={effect === "irreversible" ? "font-medium text-bad" : "text-dim"}>{effect}</span>
            {price !== null && <span className="font-medium">costs {money(price, currency)}</span>}
          </p>
          {args === null ? (
            <p className="text-dim">No arguments</p>
          ) : (
            <Value value={typeof args === "string" ? JSON.stringify(args) : args} />
          )}
        </Labelled>
        <Labelled label="Planned">
          <p className="mb-1.5">
            {planned ? (
              <Name>{planned.expectedTool}</Name>
            ) : (
              <span className="text-dim">No step of a plan is due</span>
            )}
          </p>
          <Pairs
            pairs={{
              Step: planned && (planned.description ?? planned.id),
              Limits: planned && (limitsOf(planned, currency).join("; ") || "none"),
              Spent: money(spent, currency),
              Budget: budget !== null && money(budget, currency),
            }}
          />
        </Labelled>
      </div>
      <div className="space-y-2 border-t border-line pt-3">
        <Rejection {...ifRejected} />
        <Effects effects={ifRejected} currency={currency} />
      </div>
      {approval.account && <Account {...approval.account} />}
    </ApprovalCard>
  );
}
