import type { ReactNode } from "react";
import type { SuiteSummary } from "../../../src/testing/history/views.ts";
import { hrefOf } from "../data/route.ts";
import { StateCell, StateHeader } from "../parts/badge.tsx";
import { count, dateAndTime, duration } from "../parts/format.ts";
import { usePointing, useSteadyRows } from "../parts/steady.ts";
import { Ago } from "../parts/time.tsx";
import { gradedIn, stateOf, VERDICT_NAMES, VerdictBar, VERDICTS } from "./verdicts.tsx";

function tally(suite: SuiteSummary): string {
  const { counts, total = 0 } = suite;
  const left = total - gradedIn(suite);
  const parts = VERDICTS.filter((verdict) => counts[verdict] > 0).map(
    (verdict) => `${count(counts[verdict])} ${VERDICT_NAMES[verdict].toLowerCase()}`,
  );
  return [
    ...parts,
    ...(left > 0 ? [`${count(left)} ${suite.state === "running" ? "to go" : "not run"}`] : []),
  ].join(", ");
}

export function SuiteTable({ suites }: { suites: SuiteSummary[] }): ReactNode {
  const [pointing, handlers] = usePointing();
  const [shown] = useSteadyRows(suites, ({ id }) => id, pointing);
  return (
    <table className="rows">
      <thead>
        <tr>
          <StateHeader>Verdict</StateHeader>
          <th className="lg:w-72">Results</th>
          <td className="w-36 max-md:hidden" />
          <th className="pl-6 max-lg:hidden">Agent</th>
          <th className="w-20 text-right max-sm:hidden">Took</th>
          <th className="w-26 text-right">Started</th>
        </tr>
      </thead>
      <tbody {...handlers}>
        {shown.map((suite) => (
          <tr key={suite.id}>
            <StateCell state={stateOf(suite)} />
            <td>
              <a
                href={hrefOf(["tests", suite.id])}
                title={dateAndTime(suite.startedAt)}
                className="block truncate font-medium hover:underline"
              >
                {tally(suite)}
              </a>
            </td>
            <td className="max-md:hidden">
              <VerdictBar suite={suite} />
            </td>
            <td className="truncate pl-6 text-dim max-lg:hidden">
              <code>{suite.agent}</code>
            </td>
            <td className="text-right text-dim max-sm:hidden">{duration(suite.summary?.durationMs)}</td>
            <td className="text-right text-dim">
              <Ago at={suite.startedAt} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
