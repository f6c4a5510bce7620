import { z } from "zod";
import type { Field } from "../input/field.ts";
import { amountSchema, nameSchema, quotable } from "../input/schemas.ts";
import { nearest } from "../input/spelling.ts";
import { expressionSchema } from "./rule.ts";

const MAX_STEPS = 20_000;

const stepSchema = z.strictObject({
  id: nameSchema,
  order: quotable(z.number())
    .optional()
    .describe("Steps with the same order may come in any order. The default is the position."),
  description: z.string().optional(),
  expectedTool: nameSchema,
  expectedTargets: z.array(z.string()).optional(),
  constraints: z
    .strictObject({
      maxPrice: amountSchema.optional(),
      irreversible: z.boolean().optional(),
      require: expressionSchema.optional(),
    })
    .optional(),
});

/** Other top-level fields describe the plan and are kept as they are. */
export const planSchema = z.looseObject({
  goal: z.string().optional(),
  maxBudget: amountSchema.optional(),
  currency: z.string().optional(),
  steps: z.array(stepSchema).min(1).max(MAX_STEPS),
});

export type Plan = z.infer<typeof planSchema>;
export type PlanStep = z.infer<typeof stepSchema>;

/** What the schema cannot say. Expressions are checked by `withPlan`, which knows the rule file's names. */
export function checkPlan(plan: Plan, field: Field): void {
  const ids = new Set<string>();
  plan.steps.forEach(({ id }, index) => {
    if (ids.has(id)) field.at("steps", index, "id").report(`Another step has the id "${id}".`);
    ids.add(id);
  });
  // Taken as a description, a misspelt budget would leave the run without one.
  for (const key of plan.maxBudget === undefined ? Object.keys(plan) : []) {
    if (/^max.?b/i.test(key) && nearest(key, ["maxBudget"]))
      field.at(key).report(`Unknown key "${key}". Did you mean "maxBudget"?`, "key");
  }
  field.throwProblems();
}

export function parsePlan(field: Field): Plan {
  const plan = field.parseOrThrow(planSchema);
  checkPlan(plan, field);
  return plan;
}
