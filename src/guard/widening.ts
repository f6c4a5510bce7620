// Whether a new plan lets the agent do anything that the plan in force does not.
import type { OrderedStep } from "../rules/plan-progress.ts";
import type { Plan, PlanStep } from "../rules/plan.ts";
import { progressOf } from "./policy.ts";

function raised(name: string, before: number | undefined, after: number | undefined): string[] {
  if (before === undefined || (after !== undefined && after <= before)) return [];
  return [
    after === undefined ? `${name} of ${before} is removed` : `${name} rises from ${before} to ${after}`,
  ];
}

function looserLimits(before: PlanStep, after: PlanStep): string[] {
  const [was, is] = [before.constraints ?? {}, after.constraints ?? {}];
  const targets =
    before.expectedTargets &&
    (after.expectedTargets ?? ["any"]).filter(
      (target) => !after.expectedTargets || !before.expectedTargets!.includes(target),
    );
  return [
    ...raised("the price limit", was.maxPrice, is.maxPrice),
    ...(targets?.length ? [`the targets gain: ${targets.join(", ")}`] : []),
    ...(was.require !== undefined && was.require !== is.require
      ? [`the requirement "${was.require}" is changed or removed`]
      : []),
  ];
}

/** The same for two plans whose steps differ in nothing but their limits and words. */
function outline(steps: readonly OrderedStep[]): string {
  return JSON.stringify(
    steps.map(({ id, expectedTool, order }, at) => [id, expectedTool, order === steps[at - 1]?.order]),
  );
}

/** For each tool, one old step for each different set of limits. */
function limitsByTool(steps: readonly OrderedStep[]): Map<string, Map<string, OrderedStep>> {
  const byTool = new Map<string, Map<string, OrderedStep>>();
  for (const step of steps) {
    const key = JSON.stringify([step.constraints?.maxPrice, step.constraints?.require, step.expectedTargets]);
    byTool.set(step.expectedTool, (byTool.get(step.expectedTool) ?? new Map()).set(key, step));
  }
  return byTool;
}

/** Which of a tool's steps a call counts as depends on the outline, so a new outline may swap their limits. */
function standIn(step: OrderedStep, olds: Iterable<OrderedStep>): string[] {
  for (const old of olds) {
    const changes = looserLimits(old, step);
    if (changes.length > 0)
      return [`Step "${step.id}" may stand in for step "${old.id}": ${changes.join("; ")}.`];
  }
  return [];
}

/** Old steps that had to come before a step which is still in the plan, and no longer have to. */
function droppedPrerequisites(
  before: readonly OrderedStep[],
  after: ReadonlyMap<string, OrderedStep>,
): string[] {
  const found: string[] = [];
  // From the last step to the first: the lowest new order among the steps that had to come later.
  let earliestLater = Infinity;
  let earliestSoFar = Infinity;
  before.toReversed().forEach((step, index, reversed) => {
    if (step.order !== reversed[index - 1]?.order) earliestLater = earliestSoFar;
    const kept = after.get(step.id);
    if (earliestLater !== Infinity && (!kept || kept.order >= earliestLater)) {
      found.unshift(
        `Step "${step.id}" ${kept ? "no longer has to come before the steps after it" : "is dropped"}.`,
      );
    }
    earliestSoFar = Math.min(earliestSoFar, kept?.order ?? Infinity);
  });
  return found;
}

/** One sentence for each way in which `after` goes beyond `before`. */
export function widenings(before: Plan, after: Plan, isIrreversible: (tool: string) => boolean): string[] {
  const [was, is] = [progressOf(before), progressOf(after)];
  const found = raised("The budget", before.maxBudget, after.maxBudget).map((change) => `${change}.`);
  if (before.currency !== after.currency)
    found.push(`The currency changes from ${before.currency ?? "none"} to ${after.currency ?? "none"}.`);
  for (const tool of is.tools.filter((name) => was.isIrreversible(name) && !is.isIrreversible(name)))
    found.push(
      `${tool} is no longer irreversible, so it could be repeated and would not count toward the budget.`,
    );

  const oldById = new Map(was.steps.map((step) => [step.id, step]));
  const oldLimits = outline(was.steps) === outline(is.steps) ? undefined : limitsByTool(was.steps);
  const kept = new Map<string, OrderedStep>();
  const toolsSoFar = new Set<string>();
  for (const step of is.steps) {
    const { id, expectedTool: tool } = step;
    const old = oldById.get(id);
    let changes: string[] = [];
    if (old?.expectedTool === tool) {
      kept.set(id, step);
      toolsSoFar.add(tool);
      changes = looserLimits(old, step).map((change) => `Step "${id}": ${change}.`);
    } else if (!toolsSoFar.has(tool) || isIrreversible(tool)) {
      // Calling a harmless tool once more is nothing new, if it comes no earlier and under the same limits.
      changes = [`Step "${id}" is new, and calls ${tool}.`];
    }
    found.push(...(changes.length > 0 ? changes : standIn(step, oldLimits?.get(tool)?.values() ?? [])));
  }
  return [...found, ...droppedPrerequisites(was.steps, kept)];
}
