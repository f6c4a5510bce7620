// What a person needs to see before answering. A call's arguments are never cut short.
import { progressOf } from "../../guard/policy.ts";
import type { ApprovalView, CallApprovalView, PlanApprovalView, UnsettledView } from "../../guard/waiting.ts";
import type { Plan, PlanStep } from "../../rules/plan.ts";
import { block, type Fields, money, timeOf } from "./layout.ts";

const UNSETTLED = {
  call: {
    running: "No result yet. The call may still be running, or its caller may have died.",
    unknown: "The call may or may not have taken effect.",
  },
  undo: {
    pending: "The agent has not begun this undo.",
    running: "The agent has begun this undo, and has not said how it ended.",
    failed: "The undo failed, and the run waits until it has been done by hand.",
  },
} as Record<UnsettledView["kind"], Record<string, string>>;

function runFields({ runId, agent, goal }: ApprovalView | UnsettledView): Fields {
  return [
    ["Run", agent === null ? runId : `${runId} (${agent})`],
    ["Goal", goal],
  ];
}

function callLine(tool: string, args: unknown): string {
  return args === null ? `${tool}, with no arguments` : `${tool} ${JSON.stringify(args)}`;
}

function describeStep(
  { id, expectedTool, expectedTargets, constraints = {} }: PlanStep,
  currency: string | null,
): string {
  const { maxPrice, irreversible, require } = constraints;
  const parts = [
    `${id}: ${expectedTool}`,
    maxPrice !== undefined && `at most ${money(maxPrice, { currency })}`,
    irreversible && "irreversible",
    expectedTargets && `only ${JSON.stringify(expectedTargets)}`,
    require !== undefined && `requires ${require}`,
  ];
  return parts.filter(Boolean).join(", ");
}

function consequences(view: CallApprovalView): string[] {
  const { stopsRun, undoes, keeps, unlisted } = view.ifRejected;
  return [
    stopsRun
      ? "The run stops: it has been rolled back too often in a row."
      : "The call does not run, and the run rolls back.",
    ...undoes.map(({ tool, undoTool }) =>
      undoTool ? `Undoes ${tool}, with ${undoTool}.` : `Takes back ${tool}, which has no undo to run.`,
    ),
    ...(unlisted.undoes > 0 ? [`Takes back ${unlisted.undoes} more.`] : []),
    ...keeps.map(
      ({ tool, price, unknown }) =>
        `Cannot undo ${tool}${price === null ? "" : ` (${money(price, view)})`}${unknown ? ", whose outcome is unknown" : ""}.`,
    ),
    ...(unlisted.keeps > 0 ? [`Cannot undo ${unlisted.keeps} more.`] : []),
  ];
}

export function accountLine({ model, text }: NonNullable<CallApprovalView["account"]>): string {
  return `${model} says: ${text.replace(/\s+/g, " ")}`;
}

function callFields(view: CallApprovalView): Fields {
  const { tool, args, effect, price, spent, budget, planned, findings, account } = view;
  return [
    ["Planned", planned && describeStep(planned, view.currency)],
    ["Attempted", callLine(tool, args)],
    ["Effect", price === null ? effect : `${effect}, priced at ${money(price, view)}`],
    ["Spent", money(spent, view) + (budget === null ? "" : ` of ${money(budget, view)}`)],
    [
      "Rules",
      findings.map(
        ({ rule, score, message, cure }) => `${rule} (${score}): ${message}${cure ? ` ${cure}` : ""}`,
      ),
    ],
    ["Background", account && accountLine(account)],
    ["If rejected", consequences(view)],
  ];
}

function planLines(plan: Plan): string[] {
  const currency = plan.currency ?? null;
  const budget = plan.maxBudget === undefined ? "none" : money(plan.maxBudget, { currency });
  const steps = progressOf(plan).steps.map(
    (step) => describeStep(step, currency) + (step.description ? ` ${JSON.stringify(step.description)}` : ""),
  );
  return [`Budget: ${budget}`, ...steps];
}

function planFields({ plan, current, widens }: PlanApprovalView): Fields {
  const after = planLines(plan);
  const before = new Set(current ? planLines(current) : after);
  const marked = after.map((line) => `${before.delete(line) ? " " : "+"} ${line}`);
  return [
    ["Plan", current ? [...marked, ...[...before].map((line) => `- ${line}`)] : after],
    ["Widens", widens],
    ["If rejected", current ? "The plan in force stays." : "The run stops before its first call."],
  ];
}

export function showApproval(view: ApprovalView): string {
  const subject =
    view.kind === "call" ? "a paused call" : view.current ? "a new plan" : "a plan that a model drafted";
  return block(`Approval ${view.id}: ${subject}`, [
    ...runFields(view),
    ...(view.kind === "call" ? callFields(view) : planFields(view)),
    ["Expires", timeOf(view.expiresAt)],
  ]);
}

export function showUnsettled(view: UnsettledView): string {
  const { kind, status, callId, tool, args, price, since, reason } = view;
  return block(`To settle: ${kind} ${callId}`, [
    ...runFields(view),
    ["Call", callLine(tool, args)],
    ["Reserved", price !== null && money(price, view)],
    ["Since", timeOf(since)],
    ["State", UNSETTLED[kind][status]],
    ["Reason", reason],
  ]);
}
