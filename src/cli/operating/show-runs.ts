import type { Figures } from "../../guard/figures.ts";
import type { DecisionView, RunSummary, RunView } from "../../guard/views.ts";
import { shorten } from "../../run/values.ts";
import { formatDuration, plural } from "../../testing/reporters/text.ts";
import { block, money, table, timeOf } from "./layout.ts";
import { accountLine, showApproval, showUnsettled } from "./show-waiting.ts";

function share(ratio: number | null): string {
  return ratio === null ? "-" : `${Math.round(ratio * 100)}%`;
}

export function showRuns(runs: RunSummary[]): string {
  if (runs.length === 0) return "There are no such runs.";
  return table([
    ["RUN", "STARTED", "STATUS", "SPENT", "RECOVERIES", "WAITING", "AGENT", "GOAL"],
    ...runs.map((run) => [
      run.id,
      timeOf(run.startedAt),
      run.status,
      money(run.spent, run),
      run.recoveries,
      run.waiting,
      run.agent ?? "",
      shorten(run.goal ?? "", 50),
    ]),
  ]);
}

function decisionLines(
  { callId, tool, score, decision, shadow, outcome, findings, explanation, approval }: DecisionView,
  { accounts }: RunView,
): string[] {
  const account = explanation && accounts.findLast((each) => each.callId === callId);
  const { verdict, by, note } = approval ?? {};
  return [
    `${tool}: ${decision}${shadow ? ` (in shadow: ${shadow})` : ""}, score ${score}, ${outcome}`,
    ...findings.map(({ rule, message }) => `  ${rule}: ${message}`),
    ...(account ? [`  ${accountLine(account)}`] : []),
    ...(verdict
      ? [`  Answer: ${verdict}${by ? `, by ${by}` : ""}${note ? `: ${JSON.stringify(note)}` : ""}`]
      : []),
  ];
}

export function showRun(run: RunView): string {
  const earlier = run.decisionCount - run.decisions.length;
  const summary = block(`Run ${run.id}`, [
    ["Agent", run.agent],
    ["Goal", run.goal],
    ["Status", run.stopReason ? `${run.status}: ${run.stopReason}` : run.status],
    ["Started", timeOf(run.startedAt)],
    ["Spent", money(run.spent, run) + (run.budget === null ? "" : ` of ${money(run.budget, run)}`)],
    ["Recoveries", `${run.recoveries}`],
    ["Trace", run.traceId],
    ["Steps", run.steps.map(({ id, status }) => `${id}: ${status}`)],
    [
      "Decisions",
      [
        earlier > 0 && `(${earlier} earlier ones are in "runs export")`,
        ...run.decisions.flatMap((decision) => decisionLines(decision, run)),
      ],
    ],
    [
      "Checkpoints",
      run.checkpoints
        .filter(({ reachable }) => reachable)
        .map(
          ({ id, kind, tool }) =>
            `${id}: ${kind === "start" ? "the start" : `${kind === "result" ? "after" : "before"} ${tool}`}`,
        ),
    ],
    ["At the end", run.findings.map(({ rule, message }) => `${rule}: ${message}`)],
  ]);
  return [summary, ...run.approvals.map(showApproval), ...run.unsettled.map(showUnsettled)].join("\n\n");
}

export function showFigures({ recoveries, pauses, stoppedRuns, rules }: Figures): string {
  const { attempts, succeeded, successRate, meanMs, recoveredRuns } = recoveries;
  const totals = block("All runs, pruned ones included", [
    ["Recoveries", `${plural(attempts, "attempt")}, ${succeeded} succeeded (${share(successRate)})`],
    ["Mean time", meanMs !== null && formatDuration(meanMs)],
    ["Runs", `${recoveredRuns} recovered, ${stoppedRuns} stopped`],
    [
      "Pauses",
      `${pauses.asked} asked, ${pauses.approved} approved (${share(pauses.approvedShare)}), ${pauses.rejected} rejected, ${pauses.expired} expired`,
    ],
  ]);
  if (rules.length === 0) return totals;
  const rows = rules.map((each) => [
    each.rule,
    each.fired,
    each.approved,
    each.rejected,
    share(each.overruledShare),
  ]);
  return `${totals}\n\n${table([["RULE", "FIRED", "APPROVED", "REJECTED", "OVERRULED"], ...rows])}`;
}
