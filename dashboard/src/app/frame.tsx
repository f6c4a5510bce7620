import { Component, type ReactNode, useEffect, useLayoutEffect, useRef } from "react";
import { storedCell, useCell } from "../data/cell.ts";
import { useRoute } from "../data/route.ts";
import { Empty } from "../parts/layout.tsx";

const theme = storedCell("theme");
const NEXT_THEME: Record<string, string> = { "": "dark", dark: "light", light: "" };

function ThemeButton(): ReactNode {
  const chosen = useCell(theme);
  useLayoutEffect(() => void (document.documentElement.dataset.theme = chosen), [chosen]);
  const label = `Theme: ${chosen || "system"}`;
  return (
    <button
      type="button"
      aria-label={label}
      title={label}
      className="p-2 text-dim hover:text-ink"
      onClick={() => theme.set(NEXT_THEME[chosen] ?? "")}
    >
      <svg aria-hidden viewBox="0 0 16 16" className="size-4">
        <circle
          cx="8"
          cy="8"
          r="6"
          strokeWidth="1.5"
          className={`stroke-current ${chosen === "dark" ? "fill-current" : "fill-none"}`}
        />
        {!chosen && <path d="M8 2a6 6 0 0 1 0 12z" className="fill-current" />}
      </svg>
    </button>
  );
}

/** A view that fails leaves the others, and the way to them, in working order. */
class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    const { error } = this.state;
    return error ? <Empty title="This view could not be drawn">{error.message}</Empty> : this.props.children;
  }
}

export function Frame({
  nav,
  status,
  children,
}: {
  nav?: ReactNode;
  status?: ReactNode;
  children: ReactNode;
}): ReactNode {
  const view = useRoute().segments.join("/");
  const main = useRef<HTMLElement>(null);
  const lastView = useRef(view);
  useEffect(() => {
    if (lastView.current === view) return;
    lastView.current = view;
    // As after a page load, the keyboard and the eye start from the top of the new view.
    main.current!.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [view]);
  return (
    <>
      <header className="border-b border-line bg-panel">
        <div className="mx-auto flex max-w-7xl flex-wrap items-center gap-x-6 px-4 sm:px-6">
          <a href="#/" className="flex h-12 items-center gap-2 text-base font-semibold tracking-tight">
            <svg aria-hidden viewBox="0 0 20 20" className="size-5">
              <rect width="20" height="20" rx="5" className="fill-info" />
              <path
                d="M5 6h10M7.5 10h5M10 14h5"
                strokeWidth="2"
                strokeLinecap="round"
                className="stroke-panel"
              />
            </svg>
            Spanwarden
          </a>
          {nav}
          <div className="ml-auto flex items-center gap-3">
            {status}
            <ThemeButton />
          </div>
        </div>
      </header>
      <main
        ref={main}
        tabIndex={-1}
        className="mx-auto grid max-w-7xl grid-cols-1 gap-4 px-4 pt-5 pb-16 outline-none sm:px-6"
      >
        <Boundary key={view}>{children}</Boundary>
      </main>
    </>
  );
}

export function NoSuchView(): ReactNode {
  return (
    <Empty title="There is no such view">
      <a href="#/" className="link underline">
        Go to the first page
      </a>
    </Empty>
  );
}
