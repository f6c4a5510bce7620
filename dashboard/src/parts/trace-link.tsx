import type { ReactNode } from "react";
import { useCell } from "../data/cell.ts";
import { setup } from "../data/live.ts";

export function TraceLink({ traceId }: { traceId: string | undefined }): ReactNode {
  const base = useCell(setup)?.traceLink;
  return (
    base &&
    traceId && (
      <a
        className="button hover:bg-well"
        href={base + encodeURIComponent(traceId)}
        target="_blank"
        rel="noreferrer"
      >
        Open in SigNoz <span aria-hidden>↗</span>
      </a>
    )
  );
}
