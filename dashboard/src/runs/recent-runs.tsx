import type { ReactNode } from "react";
import type { RunSummary } from "../../../src/guard/views.ts";
import { hrefOf } from "../data/route.ts";
import { anyRun, useResource } from "../data/use-resource.ts";
import { Mark } from "../parts/badge.tsx";
import { money } from "../parts/format.ts";
import { Loaded, Panel } from "../parts/layout.tsx";
import { usePointing, useSteadyRows } from "../parts/steady.ts";
import { Ago } from "../parts/time.tsx";

function RunLinks({ runs, none }: { runs: RunSummary[]; none: string }): ReactNode {
  const [pointing, handlers] = usePointing();
  const [shown] = useSteadyRows(runs, ({ id }) => id, pointing);
  if (shown.length === 0) return <p className="p-4 text-dim">{none}</p>;
  return (
    <ul {...handlers} className="divide-y divide-line">
      {shown.map(({ id, goal, status, startedAt, spent, currency, recoveries }) => (
        <li key={id}>
          <a
            href={hrefOf(["runs", id])}
            className="grid grid-cols-[auto_minmax(0,1fr)] items-baseline gap-x-2.5 px-4 py-2 -outline-offset-2 hover:bg-well"
          >
            <Mark state={status} />
            <span className="line-clamp-2 font-medium">{goal ?? id}</span>
            <span className="col-start-2 flex justify-between gap-2 text-xs text-dim">
              <span className="truncate">
                {[status, spent > 0 && money(spent, currency), recoveries > 0 && `rolled back ${recoveries}×`]
                  .filter(Boolean)
                  .join(" · ")}
              </span>
              <Ago at={startedAt} />
            </span>
          </a>
        </li>
      ))}
    </ul>
  );
}

/** Runs in `except` are already on the page, as cards. */
export function RecentRuns({ except }: { except: ReadonlySet<string> }): ReactNode {
  const page = useResource<{ runs: RunSummary[] }>("runs?limit=8", anyRun);
  const all = (
    <a href="#/runs" className="link">
      All runs
    </a>
  );
  return (
    <Panel title="Recent runs" aside={all}>
      <Loaded from={page}>
        {({ runs }) => (
          <RunLinks
            runs={runs.filter(({ id }) => !except.has(id))}
            none={runs.length > 0 ? "The newest runs all wait for you." : "No runs yet."}
          />
        )}
      </Loaded>
    </Panel>
  );
}
