// The page as `--reporter html` writes it: one suite, read from the file itself.
import { type ReactNode, useMemo } from "react";
import type { ResultView, SuiteView } from "../../../src/testing/history/views.ts";
import { useRoute } from "../data/route.ts";
import { Empty } from "../parts/layout.tsx";
import { Result } from "../tests/result.tsx";
import { Suite } from "../tests/suite.tsx";
import { Frame } from "./frame.tsx";

function embedded(id: string): unknown {
  return JSON.parse(document.getElementById(id)?.textContent ?? "null");
}

export function embeddedSuite(): SuiteView | null {
  return embedded("suite") as SuiteView | null;
}

function EmbeddedResult({ index }: { index: string }): ReactNode {
  const result = useMemo(() => embedded(`result-${index}`) as ResultView | null, [index]);
  if (result) return <Result result={result} parent={{ href: "#/", label: "All results" }} />;
  return (
    <Empty title="This report has no details of that result">
      A very large report lists every result, and has details of the first ones. <code>--reporter json</code>{" "}
      has every finding.
    </Empty>
  );
}

export function Report({ suite }: { suite: SuiteView }): ReactNode {
  const [index] = useRoute().segments;
  return <Frame>{index === undefined ? <Suite suite={suite} /> : <EmbeddedResult index={index} />}</Frame>;
}
