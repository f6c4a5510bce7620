import type { ReactNode } from "react";
import type { Figures, RuleFigures } from "../../../src/guard/figures.ts";
import { anyRun, useResource } from "../data/use-resource.ts";
import { Bar } from "../parts/charts.tsx";
import { Name } from "../parts/code.tsx";
import { count, duration, percent, plural } from "../parts/format.ts";
import { Empty, Heading, Loaded, Panel, Stat, Stats } from "../parts/layout.tsx";
import { useMore } from "../parts/use-more.tsx";

function Rules({ rules }: { rules: RuleFigures[] }): ReactNode {
  const [shown, more] = useMore(rules, 25);
  if (rules.length === 0) return <Empty title="No rule has fired yet" />;
  return (
    <>
      <table className="rows">
        <thead>
          <tr>
            <th>Rule</th>
            <th className="w-18 text-right">Fired</th>
            <td className="w-1/4 max-sm:hidden" />
            <th className="w-32 text-right">Overruled</th>
          </tr>
        </thead>
        <tbody>
          {shown.map(({ rule, fired, approved, rejected, overruledShare }) => (
            <tr key={rule}>
              <td>
                <Name>{rule}</Name>
              </td>
              <td className="text-right">{count(fired)}</td>
              <td className="max-sm:hidden">
                <Bar whole={rules[0]!.fired} parts={[{ amount: fired, colour: "text-info" }]} />
              </td>
              <td className="text-right">
                {overruledShare !== null && (
                  <span className="mr-2 text-xs whitespace-nowrap text-dim">
                    {count(approved)} of {count(approved + rejected)}
                  </span>
                )}
                <span className="inline-block min-w-10 font-medium whitespace-nowrap">
                  {percent(overruledShare)}
                </span>
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {more}
      <p className="border-t border-line px-4 py-2.5 text-xs text-dim">
        A person overrules a rule by approving a call that it paused. One that is mostly overruled may be too
        strict.
      </p>
    </>
  );
}

function Pauses({ pauses: { asked, approved, rejected, expired } }: Pick<Figures, "pauses">): ReactNode {
  const parts = [
    { label: "Approved", amount: approved, colour: "text-good" },
    { label: "Rejected", amount: rejected, colour: "text-undo" },
    { label: "Expired unanswered", amount: expired, colour: "text-amber" },
    {
      label: "Waiting, withdrawn or void",
      amount: asked - approved - rejected - expired,
      colour: "text-edge",
    },
  ];
  return (
    <Panel title="Pauses" aside={`${count(asked)} in all`}>
      <div className="p-4">
        <Bar whole={asked} parts={parts} />
        <ul className="mt-3 space-y-1">
          {parts.map(({ label, amount, colour }) => (
            <li key={label} className="flex items-center gap-2">
              <span className={`size-2 rounded-full bg-current ${colour}`} />
              {label}
              <span className="ml-auto font-medium tabular-nums">{count(amount)}</span>
            </li>
          ))}
        </ul>
      </div>
    </Panel>
  );
}

export function HealthPage(): ReactNode {
  const figures = useResource<Figures>("figures", anyRun);
  return (
    <>
      <Heading title="Recovery health" facts="Over every run that this store has seen." />
      <Loaded from={figures}>
        {({ recoveries, pauses, stoppedRuns, rules }) => (
          <>
            <Stats>
              <Stat label="Mean recovery time" value={duration(recoveries.meanMs)}>
                from a rollback to new progress
              </Stat>
              <Stat label="Success rate" value={percent(recoveries.successRate)}>
                {count(recoveries.succeeded)} of {count(recoveries.attempts)} led to progress
              </Stat>
              <Stat label="Attempts" value={count(recoveries.attempts)}>
                rollbacks, by rule or by a person
              </Stat>
              <Stat label="Recovered runs" value={count(recoveries.recoveredRuns)}>
                and {plural(stoppedRuns, "run")} stopped
              </Stat>
            </Stats>
            <div className="split">
              <Panel title="Rules that fire most">
                <Rules rules={rules} />
              </Panel>
              <Pauses pauses={pauses} />
            </div>
          </>
        )}
      </Loaded>
    </>
  );
}
