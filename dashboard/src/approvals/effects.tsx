import type { ReactNode } from "react";
import type { RollbackEffects } from "../../../src/guard/waiting.ts";
import { Name } from "../parts/code.tsx";
import { count, money } from "../parts/format.ts";
import { Labelled } from "../parts/layout.tsx";

function Calls({
  calls,
  unlisted,
}: {
  calls: { callId: string; tool: string; remark: ReactNode }[];
  unlisted: number;
}): ReactNode {
  if (calls.length === 0) return <p className="text-dim">Nothing</p>;
  return (
    <ul>
      {calls.map(({ callId, tool, remark }) => (
        <li key={callId}>
          <Name>{tool}</Name> <span className="text-dim">{remark}</span>
        </li>
      ))}
      {unlisted > 0 && <li className="text-dim">and {count(unlisted)} more</li>}
    </ul>
  );
}

/** What going back would undo, and what it cannot. */
export function Effects({
  effects,
  currency,
}: {
  effects: RollbackEffects;
  currency: string | null;
}): ReactNode {
  const undoes = effects.undoes.map(({ effect, undoTool, ...call }) => ({
    ...call,
    remark: undoTool ? (
      <>
        with <code>{undoTool}</code>
      </>
    ) : effect === "read" ? (
      "(only a read)"
    ) : (
      "(no undo to run)"
    ),
  }));
  const keeps = effects.keeps.map(({ price, unknown, ...call }) => ({
    ...call,
    remark: [price !== null && money(price, currency), unknown && "outcome unknown"]
      .filter(Boolean)
      .join(", "),
  }));
  if (undoes.length + keeps.length === 0) return <p className="text-dim">There is nothing to take back.</p>;
  return (
    <div className="grid grid-cols-2 gap-4">
      <Labelled label="Taken back">
        <Calls calls={undoes} unlisted={effects.unlisted.undoes} />
      </Labelled>
      <Labelled label="Cannot be taken back">
        <Calls calls={keeps} unlisted={effects.unlisted.keeps} />
      </Labelled>
    </div>
  );
}
