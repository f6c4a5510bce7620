import type { ReactNode } from "react";
import { operatorName } from "../data/api.ts";
import { useCell } from "../data/cell.ts";
import { setup } from "../data/live.ts";
import type { Resource } from "../data/use-resource.ts";
import { Empty, Heading, Loaded } from "../parts/layout.tsx";
import { DemoButtons } from "../runs/demo-buttons.tsx";
import { RecentRuns } from "../runs/recent-runs.tsx";
import { Queue } from "./queue.tsx";
import { runIdOf, type Waiting } from "./waiting.ts";

export function ApprovalsPage({ waiting }: { waiting: Resource<Waiting[]> }): ReactNode {
  const name = useCell(operatorName);
  const { shadow, scenes = [] } = useCell(setup) ?? {};
  const empty = (
    <div className="panel py-8">
      <Empty title="Nothing needs you">
        {shadow
          ? "This guard is in shadow mode: it records what it would do, and pauses nothing."
          : "Paused calls, plans to review and unknown outcomes appear here as they happen."}
        {scenes.length > 0 && " To see one, start a run with drift."}
      </Empty>
    </div>
  );
  return (
    <>
      <Heading title="Approvals">
        <DemoButtons />
      </Heading>
      <div className="split">
        <div>
          <Loaded from={waiting}>{(items) => <Queue waiting={items} empty={empty} />}</Loaded>
        </div>
        <div className="grid grid-cols-1 gap-4">
          <RecentRuns except={new Set(waiting.data?.map(runIdOf))} />
          <label className="label flex items-center gap-3">
            Sign my decisions as
            <input
              className="field flex-1 font-normal text-ink"
              placeholder="Your name"
              autoComplete="name"
              maxLength={200}
              value={name}
              onChange={(event) => operatorName.set(event.target.value)}
            />
          </label>
        </div>
      </div>
    </>
  );
}
