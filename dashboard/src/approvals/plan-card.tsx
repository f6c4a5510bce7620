import type { ReactNode } from "react";
import type { PlanApprovalView } from "../../../src/guard/waiting.ts";
import type { Plan } from "../../../src/rules/plan.ts";
import { Badge } from "../parts/badge.tsx";
import { money, visible } from "../parts/format.ts";
import { Labelled } from "../parts/layout.tsx";
import { useMore } from "../parts/use-more.tsx";
import { ApprovalCard, type CardState } from "./card.tsx";
import { limitsOf } from "./plan-text.ts";

const CHANGES = {
  same: { Tag: "span", sign: "", colours: "" },
  added: { Tag: "ins", sign: "+", colours: "bg-good/9 text-good" },
  removed: { Tag: "del", sign: "−", colours: "bg-bad/9 text-bad" },
} as const;

interface Line {
  text: string;
  change: keyof typeof CHANGES;
}

/** A plan as lines of text, each under a key that pairs it with its line in another plan. */
function linesOf({ goal, maxBudget, currency, steps }: Plan): Map<string, string> {
  const stepLines = steps.map((step, index): [string, string] => [
    `step ${step.id}`,
    [`${(step.order ?? index) + 1}. ${step.expectedTool}`, step.description, ...limitsOf(step, currency)]
      .filter(Boolean)
      .join(" · "),
  ]);
  return new Map([
    ["goal", `Goal: ${goal ?? "none"}`],
    ["budget", `Budget: ${maxBudget === undefined ? "no limit" : money(maxBudget, currency)}`],
    ...stepLines,
  ]);
}

function differences(current: Plan, proposed: Plan): Line[] {
  const [before, after] = [linesOf(current), linesOf(proposed)];
  // A dropped line stays where it stood: after the nearest one that is kept. Both plans begin with the goal.
  const droppedAfter = new Map<string, string[]>();
  let dropped: string[] = [];
  for (const key of before.keys()) {
    if (after.has(key)) droppedAfter.set(key, (dropped = []));
    else dropped.push(key);
  }
  const keys = [...after.keys()].flatMap((key) => [key, ...(droppedAfter.get(key) ?? [])]);
  return keys.flatMap((key): Line[] => {
    const [was, is] = [before.get(key), after.get(key)];
    if (was === is) return [{ text: is!, change: "same" }];
    return [
      ...(was ? [{ text: was, change: "removed" } as const] : []),
      ...(is ? [{ text: is, change: "added" } as const] : []),
    ];
  });
}

export function PlanCard({ approval, state }: { approval: PlanApprovalView; state: CardState }): ReactNode {
  const { plan, current, widens } = approval;
  const [lines, more] = useMore(differences(current ?? plan, plan), 50);
  return (
    <ApprovalCard
      approval={approval}
      state={state}
      rejectLabel="Reject plan"
      badge={<Badge state="pause">{current ? "Wider plan" : "Drafted plan"}</Badge>}
    >
      {widens.length > 0 && (
        <ul className="list-inside list-disc callout">
          {widens.map((widening, index) => (
            <li key={index}>{visible(widening)}</li>
          ))}
        </ul>
      )}
      <Labelled label={current ? "Changes from the plan in force" : "The plan"}>
        <ul className="overflow-clip rounded-md border border-line py-1 font-mono text-xs leading-5.5">
          {lines.map(({ text, change }, index) => {
            const { Tag, sign, colours } = CHANGES[change];
            return (
              <li key={index} className={`grid grid-cols-[1rem_minmax(0,1fr)] px-2 ${colours}`}>
                <span>{sign}</span>
                <Tag className="no-underline">{visible(text)}</Tag>
              </li>
            );
          })}
        </ul>
        {more}
      </Labelled>
      <p className="text-dim">
        {current ? "If you reject it, the plan in force stays." : "If you reject it, the run stops."}
      </p>
    </ApprovalCard>
  );
}
