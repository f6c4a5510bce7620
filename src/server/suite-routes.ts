import { GuardError } from "../guard/guard-error.ts";
import type { RecordedSuite, ResultLine, SuiteHistory } from "../testing/history/reader.ts";
import {
  countVerdicts,
  type PastResult,
  type SuiteSummary,
  type SuiteView,
} from "../testing/history/views.ts";
import { ANSWERS } from "./answer-schemas.ts";
import type { ResultViewer } from "./result-views.ts";
import type { Route } from "./route.ts";

const TREND_LENGTH = 10;

function summaryOf({ id, start, state, summary, results }: RecordedSuite): SuiteSummary {
  return {
    ...start!,
    id,
    state,
    summary,
    counts: countVerdicts([...results.values()].map(({ row }) => row)),
  };
}

/** Newest first. */
function resultsOf(name: string, suites: readonly RecordedSuite[], limit = Infinity): PastResult[] {
  const found: PastResult[] = [];
  for (const { id, start, results } of suites) {
    const row = results.get(name)?.row;
    if (row && found.push({ ...row, suiteId: id, startedAt: start!.startedAt }) === limit) break;
  }
  return found;
}

function suiteIn(suites: readonly RecordedSuite[], id: string): RecordedSuite {
  const suite = suites.find((each) => each.id === id);
  if (!suite) throw new GuardError("not_found", `There is no suite "${id}". Old ones are deleted.`);
  return suite;
}

async function suiteView(history: SuiteHistory, id: string): Promise<SuiteView> {
  const suites = await history.list();
  const suite = suiteIn(suites, id);
  const upToThis = suites.slice(suites.indexOf(suite));
  const rows = [...suite.results.values()].map(({ row }) => ({
    ...row,
    trend: resultsOf(row.name, upToThis, TREND_LENGTH)
      .map(({ verdict }) => verdict)
      .reverse(),
  }));
  return { ...summaryOf(suite), activities: suite.state === "running" ? suite.activities : [], rows };
}

function resultIn(suite: RecordedSuite, index: string): ResultLine {
  const line = [...suite.results.values()].find(({ row }) => `${row.index}` === index);
  if (!line) throw new GuardError("not_found", `Suite "${suite.id}" has no result ${index}.`);
  return line;
}

export function suiteRoutes(history: SuiteHistory, viewOf: ResultViewer): Route[] {
  const routes: Omit<Route, "method" | "access">[] = [
    {
      path: "/v1/suites",
      summary: "List recorded test suites, newest first",
      answer: ANSWERS.suites,
      handle: async () => ({ suites: (await history.list()).map(summaryOf) }),
    },
    {
      path: "/v1/suites/:id",
      summary: "Show a suite",
      answer: ANSWERS.suite,
      handle: ({ params }) => suiteView(history, params.id),
    },
    {
      path: "/v1/suites/:id/results/:index",
      summary: "Show a scenario's result, with its trace",
      answer: ANSWERS.suiteResult,
      async handle({ params }) {
        const suite = suiteIn(await history.list(), params.id);
        return viewOf(suite, resultIn(suite, params.index)).catch(() => {
          throw new GuardError("not_found", "The file that held this result is damaged or gone.");
        });
      },
    },
    {
      path: "/v1/suites/:id/results/:index/history",
      summary: "List that scenario's results in every suite, newest first",
      answer: ANSWERS.history,
      async handle({ params }) {
        const suites = await history.list();
        return { history: resultsOf(resultIn(suiteIn(suites, params.id), params.index).row.name, suites) };
      },
    },
  ];
  return routes.map((route) => ({ ...route, method: "GET", access: "operator" }));
}
