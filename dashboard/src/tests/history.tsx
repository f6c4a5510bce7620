import type { ReactNode } from "react";
import type { PastResult } from "../../../src/testing/history/views.ts";
import { hrefOf } from "../data/route.ts";
import { StateCell, StateHeader } from "../parts/badge.tsx";
import { count, dateAndTime, duration, plural } from "../parts/format.ts";
import { Panel } from "../parts/layout.tsx";
import { useMore } from "../parts/use-more.tsx";

export function History({ history, suiteId }: { history: PastResult[]; suiteId: string }): ReactNode {
  const [shown, more] = useMore(history, 10);
  const passes = history.filter(({ verdict }) => verdict === "pass").length;
  return (
    <Panel title="History" aside={`passed in ${count(passes)} of ${plural(history.length, "suite")}`}>
      <table className="rows">
        <thead>
          <tr>
            <StateHeader>Verdict</StateHeader>
            <th className="md:w-56">Suite</th>
            <th className="max-md:hidden">First finding</th>
            <th className="w-22 text-right">Tokens</th>
            <th className="w-22 text-right max-sm:hidden">Took</th>
          </tr>
        </thead>
        <tbody>
          {shown.map((past) => (
            <tr key={past.suiteId}>
              <StateCell state={past.verdict} />
              <td>
                <a
                  href={hrefOf(["tests", past.suiteId, past.index])}
                  aria-current={past.suiteId === suiteId}
                  className="link aria-[current=true]:font-semibold aria-[current=true]:text-ink"
                >
                  {dateAndTime(past.startedAt)}
                </a>
              </td>
              <td className="truncate text-dim max-md:hidden">
                <code className="mr-2 text-ink">{past.cause?.rule}</code>
                {past.cause?.message}
              </td>
              <td className="text-right text-dim">{count(past.tokens)}</td>
              <td className="text-right text-dim max-sm:hidden">{duration(past.durationMs)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </Panel>
  );
}
