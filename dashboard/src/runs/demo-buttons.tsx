import type { ReactNode } from "react";
import { post } from "../data/api.ts";
import { useCell } from "../data/cell.ts";
import { setup } from "../data/live.ts";
import { pathOf } from "../data/route.ts";
import { useAction } from "../data/use-action.ts";
import { Problem } from "../parts/layout.tsx";

/** Only the demo's server has scenes. */
export function DemoButtons(): ReactNode {
  const { busy, error, run } = useAction();
  return (
    <>
      <Problem>{error}</Problem>
      {useCell(setup)?.scenes.map(({ id, label }) => (
        <button
          key={id}
          type="button"
          className="button"
          disabled={busy}
          onClick={() => run(() => post(pathOf(["demo", id])))}
        >
          {label}
        </button>
      ))}
    </>
  );
}
