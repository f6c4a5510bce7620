import { type ReactNode, useEffect } from "react";
import type { Inbox } from "../../../src/guard/operator.ts";
import { ApprovalsPage } from "../approvals/approvals-page.tsx";
import { useWaiting, type Waiting } from "../approvals/waiting.ts";
import { useCell } from "../data/cell.ts";
import { connection, setup, stayConnected } from "../data/live.ts";
import { useRoute } from "../data/route.ts";
import { token } from "../data/token.ts";
import { anyRun, type Resource, useResource } from "../data/use-resource.ts";
import { HealthPage } from "../health/health-page.tsx";
import { Badge } from "../parts/badge.tsx";
import { count } from "../parts/format.ts";
import { Notice } from "../parts/layout.tsx";
import { RunPage } from "../runs/run-page.tsx";
import { RunsPage } from "../runs/runs-page.tsx";
import { ResultPage, SuitePage, SuitesPage } from "../tests/pages.tsx";
import { Frame, NoSuchView } from "./frame.tsx";
import { SignIn } from "./sign-in.tsx";

const SECTIONS = { "": "Approvals", runs: "Runs", health: "Recovery", tests: "Tests" };

const CONNECTIONS = {
  connecting: ["Connecting", "bg-dim"],
  live: ["Live", "bg-good"],
  offline: ["Offline", "bg-bad"],
};

function Nav({ waiting }: { waiting: number }): ReactNode {
  const [section = ""] = useRoute().segments;
  return (
    <nav
      aria-label="Sections"
      className="order-last flex w-full justify-between gap-5 md:order-none md:w-auto"
    >
      {Object.entries(SECTIONS).map(([path, label]) => (
        <a
          key={path}
          href={`#/${path}`}
          aria-current={path === section ? "page" : undefined}
          className="-mb-px flex h-12 items-center gap-1.5 border-b-2 border-transparent font-medium text-dim hover:text-ink aria-[current]:border-ink aria-[current]:text-ink"
        >
          {label}
          {path === "" && (
            <span
              className={`min-w-6 rounded-full px-1 text-center text-xs leading-4.5 tabular-nums ${waiting > 0 ? "bg-amber text-[#171b22]" : "bg-line/60"}`}
            >
              {count(waiting)}
            </span>
          )}
        </a>
      ))}
    </nav>
  );
}

function Status(): ReactNode {
  const [label, colour] = CONNECTIONS[useCell(connection)];
  return (
    <>
      {useCell(setup)?.shadow && <Badge state="open">Shadow mode</Badge>}
      <span role="status" className="flex items-center gap-1.5 text-xs text-dim">
        <span className={`size-2 rounded-full ${colour}`} />
        {label}
      </span>
      <button type="button" className="py-2 text-xs text-dim hover:text-ink" onClick={() => token.set("")}>
        Sign out
      </button>
    </>
  );
}

function View({ waiting }: { waiting: Resource<Waiting[]> }): ReactNode {
  const [section, id, index] = useRoute().segments;
  if (section === undefined) return <ApprovalsPage waiting={waiting} />;
  if (section === "runs") return id === undefined ? <RunsPage /> : <RunPage id={id} />;
  if (section === "tests" && id === undefined) return <SuitesPage />;
  if (section === "tests")
    return index === undefined ? <SuitePage id={id!} /> : <ResultPage id={id!} index={index} />;
  return section === "health" ? <HealthPage /> : <NoSuchView />;
}

function SignedIn({ bearer }: { bearer: string }): ReactNode {
  useEffect(() => {
    const stop = new AbortController();
    void stayConnected(bearer, stop.signal);
    return () => stop.abort();
  }, [bearer]);
  const waiting = useWaiting(useResource<Inbox>("approvals", anyRun));
  const total = waiting.data?.length ?? 0;
  const offline = useCell(connection) === "offline";
  useEffect(() => {
    document.title = `${offline ? "(offline) " : total > 0 ? `(${total}) ` : ""}Spanwarden`;
  }, [offline, total]);
  return (
    <Frame nav={<Nav waiting={total} />} status={<Status />}>
      <View waiting={waiting} />
      <p role="status" className="sr-only">
        {total > 0 && `${total} waiting for a person`}
      </p>
      {offline && <Notice>No live connection: this may be out of date. Retrying…</Notice>}
    </Frame>
  );
}

export function App(): ReactNode {
  const bearer = useCell(token);
  if (bearer) return <SignedIn key={bearer} bearer={bearer} />;
  return (
    <Frame>
      <SignIn />
    </Frame>
  );
}
