// The span `run.execute`. It is made from the journal, so it has the events of every process.
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Attributes } from "@opentelemetry/api";
import type { EventRecord, SpanRecord } from "../../telemetry/telemetry.ts";
import { stepsLeft } from "../answers.ts";
import { applyEvent } from "../apply-event.ts";
import type { GuardEvent, JournalEntry } from "../events.ts";
import type { Operator } from "../operator.ts";
import type { RunState } from "../run-state.ts";
import { cents, content, recoveryAction, runAttributes, severityOf } from "./telemetry-attributes.ts";

/** Other runs' decisions get their turn between two pages. */
const PAGE = 100;

/** True for one entry of a run: `finish` may still come after a stop. */
export function endsRun({ ended }: RunState, { events }: JournalEntry): boolean {
  const ending = ended?.status === "stopped" ? "run_stopped" : "run_finished";
  return events.some(({ type }) => type === ending);
}

function completedSteps(state: RunState): number {
  if (state.plan) return state.plan.steps.length - stepsLeft(state).length;
  return state.allowed.filter(({ past }) => past!.succeeded).length;
}

function planReady({ plan }: RunState): [string, Attributes] | undefined {
  const budget = plan?.maxBudget;
  return plan && ["plan.ready", { steps: plan.steps.length, "plan.budget_cents": budget && cents(budget) }];
}

/** `state` is the run just after the event. */
function rootEvent(state: RunState, event: GuardEvent): [string, Attributes] | undefined {
  const recovery = state.recoveries.at(-1)!;
  switch (event.type) {
    case "run_started":
    case "plan_adopted":
      return planReady(state);
    case "call_decided": {
      const { barrier } = state.calls.get(event.callId)!;
      const about = { step: event.step ?? event.tool, "spanwarden.tool": event.tool };
      return barrier && ["checkpoint.pre_irreversible", { "checkpoint.id": barrier.id, ...about }];
    }
    case "rolled_back": {
      const { score = 0, step, tool } = recovery.cause?.decided ?? {};
      return [
        "run.recovery_started",
        { "policy.score": score, severity: severityOf(score), step: step ?? tool },
      ];
    }
    case "run_resumed":
      return [
        "run.resumed",
        {
          "checkpoint.id": recovery.checkpoint.id,
          completedSteps: completedSteps(state),
          durationMs: event.durationMs,
          "recovery.action": recoveryAction(recovery),
        },
      ];
    case "run_stopped":
    case "run_finished":
      return [
        `run.${state.status}`,
        {
          "policy.lastScore": state.decisions.at(-1)?.decided.score ?? 0,
          "recovery.count": state.recoveries.length,
          checkpoints: state.checkpointsMade,
          steps: completedSteps(state),
        },
      ];
    default:
      return undefined;
  }
}

async function* eventsOf(operator: Operator, runId: string): AsyncIterable<[GuardEvent, number]> {
  for (let from = 0; ; from += PAGE) {
    await nextTurn();
    const entries = await operator.readJournal(runId, from, PAGE);
    for (const { at, events } of entries) for (const event of events) yield [event, at];
    if (entries.length < PAGE) return;
  }
}

export async function rootSpan(
  operator: Operator,
  runId: string,
  shareContent: boolean,
): Promise<SpanRecord> {
  const end = Date.now();
  const events: EventRecord[] = [];
  let state!: RunState;
  for await (const [event, at] of eventsOf(operator, runId)) {
    state = applyEvent(state, runId, event, at);
    const found = rootEvent(state, event);
    if (found) events.push({ name: found[0], at, attributes: found[1] });
    if (state.ended) break;
  }
  return {
    name: "run.execute",
    ...state.started.trace,
    start: state.startedAt,
    end,
    events,
    error: state.status === "stopped" ? "The run was stopped." : undefined,
    attributes: {
      ...runAttributes(state),
      "run.status": state.status,
      "run.highest_score": state.highestScore,
      "recovery.count": state.recoveries.length,
      ...content(shareContent, { "run.goal": state.goal, "run.stop_reason": state.ended?.reason }),
    },
  };
}
