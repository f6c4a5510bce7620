import { setTimeout as sleep } from "node:timers/promises";
import { Attempt, type Harness, type Trial } from "./attempt.ts";
import type { Material } from "./material.ts";
import { withoutJudge } from "./outcome.ts";
import type { Report } from "./reporters/report.ts";
import { combineAttempts, type Result } from "./result.ts";
import type { Scenario } from "./scenarios/load.ts";
import { type LooseCall, looseCallsIn } from "./spans/evidence.ts";

/** Exports that run side by side may bring a child just after the top span, so the suite ends on a lull. */
const LULL_MS = 50;
const MAX_LULLS = 20;

export interface SuiteOptions {
  concurrency: number;
  /** Left out, each scenario runs once and its result has no `attempts`. */
  repeat: number | undefined;
  interrupt: AbortSignal;
}

/** Runs the scenarios, closes the harness, and gives the report each final result. */
export async function runSuite(
  scenarios: readonly Scenario[],
  harness: Harness,
  report: Report,
  { concurrency, repeat, interrupt }: SuiteOptions,
): Promise<void> {
  const conversing = scenarios.some(({ turns }) => turns);
  const Conversation = conversing && (await import("./conversation/conversation.ts")).Conversation;
  const unsettled = new Set<Trial>();
  let wake = (): void => {};

  const entries = scenarios.map((scenario) => {
    const { name, place, tags, turns, minPassRate } = scenario;
    const Kind = (turns && Conversation) || Attempt;
    const resultOf = (looseCalls?: LooseCall[]): Result => {
      const outcomes = attempts
        .map((attempt) => attempt.outcome(looseCalls))
        .map((outcome) => (harness.judge ? outcome : withoutJudge(outcome, scenario)));
      return { name, ...(repeat ? combineAttempts(outcomes, minPassRate) : outcomes[0]!), place, tags };
    };
    const materialsOf = (looseCalls?: LooseCall[]): Material[] =>
      attempts.map((attempt) => attempt.material(looseCalls));
    const attempts = Array.from({ length: repeat ?? 1 }, () => {
      const attempt: Trial = new Kind(scenario, harness, () => {
        if (interrupt.aborted) return;
        const { activity } = attempt;
        if (activity) {
          unsettled.add(attempt);
          report.activity(name, activity);
          return;
        }
        unsettled.delete(attempt);
        if (attempts.every((other) => !other.activity)) report.provisional(resultOf(), materialsOf());
        if (unsettled.size === 0) wake();
      });
      return attempt;
    });
    return { attempts, resultOf, materialsOf };
  });

  const attempts = entries.flatMap((entry) => entry.attempts);
  const stopAll = (): void => {
    for (const attempt of attempts) attempt.stop();
    unsettled.clear();
    wake();
  };
  interrupt.addEventListener("abort", stopAll);

  try {
    // The workers share one iterator, so each takes the next attempt that nobody has.
    const queue = attempts.values();
    const work = async (): Promise<void> => {
      for (const attempt of queue) if (!interrupt.aborted) await attempt.ask();
    };
    await Promise.all(Array.from({ length: concurrency }, work));
    for (let lulls = 0; unsettled.size > 0 || lulls < MAX_LULLS; lulls++) {
      if (unsettled.size > 0) await new Promise<void>((resolve) => (wake = resolve));
      const { lastDelivery } = harness.inbox;
      await sleep(LULL_MS);
      if (unsettled.size === 0 && harness.inbox.lastDelivery === lastDelivery) break;
    }
  } finally {
    stopAll();
    interrupt.removeEventListener("abort", stopAll);
    // In this order, because an agent that is asked to end may flush spans.
    await harness.agent.close();
    await harness.source.close();
  }
  const looseCalls = looseCallsIn(harness.inbox);
  for (const { resultOf, materialsOf } of entries)
    report.result(resultOf(looseCalls), materialsOf(looseCalls));
}
