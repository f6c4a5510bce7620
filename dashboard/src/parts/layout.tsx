import type { ReactNode } from "react";
import { useCell } from "../data/cell.ts";
import { connection } from "../data/live.ts";
import type { Resource } from "../data/use-resource.ts";

/** The list that a page belongs to. */
export interface Parent {
  href: string;
  label: string;
}

interface HeadingProps {
  title: string;
  parent?: Parent | undefined;
  facts?: ReactNode;
  children?: ReactNode;
}

export function Heading({ title, parent, facts, children }: HeadingProps): ReactNode {
  return (
    <div className="flex flex-wrap items-end justify-between gap-x-6 gap-y-3">
      <div className="min-w-0 flex-1 basis-80">
        {parent && (
          <a href={parent.href} className="link mb-1 inline-block">
            ← {parent.label}
          </a>
        )}
        <h1 className="line-clamp-3 text-xl font-semibold tracking-tight" title={title}>
          {title}
        </h1>
        {facts && <Facts className="mt-1">{facts}</Facts>}
      </div>
      {children && <div className="flex flex-wrap items-center gap-2 empty:hidden">{children}</div>}
    </div>
  );
}

export function Facts({ children, className = "" }: { children: ReactNode; className?: string }): ReactNode {
  return (
    <div className={`flex flex-wrap items-center gap-x-4 text-dim *:min-w-0 ${className}`}>{children}</div>
  );
}

export function Panel({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <section className="panel overflow-clip">
      <div className="flex min-h-10 flex-wrap items-center justify-between gap-x-4 border-b border-line px-4 py-1.5">
        <h2 className="font-semibold">{title}</h2>
        {aside && <div className="text-xs text-dim">{aside}</div>}
      </div>
      {children}
    </section>
  );
}

export function Labelled({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <div className="min-w-0">
      <div className="label mb-1">{label}</div>
      {children}
    </div>
  );
}

export function Stats({ children }: { children: ReactNode }): ReactNode {
  return <dl className="panel grid grid-cols-2 gap-px overflow-clip bg-line md:grid-cols-4">{children}</dl>;
}

export function Stat({
  label,
  value,
  children,
}: {
  label: string;
  value: ReactNode;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="min-w-0 bg-panel px-4 py-3">
      <dt className="label">{label}</dt>
      <dd className="text-xl font-semibold tracking-tight tabular-nums">{value}</dd>
      {children && <dd className="text-xs text-dim">{children}</dd>}
    </div>
  );
}

export function Empty({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="mx-auto max-w-md px-4 py-10 text-center">
      <p className="text-base font-medium">{title}</p>
      {children && <p className="mt-1 text-dim">{children}</p>}
    </div>
  );
}

export function Problem({ children }: { children: ReactNode }): ReactNode {
  return (
    children && (
      <p role="alert" className="text-bad">
        {children}
      </p>
    )
  );
}

/** What was last loaded stays in view through an error, which is then shown where it moves nothing. */
export function Loaded<Data>({
  from,
  children,
}: {
  from: Resource<Data>;
  children: (data: Data) => ReactNode;
}): ReactNode {
  const { data, error } = from;
  const offline = useCell(connection) === "offline";
  if (data === undefined) {
    return (
      <div role={error ? "alert" : "status"}>
        {error ? (
          <Empty title="This could not be loaded">{error}</Empty>
        ) : (
          <p className="p-10 text-center text-dim">Loading…</p>
        )}
      </div>
    );
  }
  return (
    <>
      {children(data)}
      {error && !offline && <Notice>This view may be out of date. {error}</Notice>}
    </>
  );
}

export function Notice({ children }: { children: ReactNode }): ReactNode {
  return (
    <p
      role="alert"
      className="fixed inset-x-0 bottom-0 z-20 min-h-9 bg-warn px-4 py-2 text-center font-medium text-panel"
    >
      {children}
    </p>
  );
}

export function Tabs({
  label,
  tabs,
}: {
  label: string;
  tabs: { href: string; current: boolean; label: ReactNode }[];
}): ReactNode {
  return (
    <nav aria-label={label} className="flex w-fit max-w-full flex-wrap gap-0.5 rounded-md bg-line/60 p-0.5">
      {tabs.map((tab) => (
        <a
          key={tab.href}
          href={tab.href}
          aria-current={tab.current}
          className="flex h-9 items-center gap-1.5 rounded px-2 font-medium text-dim hover:text-ink aria-[current=true]:bg-panel aria-[current=true]:text-ink aria-[current=true]:shadow-xs sm:h-7 sm:px-2.5"
        >
          {tab.label}
        </a>
      ))}
    </nav>
  );
}
