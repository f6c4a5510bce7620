// Our dashboard and alert rule. Both read spans, which are exact however seldom a guard decides.
import { EVALUATIONS, OURS, VIOLATIONS } from "./history.ts";

export const DASHBOARD_NAME = "spanwarden";
export const ALERT_NAME = "Spanwarden: an agent broke a rule";

const PAUSES = `${EVALUATIONS} AND attribute.policy.decision = 'pause'`;
const RECOVERIES = `${OURS} AND name = 'checkpoint.restored'`;
const TESTS = `${OURS} AND name = 'test.result'`;
const COUNT = "count_distinct(span_id)";
const PASS_RATE = "avg(attribute.test.passed)";
const SCORE = "max(attribute.policy.score)";

interface Panel {
  title: string;
  kind: "NumberPanel" | "TimeSeriesPanel" | "BarChartPanel" | "TablePanel";
  value: string;
  filter: string;
  by?: string;
  unit?: string;
}

const PANELS: Record<string, Panel> = {
  violations: { title: "Violations", kind: "NumberPanel", value: COUNT, filter: VIOLATIONS },
  pauses: { title: "Pauses", kind: "NumberPanel", value: COUNT, filter: PAUSES },
  recoveries: { title: "Recoveries", kind: "NumberPanel", value: COUNT, filter: RECOVERIES },
  passRate: {
    title: "Test pass rate",
    kind: "NumberPanel",
    value: PASS_RATE,
    filter: TESTS,
    unit: "percentunit",
  },
  score: {
    title: "Highest policy score",
    kind: "TimeSeriesPanel",
    value: SCORE,
    filter: EVALUATIONS,
    by: "agent.name",
  },
  decisions: {
    title: "Decisions",
    kind: "BarChartPanel",
    value: COUNT,
    filter: EVALUATIONS,
    by: "policy.decision",
  },
  recoveryKinds: {
    title: "Recoveries by cause",
    kind: "BarChartPanel",
    value: COUNT,
    filter: RECOVERIES,
    by: "recovery.action",
  },
  scenarios: {
    title: "Pass rate by scenario",
    kind: "TablePanel",
    value: PASS_RATE,
    filter: TESTS,
    by: "test.case.name",
  },
};

function querySpec({ value, filter, by }: Pick<Panel, "value" | "filter" | "by">): object {
  return {
    name: "A",
    signal: "traces",
    aggregations: [{ expression: value }],
    filter: { expression: filter },
    ...(by && {
      groupBy: [{ name: by, fieldContext: "attribute", fieldDataType: "string" }],
      legend: `{{${by}}}`,
    }),
  };
}

function panelOf(panel: Panel): object {
  const { title, kind, unit } = panel;
  const query = {
    kind: kind === "NumberPanel" || kind === "TablePanel" ? "scalar" : "time_series",
    spec: { plugin: { kind: "signoz/BuilderQuery", spec: querySpec(panel) } },
  };
  const plugin = { kind: `signoz/${kind}`, spec: unit ? { formatting: { unit } } : {} };
  return { kind: "Panel", spec: { display: { name: title }, plugin, queries: [query] } };
}

export function dashboard(): object {
  // A row of four numbers, then the charts two abreast.
  const items = Object.keys(PANELS).map((key, index) => ({
    ...(index < 4
      ? { x: index * 3, y: 0, width: 3, height: 3 }
      : { x: (index % 2) * 6, y: 3 + Math.floor((index - 4) / 2) * 6, width: 6, height: 6 }),
    content: { $ref: `#/spec/panels/${key}` },
  }));
  return {
    schemaVersion: "v6",
    name: DASHBOARD_NAME,
    tags: [],
    spec: {
      display: { name: "Spanwarden", description: "Guard decisions, recoveries and test results." },
      variables: [],
      panels: Object.fromEntries(Object.entries(PANELS).map(([key, panel]) => [key, panelOf(panel)])),
      layouts: [{ kind: "Grid", spec: { items } }],
    },
  };
}

/** With no channel, SigNoz's routing policies decide who is told. */
export function alertRule(channel: string | undefined): object {
  const spec = { ...querySpec({ value: SCORE, filter: VIOLATIONS, by: "agent.name" }), stepInterval: 60 };
  const threshold = (name: string, score: number): object => ({
    name,
    op: "above",
    matchType: "at_least_once",
    target: score - 0.5,
    channels: channel ? [channel] : [],
  });
  return {
    alert: ALERT_NAME,
    alertType: "TRACES_BASED_ALERT",
    ruleType: "threshold_rule",
    version: "v5",
    schemaVersion: "v2alpha1",
    condition: {
      compositeQuery: {
        queryType: "builder",
        panelType: "graph",
        queries: [{ type: "builder_query", spec }],
      },
      selectedQueryName: "A",
      thresholds: { kind: "basic", spec: [threshold("warning", 40), threshold("critical", 70)] },
    },
    evaluation: { kind: "rolling", spec: { evalWindow: "5m", frequency: "1m" } },
    notificationSettings: { usePolicy: !channel },
    annotations: { summary: "A guarded call scored {{$value}}." },
  };
}
