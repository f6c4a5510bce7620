import { useEffect, useMemo, useState } from "react";
import type { Inbox } from "../../../src/guard/operator.ts";
import type { ApprovalView, UnsettledView } from "../../../src/guard/waiting.ts";
import { serverNow } from "../data/live.ts";
import type { Resource } from "../data/use-resource.ts";

/** Every irreversible call and undo is unsettled for a moment. Only one that lingers is worth a look. */
const PATIENCE_MS = 30_000;

export type Waiting = { key: string; since: number } & (
  | { approval: ApprovalView }
  | { unsettled: UnsettledView }
);

export function runIdOf(item: Waiting): string {
  return ("approval" in item ? item.approval : item.unsettled).runId;
}

export function isUnderWay({ status }: UnsettledView): boolean {
  return status === "running" || status === "pending";
}

function dueAt(unsettled: UnsettledView): number {
  return unsettled.since + (isUnderWay(unsettled) ? PATIENCE_MS : 0);
}

function waitingAt(now: number, { approvals, unsettled }: Inbox): Waiting[] {
  return [
    ...approvals.map((approval) => ({ key: approval.id, since: approval.askedAt, approval })),
    ...unsettled
      .filter((item) => !isUnderWay(item) || dueAt(item) <= now)
      .map((item) => ({
        key: JSON.stringify([item.runId, item.callId]),
        since: item.since,
        unsettled: item,
      })),
  ].sort((a, b) => a.since - b.since);
}

/** What waits for a person, oldest first. */
export function useWaiting({ data, error }: Resource<Inbox>): Resource<Waiting[]> {
  const [checkedAt, setCheckedAt] = useState(serverNow);
  useEffect(() => {
    const next = (data?.unsettled ?? [])
      .map(dueAt)
      .reduce((first, at) => (at > checkedAt ? Math.min(first, at) : first), Infinity);
    if (next === Infinity) return undefined;
    const timer = setTimeout(() => setCheckedAt(Math.max(next, serverNow())), next - serverNow());
    return () => clearTimeout(timer);
  }, [data, checkedAt]);
  return { data: useMemo(() => data && waitingAt(checkedAt, data), [data, checkedAt]), error };
}
