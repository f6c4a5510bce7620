import type { ReactNode } from "react";
import { useCell } from "../data/cell.ts";
import { setup } from "../data/live.ts";

/** A trace that was read from SigNoz has a `url` of its own, which also serves where there is no server. */
export function TraceLink({
  traceId,
  url,
}: {
  traceId: string | undefined;
  url?: string | undefined;
}): ReactNode {
  const base = useCell(setup)?.traceLink;
  const href = url ?? (base && traceId && base + encodeURIComponent(traceId));
  return (
    href && (
      <a className="button hover:bg-well" href={href} target="_blank" rel="noreferrer">
        Open in SigNoz <span aria-hidden>↗</span>
      </a>
    )
  );
}
