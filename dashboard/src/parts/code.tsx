import { type ReactNode, useLayoutEffect, useMemo, useRef, useState } from "react";
import { count, visible } from "./format.ts";

const FIRST_SHOWN = 20_000;

export function Name({ children }: { children: string }): ReactNode {
  return <code className="font-semibold">{visible(children)}</code>;
}

/** Text as it is, and any other value as JSON. `prose` is for text that people wrote or will read. */
export function Value({ value, prose }: { value: unknown; prose?: boolean }): ReactNode {
  const [whole, setWhole] = useState(false);
  const text = useMemo(() => (typeof value === "string" ? value : JSON.stringify(value, null, 2)), [value]);
  const shown = visible(whole ? text : text.slice(0, FIRST_SHOWN));
  const box = useRef<HTMLPreElement>(null);
  // Many browsers hide scrollbars, and nobody should approve a call that they took for shorter than it is.
  const [overflows, setOverflows] = useState(false);
  useLayoutEffect(
    () => setOverflows(shown !== "" && box.current!.scrollHeight > box.current!.clientHeight),
    [shown],
  );
  const font = prose && typeof value === "string" ? "font-sans text-sm" : "leading-4.5";
  return (
    <div>
      <pre
        ref={box}
        tabIndex={0}
        className={`max-h-60 overflow-auto rounded-md bg-well px-3 py-2 whitespace-pre-wrap wrap-anywhere ${font}`}
      >
        {shown || <span className="text-dim">(empty)</span>}
      </pre>
      {!whole && text.length > FIRST_SHOWN ? (
        <button type="button" className="link mt-1 text-xs" onClick={() => setWhole(true)}>
          Show all {count(text.length)} characters
        </button>
      ) : (
        overflows && <p className="mt-1 text-xs text-dim">Scroll in the box for the rest</p>
      )}
    </div>
  );
}

/** Names and values in two columns. Those with no value are left out. */
export function Pairs({ pairs }: { pairs: Record<string, ReactNode> }): ReactNode {
  const given = Object.entries(pairs).filter(
    ([, value]) => value !== undefined && value !== null && value !== false,
  );
  return (
    given.length > 0 && (
      <dl className="grid grid-cols-[auto_minmax(0,1fr)] gap-x-3">
        {given.map(([name, value]) => (
          <div key={name} className="contents">
            <dt className="text-dim">{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
    )
  );
}
