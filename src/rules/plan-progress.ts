import { addTo } from "../run/lists.ts";
import type { History } from "./history.ts";
import type { PastCall } from "./past-call.ts";
import type { Plan, PlanStep } from "./plan.ts";

export type OrderedStep = PlanStep & { order: number };

/** A plan arranged for looking up, and how far a run has come in it. */
export class PlanProgress {
  readonly plan: Plan;
  readonly steps: readonly OrderedStep[];
  readonly #byTool = new Map<string, OrderedStep[]>();
  readonly #irreversibleTools = new Set<string>();

  constructor(plan: Plan) {
    this.plan = plan;
    this.steps = plan.steps
      .map((step, index) => ({ ...step, order: step.order ?? index }))
      .sort((a, b) => a.order - b.order);
    for (const step of this.steps) {
      addTo(this.#byTool, step.expectedTool, step);
      if (step.constraints?.irreversible) this.#irreversibleTools.add(step.expectedTool);
    }
  }

  get tools(): string[] {
    return [...this.#byTool.keys()];
  }

  /** `undefined` for a tool outside the plan. */
  isIrreversible(tool: string): boolean | undefined {
    return this.#byTool.has(tool) ? this.#irreversibleTools.has(tool) : undefined;
  }

  /** The call that completed a step, unless it has been rolled back. */
  completion(history: History, step: PlanStep): PastCall | undefined {
    return history.callsForStep(step.id).find((call) => call.succeeded && call.tool === step.expectedTool);
  }

  isRunning(history: History, step: PlanStep): boolean {
    const last = history.callsForStep(step.id).at(-1);
    return last !== undefined && !last.undone && (!last.done || last.outcome?.doubt !== undefined);
  }

  /** The first step that is not complete. */
  nextStep(history: History): OrderedStep | undefined {
    return this.steps[this.#firstOpen(history, this.steps)];
  }

  /** The step that a call of this tool would carry out, or repeat. */
  stepFor(history: History, tool: string): OrderedStep | undefined {
    const steps = this.#byTool.get(tool);
    if (!steps) return undefined;
    const firstOpen = this.#firstOpen(history, steps);
    const dueOrder = this.nextStep(history)?.order ?? Infinity;
    for (let at = firstOpen; at < steps.length && steps[at]!.order <= dueOrder; at++) {
      if (!this.isRunning(history, steps[at]!) && !this.completion(history, steps[at]!)) return steps[at];
    }
    const open = steps[firstOpen];
    // A step that is not yet due is less likely meant than one that has been done before.
    return open && open.order <= dueOrder ? open : (steps[firstOpen - 1] ?? open);
  }

  /** Steps stay complete until a rollback, so the search goes on from where it last stopped. */
  #firstOpen(history: History, steps: readonly OrderedStep[]): number {
    const cursor = history.memo(steps, () => ({ at: 0, rollbacks: 0 }));
    if (cursor.rollbacks !== history.rollbacks)
      Object.assign(cursor, { at: 0, rollbacks: history.rollbacks });
    while (cursor.at < steps.length && this.completion(history, steps[cursor.at]!)) cursor.at++;
    return cursor.at;
  }
}
