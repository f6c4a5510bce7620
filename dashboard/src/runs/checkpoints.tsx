import { type ReactNode, useState } from "react";
import type { CheckpointView, RunView } from "../../../src/guard/views.ts";
import type { RollbackEffects } from "../../../src/guard/waiting.ts";
import { Effects } from "../approvals/effects.tsx";
import { post } from "../data/api.ts";
import { pathOf } from "../data/route.ts";
import { thisRun, useResource } from "../data/use-resource.ts";
import { Confirm } from "../parts/confirm.tsx";
import { Loaded, Panel } from "../parts/layout.tsx";
import { usePointing, useSteadyRows } from "../parts/steady.ts";
import { Clock } from "../parts/time.tsx";
import { useMore } from "../parts/use-more.tsx";

function placeOf({ kind, tool }: CheckpointView): string {
  return kind === "start" ? "the start" : `${kind === "result" ? "after" : "before"} ${tool}`;
}

function RollBack({
  run,
  to,
  onClose,
}: {
  run: RunView;
  to: CheckpointView;
  onClose: () => void;
}): ReactNode {
  const path = ["runs", run.id, "rollback"];
  const effects = useResource<RollbackEffects>(pathOf(path, { checkpoint: to.id }), thisRun(run.id));
  return (
    <Confirm
      title={`Roll back to ${placeOf(to)}?`}
      verb="Roll back"
      onClose={onClose}
      onConfirm={(note) => post(pathOf(path), { checkpoint: to.id }, note)}
    >
      <Loaded from={effects}>{(data) => <Effects effects={data} currency={run.currency} />}</Loaded>
      <p className="text-dim">
        Open approvals become void, and the agent runs any undos before its next call.
      </p>
    </Confirm>
  );
}

export function Checkpoints({ run }: { run: RunView }): ReactNode {
  const [target, setTarget] = useState<CheckpointView>();
  const [pointing, handlers] = usePointing();
  const [steady] = useSteadyRows(run.checkpoints.toReversed(), ({ id }) => id, pointing);
  const [shown, more] = useMore(steady, 8);
  return (
    <Panel title="Checkpoints">
      <ul {...handlers} className="py-1.5">
        {shown.map((checkpoint) => (
          <li key={checkpoint.id} className="flex h-9 items-center gap-2.5 px-4 sm:h-7">
            <span className="min-w-4 text-right text-xs text-dim tabular-nums">{checkpoint.id}</span>
            <span className="flex-1 truncate first-letter:uppercase">{placeOf(checkpoint)}</span>
            {checkpoint.reachable ? (
              <button
                type="button"
                className="link h-full text-xs"
                aria-label={`Roll back to ${placeOf(checkpoint)}`}
                onClick={() => setTarget(checkpoint)}
              >
                Roll back
              </button>
            ) : (
              <span className="text-xs text-dim">
                {run.endedAt === null ? "out of reach" : <Clock at={checkpoint.at} />}
              </span>
            )}
          </li>
        ))}
      </ul>
      {more}
      {target && <RollBack run={run} to={target} onClose={() => setTarget(undefined)} />}
    </Panel>
  );
}
