import { type ReactNode, useState } from "react";
import type { RunView } from "../../../src/guard/views.ts";
import { Queue } from "../approvals/queue.tsx";
import { useWaiting } from "../approvals/waiting.ts";
import { post } from "../data/api.ts";
import { useCell } from "../data/cell.ts";
import { setup } from "../data/live.ts";
import { hrefOf, pathOf, useRoute } from "../data/route.ts";
import { thisRun, useResource } from "../data/use-resource.ts";
import { Badge } from "../parts/badge.tsx";
import { Bar } from "../parts/charts.tsx";
import { Confirm } from "../parts/confirm.tsx";
import { Findings } from "../parts/findings.tsx";
import { count, dateAndTime, duration, money, plural, roughly } from "../parts/format.ts";
import { Heading, Loaded, Panel, Stat, Stats, Tabs } from "../parts/layout.tsx";
import { useNow } from "../parts/time.tsx";
import { TraceLink } from "../parts/trace-link.tsx";
import { Checkpoints } from "./checkpoints.tsx";
import { Decisions } from "./decisions.tsx";
import { Journal } from "./journal.tsx";
import { PlanProgress } from "./plan-progress.tsx";
import { CHART_KEY, ScoreChart } from "./score-chart.tsx";

function Elapsed({ since }: { since: number }): ReactNode {
  return roughly(useNow() - since);
}

function RunStats({ run }: { run: RunView }): ReactNode {
  const { spent, currency, highestScore, decisionCount, recoveries, rollbacks, startedAt, endedAt } = run;
  const guardLimit = useCell(setup)?.maxBudget ?? null;
  const budget = run.budget ?? guardLimit;
  return (
    <Stats>
      <Stat label="Spent" value={money(spent, currency)}>
        {budget === null ? "No budget" : `of ${money(budget, currency)}`}
        {guardLimit !== null && guardLimit !== budget && `; the guard allows ${count(guardLimit)}`}
        {budget !== null && (
          <div className="mt-1.5">
            <Bar
              whole={Math.max(budget, spent)}
              parts={[
                { amount: Math.min(spent, budget), colour: "text-info" },
                { amount: Math.max(0, spent - budget), colour: "text-bad" },
              ]}
            />
          </div>
        )}
      </Stat>
      <Stat label="Top score" value={highestScore}>
        in {plural(decisionCount, "decision")}
      </Stat>
      <Stat label="Rollbacks" value={count(recoveries)}>
        {recoveries > 0 && `${rollbacks.filter(({ recovered }) => recovered).length} recovered`}
      </Stat>
      <Stat
        label={endedAt === null ? "Open for" : "Took"}
        value={endedAt === null ? <Elapsed since={startedAt} /> : duration(endedAt - startedAt)}
      >
        from {dateAndTime(startedAt)}
      </Stat>
    </Stats>
  );
}

function Run({ run }: { run: RunView }): ReactNode {
  const { id, goal, agent, status, stopReason, findings, decisions, decisionCount } = run;
  const { query } = useRoute();
  const thresholds = useCell(setup)?.thresholds;
  const waiting = useWaiting({ data: run }).data!;
  const [stopping, setStopping] = useState(false);
  const showsJournal = query.tab === "journal";
  const tabs = [
    { label: "Decisions", current: !showsJournal, href: hrefOf(["runs", id]) },
    { label: "Journal", current: showsJournal, href: hrefOf(["runs", id], { tab: "journal" }) },
  ];
  const facts = (
    <>
      <Badge state={status} />
      {agent && <span>{agent}</span>}
      <code>{id}</code>
    </>
  );
  return (
    <>
      <Heading title={goal ?? id} parent={{ href: "#/runs", label: "Runs" }} facts={facts}>
        <TraceLink traceId={run.traceId} />
        {run.endedAt === null && (
          <button type="button" className="button" onClick={() => setStopping(true)}>
            Stop run
          </button>
        )}
      </Heading>
      {stopping && (
        <Confirm
          title="Stop this run?"
          verb="Stop"
          onClose={() => setStopping(false)}
          onConfirm={(note) => post(pathOf(["runs", id, "stop"]), {}, note)}
        >
          <p>Every later call is refused. Nothing is undone, and a stopped run cannot be resumed.</p>
        </Confirm>
      )}
      <div className="split">
        <div className="grid grid-cols-1 gap-4">
          <Queue waiting={waiting} />
          {stopReason && (
            <p className="panel border-l-3 border-l-bad px-4 py-3 font-medium">Stopped: {stopReason}</p>
          )}
          <RunStats run={run} />
          {findings.length > 0 && (
            <Panel title="Found at the finish">
              <div className="p-4">
                <Findings findings={findings} />
              </div>
            </Panel>
          )}
          <Panel
            title={`Policy score${decisions.length < decisionCount ? ` of the last ${count(decisions.length)}` : ""}`}
            aside={CHART_KEY}
          >
            <div className="px-3 pt-3">{thresholds && <ScoreChart run={run} thresholds={thresholds} />}</div>
          </Panel>
          <Panel title="What happened" aside={<Tabs label="Record" tabs={tabs} />}>
            {showsJournal ? <Journal runId={id} /> : <Decisions run={run} />}
          </Panel>
        </div>
        <div className="grid grid-cols-1 gap-4">
          <PlanProgress run={run} />
          <Checkpoints run={run} />
        </div>
      </div>
    </>
  );
}

export function RunPage({ id }: { id: string }): ReactNode {
  const run = useResource<RunView>(pathOf(["runs", id]), thisRun(id));
  return <Loaded from={run}>{(data) => <Run run={data} />}</Loaded>;
}
