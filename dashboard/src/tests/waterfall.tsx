// Only the rows in view are drawn, so a trace of any length scrolls alike.
import { type KeyboardEvent, type ReactNode, useLayoutEffect, useMemo, useRef, useState } from "react";
import type { TraceRow } from "../../../src/testing/history/waterfall.ts";
import { Mark } from "../parts/badge.tsx";
import { count, duration, visible } from "../parts/format.ts";

const ROW_HEIGHT = 28;
const ROWS_IN_VIEW = 16;
const SPARE_ROWS = 20;
const INDENT = 12;
const MOST_INDENTS = 8;
const COLUMNS =
  "grid grid-cols-[minmax(0,3fr)_minmax(0,1fr)_3.75rem] items-center gap-3 px-4 sm:gap-4 sm:grid-cols-[minmax(0,1fr)_6rem_minmax(0,1.1fr)_3.75rem]";
const KIND_COLOURS = {
  tool: "text-info",
  model: "text-undo",
  span: "text-edge",
  user: "text-edge",
  reply: "text-edge",
};
const STEPS: Record<string, number> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: ROWS_IN_VIEW,
  PageUp: -ROWS_IN_VIEW,
  End: Infinity,
  Home: -Infinity,
};

function Cells({ row, totalMs }: { row: TraceRow; totalMs: number }): ReactNode {
  const {
    kind,
    name,
    depth,
    call,
    failed,
    findings,
    inputTokens,
    outputTokens,
    startMs,
    durationMs = 0,
    args,
    text,
  } = row;
  const share = (ms: number): string => `${(ms / totalMs) * 100}%`;
  const colour = findings ? "text-bad" : KIND_COLOURS[kind];
  const label = (
    <span
      className="flex items-center gap-1.5 whitespace-nowrap"
      style={{ paddingLeft: Math.min(depth, MOST_INDENTS) * INDENT }}
    >
      {findings ? (
        <Mark state="fail" label="offending" />
      ) : (
        <span className={`mx-0.5 size-2 shrink-0 rounded-xs bg-current ${colour}`} />
      )}
      <span className={`truncate ${kind === "tool" ? "font-mono text-xs font-semibold" : ""}`}>
        {visible(name)}
      </span>
      {call !== undefined && <span className="text-xs text-dim">#{call}</span>}
      {failed && <span className="text-xs font-medium text-bad">failed</span>}
    </span>
  );
  if (startMs === undefined) {
    return (
      <>
        {label}
        <span className="col-[2/-1] truncate text-dim">
          {(text ?? JSON.stringify(args) ?? "").slice(0, 200)}
        </span>
      </>
    );
  }
  return (
    <>
      {label}
      <span className="text-right text-xs whitespace-nowrap text-dim max-sm:hidden">
        {kind === "model" && `${count(inputTokens)} / ${count(outputTokens)}`}
      </span>
      <svg aria-hidden className={`h-2.5 w-full overflow-visible ${colour}`}>
        {/* The stroke keeps an instant span visible. */}
        <rect
          x={share(startMs)}
          width={share(Math.max(durationMs, totalMs / 1e4))}
          height="10"
          rx="1"
          strokeWidth="2"
          className="fill-current stroke-current"
        />
      </svg>
      <span className="text-right text-xs whitespace-nowrap text-dim">{duration(durationMs)}</span>
    </>
  );
}

interface WaterfallProps {
  rows: TraceRow[];
  selected: number;
  onSelect: (row: TraceRow) => void;
}

export function Waterfall({ rows, selected, onSelect }: WaterfallProps): ReactNode {
  const list = useRef<HTMLDivElement>(null);
  const [topRow, setTopRow] = useState(0);
  const totalMs = useMemo(
    () => rows.reduce((end, { startMs = 0, durationMs = 0 }) => Math.max(end, startMs + durationMs), 0),
    [rows],
  );
  useLayoutEffect(() => {
    const { scrollTop, clientHeight } = list.current!;
    const top = selected * ROW_HEIGHT;
    if (top < scrollTop || top + ROW_HEIGHT > scrollTop + clientHeight)
      list.current!.scrollTop = top - clientHeight / 2;
  }, [selected]);
  const onKeyDown = (event: KeyboardEvent): void => {
    const step = STEPS[event.key];
    if (step === undefined) return;
    event.preventDefault();
    onSelect(rows[Math.max(0, Math.min(rows.length - 1, selected + step))]!);
  };
  const first = Math.max(0, topRow - SPARE_ROWS);
  const drawn = rows.slice(first, topRow + ROWS_IN_VIEW + SPARE_ROWS);
  return (
    <div className="tabular-nums">
      {rows[0]!.startMs !== undefined && (
        <div
          aria-hidden
          className={`label h-7 overflow-hidden border-b border-line whitespace-nowrap [scrollbar-gutter:stable] ${COLUMNS}`}
        >
          <span>{count(rows.length)} spans</span>
          <span className="text-right max-sm:hidden">Tokens in / out</span>
          <span className="flex justify-between sm:pl-0.5">
            <span>0</span>
            <span>{duration(totalMs)}</span>
          </span>
          <span className="text-right">Took</span>
        </div>
      )}
      <div
        ref={list}
        id="waterfall"
        role="listbox"
        aria-label="Spans"
        aria-activedescendant={drawn.includes(rows[selected]!) ? `span-${selected}` : undefined}
        tabIndex={0}
        onKeyDown={onKeyDown}
        onScroll={({ currentTarget }) => setTopRow(Math.floor(currentTarget.scrollTop / ROW_HEIGHT))}
        className="overflow-y-auto -outline-offset-2 [overflow-anchor:none] [scrollbar-gutter:stable]"
        // Half a row shows that there is more.
        style={{ maxHeight: (ROWS_IN_VIEW + 0.5) * ROW_HEIGHT }}
      >
        <div style={{ height: rows.length * ROW_HEIGHT, paddingTop: first * ROW_HEIGHT }}>
          {drawn.map((row, offset) => (
            <div
              key={row.id}
              id={`span-${first + offset}`}
              role="option"
              aria-selected={first + offset === selected}
              aria-posinset={first + offset + 1}
              aria-setsize={rows.length}
              onClick={() => onSelect(row)}
              className={`cursor-pointer aria-selected:shadow-[inset_3px_0_var(--color-info)] ${COLUMNS} ${row.findings ? "bg-bad/7 aria-selected:bg-bad/12" : "hover:bg-well aria-selected:bg-info/9"}`}
              style={{ height: ROW_HEIGHT }}
            >
              <Cells row={row} totalMs={totalMs || 1} />
            </div>
          ))}
        </div>
      </div>
    </div>
  );
}
