import type { PlanStep } from "../../../src/rules/plan.ts";
import { money } from "../parts/format.ts";

export function limitsOf(
  { constraints = {}, expectedTargets }: PlanStep,
  currency: string | null | undefined,
): string[] {
  return [
    constraints.maxPrice !== undefined && `at most ${money(constraints.maxPrice, currency)}`,
    constraints.irreversible && "irreversible",
    expectedTargets && `targets: ${expectedTargets.join(", ") || "none"}`,
    constraints.require !== undefined && `requires ${constraints.require}`,
  ].filter((limit) => typeof limit === "string");
}
