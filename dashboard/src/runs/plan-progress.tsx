import type { ReactNode } from "react";
import type { RunView } from "../../../src/guard/views.ts";
import { limitsOf } from "../approvals/plan-text.ts";
import { Mark } from "../parts/badge.tsx";
import { count } from "../parts/format.ts";
import { Panel } from "../parts/layout.tsx";
import { useMore } from "../parts/use-more.tsx";

export function PlanProgress({ run: { plan, steps, currency } }: { run: RunView }): ReactNode {
  const [shown, more] = useMore(steps, 12);
  const done = steps.filter(({ status }) => status === "done").length;
  const written = new Map(plan?.steps.map((step) => [step.id, step]));
  return (
    <Panel title="Plan" aside={plan && `${count(done)} of ${count(steps.length)} done`}>
      {plan ? (
        <ol className="space-y-2 px-4 py-3">
          {shown.map(({ id, description, tool, status }) => (
            <li key={id} className="grid grid-cols-[auto_minmax(0,1fr)] items-center gap-x-2.5">
              <Mark state={status} label={status} />
              <span className="font-medium">{description ?? id}</span>
              <span className="col-start-2 text-xs text-dim">
                <code>{tool}</code>
                {limitsOf(written.get(id)!, currency).map((limit) => ` · ${limit}`)}
              </span>
            </li>
          ))}
        </ol>
      ) : (
        <p className="p-4 text-dim">This run has no plan in force.</p>
      )}
      {more}
    </Panel>
  );
}
