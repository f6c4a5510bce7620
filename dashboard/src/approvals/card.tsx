import { type ReactNode, useEffect, useLayoutEffect, useRef, useState } from "react";
import type { ApprovalView } from "../../../src/guard/waiting.ts";
import { post } from "../data/api.ts";
import { hrefOf, pathOf } from "../data/route.ts";
import { useAction } from "../data/use-action.ts";
import { NoteField } from "../parts/confirm.tsx";
import { visible } from "../parts/format.ts";
import { Facts, Problem } from "../parts/layout.tsx";
import { Ago, Until } from "../parts/time.tsx";

/** By card. They are kept here so that a look at another view does not lose them. */
export const unsentNotes = new Map<string, string>();

/** A card may appear under a click that was meant for what stood there before. */
const ARMING_MS = 400;

export interface CardState {
  key: string;
  /** It no longer waits. */
  gone: boolean;
  /** The pointer is near, so nothing may change its height. */
  held: boolean;
  dismiss: () => void;
}

export interface Controls {
  note: string;
  /** Shows what was decided in place of the buttons. */
  finish: (outcome: string) => void;
}

interface CardProps {
  state: CardState;
  run: { runId: string; agent: string | null; goal: string | null };
  badge: ReactNode;
  since: number;
  expiresAt?: number;
  busy?: boolean;
  error?: string | undefined;
  buttons: (controls: Controls) => ReactNode;
  children: ReactNode;
}

export function Card({
  state,
  run,
  badge,
  since,
  expiresAt,
  busy,
  error,
  buttons,
  children,
}: CardProps): ReactNode {
  const [note, setNote] = useState(unsentNotes.get(state.key) ?? "");
  const [outcome, setOutcome] = useState<string>();
  const body = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    body.current!.style.height = state.held ? `${body.current!.getBoundingClientRect().height}px` : "";
  }, [state.held]);
  const [armed, setArmed] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setArmed(true), ARMING_MS);
    return () => clearTimeout(timer);
  }, []);
  const finish: Controls["finish"] = (text) => {
    unsentNotes.delete(state.key);
    setOutcome(text);
  };
  const type = (text: string): void => {
    if (!outcome) unsentNotes.set(state.key, text);
    setNote(text);
  };
  const closed = outcome ?? (state.gone && !busy ? "Settled elsewhere, or expired" : undefined);
  const title = visible(run.goal ?? run.runId);
  return (
    <article
      aria-label={title}
      className={`panel border-l-3 ${closed ? "border-l-edge" : "border-l-amber shadow-xs"}`}
    >
      <div ref={body} className={`overflow-y-auto p-4 ${closed ? "grayscale" : ""}`}>
        <div className="flex h-5 items-center justify-between gap-3">
          {badge}
          {state.gone ? (
            <button type="button" className="link -m-3 p-3 text-xs" onClick={state.dismiss}>
              Dismiss
            </button>
          ) : (
            <span className="truncate text-xs text-dim">
              {expiresAt && (
                <>
                  Expires <Until at={expiresAt} />
                </>
              )}
            </span>
          )}
        </div>
        <h2 className="mt-2 line-clamp-4 text-base font-semibold" title={title}>
          {title}
        </h2>
        <Facts className="flex-nowrap! text-xs leading-6 *:truncate">
          {run.agent && <span>{run.agent}</span>}
          <a className="link font-mono" href={hrefOf(["runs", run.runId])}>
            {run.runId}
          </a>
          <span className="shrink-0">
            <Ago at={since} />
          </span>
        </Facts>
        <div className="mt-3 grid grid-cols-1 gap-4">{children}</div>
      </div>
      <div className="grid gap-2 border-t border-line px-4 py-3 sm:grid-cols-[minmax(0,1fr)_auto]">
        <NoteField note={note} onChange={type} />
        <fieldset
          disabled={busy || !armed}
          className="flex h-11 items-center gap-2 *:flex-1 sm:h-8 sm:min-w-60"
        >
          {closed ? (
            <p role="status" className="text-center font-medium">
              {closed}
            </p>
          ) : (
            buttons({ note, finish })
          )}
        </fieldset>
        <Problem>{error}</Problem>
      </div>
    </article>
  );
}

interface ApprovalCardProps extends Pick<CardProps, "state" | "badge" | "children"> {
  approval: ApprovalView;
  rejectLabel: string;
}

export function ApprovalCard({ approval, rejectLabel, ...card }: ApprovalCardProps): ReactNode {
  const { busy, error, run } = useAction();
  const buttons = ({ note, finish }: Controls): ReactNode => {
    const answer = (verdict: "approve" | "reject", outcome: string): void =>
      run(() => post(pathOf(["approvals", approval.id]), { verdict }, note).then(() => finish(outcome)));
    return (
      <>
        <button type="button" className="button" onClick={() => answer("reject", "Rejected")}>
          {rejectLabel}
        </button>
        <button type="button" className="button button-primary" onClick={() => answer("approve", "Approved")}>
          Approve
        </button>
      </>
    );
  };
  return (
    <Card
      {...card}
      run={approval}
      since={approval.askedAt}
      expiresAt={approval.expiresAt}
      busy={busy}
      error={error}
      buttons={buttons}
    />
  );
}
