// Live updates must not move what a person is about to press.
import { type HTMLAttributes, useState } from "react";

/** Whether a mouse is over the element that is given the handlers. */
export function usePointing(): [pointing: boolean, handlers: HTMLAttributes<HTMLElement>] {
  const [pointing, setPointing] = useState(false);
  return [
    pointing,
    {
      onPointerOver: ({ pointerType }) => setPointing(pointerType !== "touch"),
      onPointerLeave: () => setPointing(false),
    },
  ];
}

/** While `held`, rows keep their places and only their contents change. `unseen` counts those kept out. */
export function useSteadyRows<Row>(
  rows: readonly Row[],
  keyOf: (row: Row) => string | number,
  held: boolean,
): [shown: readonly Row[], unseen: number] {
  const [frozen, setFrozen] = useState<readonly Row[]>();
  const holds = held && rows.length > 0;
  if (holds !== (frozen !== undefined)) setFrozen(holds ? rows : undefined);
  if (!frozen) return [rows, 0];
  const fresh = new Map(rows.map((row) => [keyOf(row), row]));
  const shown = frozen.map((row) => fresh.get(keyOf(row)) ?? row);
  for (const row of frozen) fresh.delete(keyOf(row));
  return [shown, fresh.size];
}
