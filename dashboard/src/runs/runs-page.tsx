import type { ReactNode } from "react";
import type { RunSummary } from "../../../src/guard/views.ts";
import { hrefOf, pathOf, useRoute } from "../data/route.ts";
import { anyRun, useResource } from "../data/use-resource.ts";
import { StateCell, StateHeader } from "../parts/badge.tsx";
import { duration, money, NONE } from "../parts/format.ts";
import { Empty, Heading, Loaded, Tabs } from "../parts/layout.tsx";
import { usePointing, useSteadyRows } from "../parts/steady.ts";
import { Ago } from "../parts/time.tsx";
import { DemoButtons } from "./demo-buttons.tsx";

const PAGE = 50;
const STATUSES = {
  "": "All",
  running: "Running",
  paused: "Paused",
  completed: "Completed",
  stopped: "Stopped",
};

function Search({
  label,
  value,
  to,
}: {
  label: string;
  value?: string | undefined;
  to: (text: string) => string;
}): ReactNode {
  return (
    <form
      className="min-w-0 flex-1"
      onSubmit={(event) => {
        event.preventDefault();
        location.hash = to(event.currentTarget.querySelector("input")!.value.trim());
      }}
    >
      <input
        key={value}
        type="search"
        className="field w-full sm:w-44"
        aria-label={label}
        placeholder={label}
        defaultValue={value}
      />
    </form>
  );
}

function RunRow({ run }: { run: RunSummary }): ReactNode {
  const { id, goal, agent, status, startedAt, endedAt, spent, budget, currency, recoveries, highestScore } =
    run;
  return (
    <tr>
      <StateCell state={status} />
      <td>
        <a
          href={hrefOf(["runs", id])}
          title={id}
          className="line-clamp-2 font-medium hover:underline sm:line-clamp-1"
        >
          {goal ?? id}
        </a>
      </td>
      <td className="truncate text-dim max-lg:hidden">
        {agent ? (
          <a href={hrefOf(["runs"], { agent })} className="hover:underline">
            {agent}
          </a>
        ) : (
          NONE
        )}
      </td>
      <td className={`text-right max-md:hidden ${highestScore > 0 ? "font-medium" : "text-dim"}`}>
        {highestScore}
      </td>
      <td className={`text-right max-md:hidden ${recoveries > 0 ? "font-medium" : "text-dim"}`}>
        {recoveries}
      </td>
      <td className="truncate text-right max-md:hidden">
        {money(spent, currency)}
        {budget !== null && <span className="text-dim"> / {money(budget, currency)}</span>}
      </td>
      <td className="text-right text-dim max-lg:hidden">{duration(endedAt && endedAt - startedAt)}</td>
      <td className="text-right text-dim">
        <Ago at={startedAt} />
      </td>
    </tr>
  );
}

function RunTable({ runs }: { runs: RunSummary[] }): ReactNode {
  const [pointing, handlers] = usePointing();
  const [shown, unseen] = useSteadyRows(runs, ({ id }) => id, pointing);
  return (
    <table className="rows">
      <thead>
        <tr>
          <StateHeader>Status</StateHeader>
          <th className="truncate">
            Goal{" "}
            {unseen > 0 && (
              <span className="ml-2 text-info">{unseen} more when the pointer leaves the list</span>
            )}
          </th>
          <th className="w-36 max-lg:hidden">Agent</th>
          <th className="w-20 text-right max-md:hidden">Top score</th>
          <th className="w-20 text-right max-md:hidden">Rollbacks</th>
          <th className="w-40 text-right max-md:hidden">Spent</th>
          <th className="w-20 text-right max-lg:hidden">Took</th>
          <th className="w-26 text-right">Started</th>
        </tr>
      </thead>
      <tbody {...handlers}>
        {shown.map((run) => (
          <RunRow key={run.id} run={run} />
        ))}
      </tbody>
    </table>
  );
}

export function RunsPage(): ReactNode {
  const { query, withQuery } = useRoute();
  const { status = "", agent, after } = query;
  const page = useResource<{ runs: RunSummary[]; next: string | null }>(
    pathOf(["runs"], { status, agent, after, limit: PAGE }),
    anyRun,
  );
  const tabs = Object.entries(STATUSES).map(([value, label]) => ({
    label,
    current: value === status,
    href: withQuery({ status: value, after: "" }),
  }));
  const empty =
    status || agent || after ? (
      <Empty title="No run matches">{agent && "An agent's name must be given in full."}</Empty>
    ) : (
      <Empty title="No runs yet">
        A run appears here when an agent calls <code>warden.startRun()</code> or <code>POST /v1/runs</code>.
      </Empty>
    );
  return (
    <>
      <Heading title="Runs">
        <DemoButtons />
      </Heading>
      <div className="flex flex-wrap justify-between gap-2">
        <Tabs label="Status" tabs={tabs} />
        <div className="flex gap-2 max-sm:w-full">
          <Search
            label="Filter by agent"
            value={agent}
            to={(text) => withQuery({ agent: text, after: "" })}
          />
          <Search label="Go to run id" to={(text) => hrefOf(["runs", text])} />
        </div>
      </div>
      <div className="panel overflow-clip">
        <Loaded from={page}>{({ runs }) => (runs.length > 0 ? <RunTable runs={runs} /> : empty)}</Loaded>
      </div>
      <div className="flex gap-4">
        {after && (
          <a className="link py-2" href={withQuery({ after: "" })}>
            ← Newest
          </a>
        )}
        {page.data?.next && (
          <a
            className="link ml-auto py-2"
            href={withQuery({ after: page.data.next })}
            onClick={() => scrollTo(0, 0)}
          >
            Older →
          </a>
        )}
      </div>
    </>
  );
}
