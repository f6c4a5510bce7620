import type { ReactNode } from "react";

const TONES = {
  good: "text-good",
  warn: "text-warn",
  undo: "text-undo",
  bad: "text-bad",
  info: "text-info",
  dim: "text-dim",
};

/** Each state has a shape as well as a colour. */
const SHAPES = {
  tick: "M2.5 6.5 5 9l4.5-6",
  cross: "M3 3l6 6M9 3l-6 6",
  pause: "M4 2.5v7M8 2.5v7",
  back: "M4.5 1.5 2 4l2.5 2.5M2 4h5a3 3 0 0 1 0 6H5",
  square: "M3 3h6v6H3z",
  play: "M3.5 2.5v7L9.5 6z",
  query: "M4 4a2 2 0 1 1 3 1.7c-.7.4-1 .8-1 1.5M6 10v.01",
  ring: "M6 2.5a3.5 3.5 0 1 0 .01 0",
};

const STATES = {
  running: ["info", "play"],
  paused: ["warn", "pause"],
  completed: ["good", "tick"],
  stopped: ["bad", "square"],
  allow: ["good", "tick"],
  pause: ["warn", "pause"],
  rollback: ["undo", "back"],
  stop: ["bad", "square"],
  pass: ["good", "tick"],
  fail: ["bad", "cross"],
  inconclusive: ["warn", "query"],
  interrupted: ["warn", "square"],
  unknown: ["bad", "query"],
  done: ["good", "tick"],
  open: ["dim", "ring"],
} as const;

export type State = keyof typeof STATES;

/** The class that gives text, and shapes in `currentColor`, the colour of a state. */
export function colourOf(state: State): string {
  return TONES[STATES[state][0]];
}

/** With no `label` it is decoration. */
export function Mark({ state, label }: { state: State; label?: string }): ReactNode {
  return (
    <svg
      viewBox="0 0 12 12"
      {...(label ? { role: "img", "aria-label": label } : { "aria-hidden": true })}
      className={`relative top-px size-3 shrink-0 fill-none stroke-current stroke-[1.6] ${colourOf(state)}`}
      strokeLinecap="round"
      strokeLinejoin="round"
    >
      <path d={SHAPES[STATES[state][1]]} />
    </svg>
  );
}

export function Badge({ state, children }: { state: State; children?: ReactNode }): ReactNode {
  return (
    <span
      className={`inline-flex h-5 shrink-0 items-center gap-1 *:top-0 rounded bg-current/9 px-1.5 align-middle text-xs font-medium whitespace-nowrap ${colourOf(state)}`}
    >
      <Mark state={state} />
      {children ?? state[0]!.toUpperCase() + state.slice(1)}
    </span>
  );
}

/** The first cell of a table's row: a badge, or on a phone only its mark. */
export function StateCell({ state }: { state: State }): ReactNode {
  return (
    <td>
      <span className="flex max-sm:hidden">
        <Badge state={state} />
      </span>
      <span className="flex h-5 items-center sm:hidden">
        <Mark state={state} label={state} />
      </span>
    </td>
  );
}

export function StateHeader({ children }: { children: string }): ReactNode {
  return (
    <th className="w-8 sm:w-34">
      <span className="max-sm:sr-only">{children}</span>
    </th>
  );
}
