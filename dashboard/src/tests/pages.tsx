// The test views, fed by the server.
import type { ReactNode } from "react";
import type { PastResult, ResultView, SuiteSummary, SuiteView } from "../../../src/testing/history/views.ts";
import { hrefOf, pathOf } from "../data/route.ts";
import { type Concerns, useResource } from "../data/use-resource.ts";
import { Empty, Heading, Loaded } from "../parts/layout.tsx";
import { History } from "./history.tsx";
import { Result } from "./result.tsx";
import { Suite } from "./suite.tsx";
import { SuiteTable } from "./suite-table.tsx";

const anySuite: Concerns = ({ type }) => type === "suites";

function thisSuite(id: string): Concerns {
  return (message) => message.type === "suites" && message.ids.includes(id);
}

export function SuitesPage(): ReactNode {
  const list = useResource<{ suites: SuiteSummary[] }>("suites", anySuite);
  const empty = (
    <Empty title="No suites yet">
      Run <code>spanwarden test</code> in this project, or with this server's <code>--data</code> folder.
      Results appear here as they come.
    </Empty>
  );
  return (
    <>
      <Heading title="Tests" />
      <div className="panel overflow-clip">
        <Loaded from={list}>
          {({ suites }) => (suites.length > 0 ? <SuiteTable suites={suites} /> : empty)}
        </Loaded>
      </div>
    </>
  );
}

export function SuitePage({ id }: { id: string }): ReactNode {
  const suite = useResource<SuiteView>(pathOf(["suites", id]), thisSuite(id));
  return (
    <Loaded from={suite}>
      {(data) => <Suite suite={data} parent={{ href: "#/tests", label: "Tests" }} />}
    </Loaded>
  );
}

export function ResultPage({ id, index }: { id: string; index: string }): ReactNode {
  const path = pathOf(["suites", id, "results", index]);
  const result = useResource<ResultView>(path, thisSuite(id));
  const past = useResource<{ history: PastResult[] }>(`${path}/history`, anySuite);
  return (
    <Loaded from={result}>
      {(data) => (
        <Result result={data} parent={{ href: hrefOf(["tests", id]), label: "Suite" }}>
          <Loaded from={past}>{({ history }) => <History history={history} suiteId={id} />}</Loaded>
        </Result>
      )}
    </Loaded>
  );
}
