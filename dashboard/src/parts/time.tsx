import type { ReactNode } from "react";
import { Cell, useCell } from "../data/cell.ts";
import { serverNow } from "../data/live.ts";
import { dateAndTime, roughly, timeOfDay } from "./format.ts";

const ticks = new Cell(0);
setInterval(() => ticks.set(ticks.get() + 1), 1000);

/** The server's time. The component is drawn again each second. */
export function useNow(): number {
  useCell(ticks);
  return serverNow();
}

function Time({ at, children }: { at: number; children: string }): ReactNode {
  return (
    <time
      dateTime={new Date(at).toISOString()}
      title={dateAndTime(at)}
      className="whitespace-nowrap tabular-nums"
    >
      {children}
    </time>
  );
}

export function Ago({ at }: { at: number }): ReactNode {
  return <Time at={at}>{`${roughly(useNow() - at)} ago`}</Time>;
}

export function Until({ at }: { at: number }): ReactNode {
  return <Time at={at}>{`in ${roughly(at - useNow())}`}</Time>;
}

export function Clock({ at }: { at: number }): ReactNode {
  return <Time at={at}>{timeOfDay(at)}</Time>;
}
