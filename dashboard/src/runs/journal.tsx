import { type ReactNode, useState } from "react";
import type { GuardEvent } from "../../../src/guard/events.ts";
import type { PlacedEntry } from "../../../src/guard/operator.ts";
import { pathOf, useRoute } from "../data/route.ts";
import { thisRun, useResource } from "../data/use-resource.ts";
import { Value } from "../parts/code.tsx";
import { count, duration, plural } from "../parts/format.ts";
import { Loaded } from "../parts/layout.tsx";
import { Clock } from "../parts/time.tsx";
import { SETTLEMENTS, signed } from "./decisions.tsx";

const PAGE = 100;

function gistOf(event: GuardEvent): string {
  if (event.type === "call_decided") return `${event.tool}: ${event.decision}, score ${event.score}`;
  if (event.type === "approval_settled") return SETTLEMENTS[event.verdict] + signed(event);
  if (event.type === "rolled_back")
    return `to checkpoint ${event.checkpoint}, taking back ${plural(event.undone.length, "call")}${signed(event.operator ?? {})}`;
  if (event.type === "model_call")
    return `${count(event.inputTokens)} tokens in, ${count(event.outputTokens)} out`;
  if (event.type === "run_started") return event.goal ?? "";
  if ("ok" in event) return (event.ok ? "succeeded" : "failed") + signed(event.settled ?? {});
  if ("durationMs" in event) return `after ${duration(event.durationMs)}`;
  if ("plan" in event) return plural(event.plan.steps.length, "step");
  return "reason" in event ? event.reason : "text" in event ? event.text.slice(0, 300) : "";
}

function EventRow({ entry, event }: { entry: PlacedEntry; event: GuardEvent }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary className="flex items-baseline gap-3 px-4 py-1.5 -outline-offset-2 hover:bg-well">
        <span className="min-w-6 text-right text-xs text-dim tabular-nums">{entry.position}</span>
        <code className="shrink-0 font-semibold sm:w-32">{event.type}</code>
        <span className="flex-1 truncate">{gistOf(event)}</span>
        <span className="text-xs text-dim max-sm:hidden">
          <Clock at={entry.at} />
        </span>
      </summary>
      <div className="px-4 pb-3">{open && <Value value={event} />}</div>
    </details>
  );
}

export function Journal({ runId }: { runId: string }): ReactNode {
  const { query, withQuery } = useRoute();
  const from = Number(query.from) || 0;
  const page = useResource<{ entries: PlacedEntry[] }>(
    pathOf(["runs", runId, "journal"], { from, limit: PAGE + 1 }),
    thisRun(runId),
  );
  return (
    <Loaded from={page}>
      {({ entries }) => (
        <div className="divide-y divide-line">
          {entries
            .slice(0, PAGE)
            .flatMap((entry) =>
              entry.events.map((event, index) => (
                <EventRow key={`${entry.position}.${index}`} entry={entry} event={event} />
              )),
            )}
          <div className="flex px-4 py-2 empty:hidden">
            {from > 0 && (
              <a className="link" href={withQuery({ from: Math.max(0, from - PAGE) })}>
                ← Earlier
              </a>
            )}
            {entries.length > PAGE && (
              <a className="link ml-auto" href={withQuery({ from: from + PAGE })}>
                Later →
              </a>
            )}
          </div>
        </div>
      )}
    </Loaded>
  );
}
