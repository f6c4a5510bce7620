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

function stepWidenings(before: PlanStep, after: PlanStep): string[] {
  const [was, is] = [before.constraints ?? {}, after.constraints ?? {}];
  const targets =
    before.expectedTargets &&
    (after.expectedTargets ?? ["any"]).filter(
      (target) => !after.expectedTargets || !before.expectedTargets!.includes(target),
    );
  return [
    ...raised("the price limit", was.maxPrice, is.maxPrice),
    ...(targets?.length ? [`the targets gain: ${targets.join(", ")}`] : []),
    ...(was.irreversible && !is.irreversible ? ["it is no longer marked irreversible"] : []),
    ...(was.require !== undefined && was.require !== is.require
      ? [`the requirement "${was.require}" is changed or removed`]
      : []),
  ].map((change) => `Step "${after.id}": ${change}.`);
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
  const oldSteps = progressOf(before).steps;
  const oldById = new Map(oldSteps.map((step) => [step.id, step]));
  const kept = new Map<string, OrderedStep>();
  const found = raised("The budget", before.maxBudget, after.maxBudget).map((change) => `${change}.`);
  if (before.currency !== after.currency)
    found.push(`The currency changes from ${before.currency ?? "none"} to ${after.currency ?? "none"}.`);

  const added: OrderedStep[] = [];
  for (const step of progressOf(after).steps) {
    const old = oldById.get(step.id);
    if (old?.expectedTool !== step.expectedTool) {
      added.push(step);
      continue;
    }
    kept.set(step.id, step);
    found.push(...stepWidenings(old, step));
  }
  for (const step of added) {
    // Calling a harmless tool once more is nothing new, if it comes no earlier and under the same limits.
    const model = [...kept.values()].find(
      (other) => other.expectedTool === step.expectedTool && other.order <= step.order,
    );
    if (model && !isIrreversible(step.expectedTool))
      found.push(...stepWidenings(oldById.get(model.id)!, step));
    else found.push(`Step "${step.id}" is new, and calls ${step.expectedTool}.`);
  }
  return [...found, ...droppedPrerequisites(oldSteps, kept)];
}
