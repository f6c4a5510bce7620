import { type ReactNode, useMemo } from "react";
import type { SuiteView } from "../../../src/testing/history/views.ts";
import { hrefOf, replaceRoute, useRoute } from "../data/route.ts";
import { Badge, Mark, StateCell, StateHeader } from "../parts/badge.tsx";
import { count, dateAndTime, duration, plural, visible } from "../parts/format.ts";
import { Empty, Heading, type Parent, Panel, Tabs } from "../parts/layout.tsx";
import { usePointing, useSteadyRows } from "../parts/steady.ts";
import { useMore } from "../parts/use-more.tsx";
import { gradedIn, stateOf, Trend, VERDICT_NAMES, VerdictBar, VERDICTS } from "./verdicts.tsx";

const byName = new Intl.Collator("en", { numeric: true });

function ResultTable({ rows }: { rows: SuiteView["rows"] }): ReactNode {
  const { segments } = useRoute();
  const [pointing, handlers] = usePointing();
  const [first, more] = useMore(rows, 100);
  const [shown] = useSteadyRows(first, ({ index }) => index, pointing);
  const [repeated, trended] = [rows[0]!.attempts > 1, rows[0]!.trend];
  return (
    <>
      <table className="rows">
        <thead>
          <tr>
            <StateHeader>Verdict</StateHeader>
            <th>Name</th>
            {repeated && <th className="w-18 text-right">Passed</th>}
            <th className="w-22 text-right max-md:hidden">Tokens</th>
            <th className="w-22 text-right max-sm:hidden">Took</th>
            {trended && <th className="w-26 text-right max-sm:hidden">History</th>}
          </tr>
        </thead>
        <tbody {...handlers} className="align-top">
          {shown.map(({ index, name, verdict, cause, attempts, passes, tokens, durationMs, trend }) => (
            <tr key={index}>
              <StateCell state={verdict} />
              <td>
                <a href={hrefOf([...segments, index])} className="group block">
                  <span className="block truncate font-medium group-hover:underline">{visible(name)}</span>
                  {cause && (
                    <span className="line-clamp-2 text-dim">
                      <code className="mr-2 text-ink">{cause.rule}</code>
                      {visible(cause.message)}
                    </span>
                  )}
                </a>
              </td>
              {repeated && <td className="text-right">{`${passes} of ${attempts}`}</td>}
              <td className="text-right text-dim max-md:hidden">{count(tokens)}</td>
              <td className="text-right text-dim max-sm:hidden">{duration(durationMs)}</td>
              {trend && (
                <td className="text-right max-sm:hidden">
                  <Trend verdicts={trend} />
                </td>
              )}
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </>
  );
}

function SuiteFacts({ suite }: { suite: SuiteView }): ReactNode {
  const { startedAt, agent, summary } = suite;
  const passK = summary?.passK?.map((chance, index) => `pass^${index + 1} ${chance.toFixed(2)}`);
  return (
    <>
      <Badge state={stateOf(suite)} />
      <span>{dateAndTime(startedAt)}</span>
      {summary && <span>took {duration(summary.durationMs)}</span>}
      {agent && <code>{agent}</code>}
      {summary && summary.skipped > 0 && <span>{plural(summary.skipped, "judge check")} skipped</span>}
      {passK && (
        <span>{passK.filter((_, index) => index < 4 || index === passK.length - 1).join(" · ")}</span>
      )}
    </>
  );
}

export function Suite({ suite, parent }: { suite: SuiteView; parent?: Parent }): ReactNode {
  const { query, withQuery } = useRoute();
  const { verdict = "", find = "" } = query;
  const sorted = useMemo(() => suite.rows.toSorted((a, b) => byName.compare(a.name, b.name)), [suite]);
  const rows = useMemo(() => {
    const found = sorted.filter(({ name, cause }) =>
      `${name} ${cause?.rule ?? ""}`.toLowerCase().includes(find.toLowerCase()),
    );
    return VERDICTS.filter((each) => !verdict || each === verdict).flatMap((each) =>
      found.filter((row) => row.verdict === each),
    );
  }, [sorted, verdict, find]);
  const graded = gradedIn(suite);
  const { command, total = graded, counts, state, activities } = suite;
  const tabs = [
    { label: `All ${count(graded)}`, current: !verdict, href: withQuery({ verdict: "" }) },
    ...VERDICTS.map((each) => ({
      label: (
        <>
          <Mark state={each} />
          <span className="max-sm:sr-only">{VERDICT_NAMES[each]}</span> {count(counts[each])}
        </>
      ),
      current: each === verdict,
      href: withQuery({ verdict: each }),
    })),
  ];
  return (
    <>
      <Heading
        title={`${count(counts.pass)} of ${plural(total, command === "test" ? "scenario" : "recorded run")} passed${state === "running" ? " so far" : ""}`}
        parent={parent}
        facts={<SuiteFacts suite={suite} />}
      />
      <VerdictBar suite={suite} />
      <div className="flex flex-wrap justify-between gap-2">
        <Tabs label="Verdict" tabs={tabs} />
        <input
          type="search"
          className="field w-full sm:w-56"
          aria-label="Find a name or a rule"
          placeholder="Find a name or a rule"
          value={find}
          onChange={(event) => replaceRoute(withQuery({ find: event.target.value }))}
        />
      </div>
      <div className={state === "running" ? "split" : undefined}>
        <div className="panel overflow-clip">
          {rows.length > 0 ? (
            <ResultTable key={verdict + find} rows={rows} />
          ) : (
            <Empty title={graded > 0 ? "No result matches" : "No results yet"} />
          )}
        </div>
        {state === "running" && (
          <Panel title="Under way" aside={`${count(total - graded)} to go`}>
            <ul className="divide-y divide-line">
              {activities.map(({ name, activity }) => (
                <li key={name} className="px-4 py-2">
                  <p className="truncate font-medium">{visible(name)}</p>
                  <p className="text-xs text-dim">{activity}</p>
                </li>
              ))}
            </ul>
          </Panel>
        )}
      </div>
    </>
  );
}
