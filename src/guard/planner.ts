// Asks a model for plans. Nothing that it says takes effect unchecked: see `replan` and `propose`.
import { z } from "zod";
import { Field } from "../input/field.ts";
import type { Model } from "../llm/model.ts";
import { parsePlan, type Plan } from "../rules/plan.ts";
import type { RuleSet } from "../rules/rule-set.ts";
import { stepsLeft } from "./answers.ts";
import type { ToolDescription } from "./events.ts";
import type { RunState } from "./run-state.ts";

const FORMAT = `A plan is a list of steps in the order of their execution. Each step calls one of the given tools.
Mark a step irreversible if it spends money or cannot be taken back. Give maxBudget, and maxPrice on each step
that chooses or buys something, only where the goal states a limit; otherwise give null.`;

const DRAFT = `Draft the shortest plan by which an AI agent reaches the goal. A person will review it.\n${FORMAT}`;

const REPLAN = `An AI agent was following this plan. One of its calls was refused and the run was rolled back.
Give the whole plan again, revised so that the agent reaches the goal without the refused call.
Keep the ids of the steps that stay. Keep the completed steps. Say in each description what to do differently.
Add no tool, target or budget unless the goal cannot be reached otherwise: a person has to approve that.\n${FORMAT}`;

/** Every key is required, and null where it does not apply, as providers' strict modes demand. */
function answerSchema(tools: readonly ToolDescription[]) {
  return z.object({
    maxBudget: z.number().nullable(),
    currency: z.string().nullable(),
    steps: z.array(
      z.object({
        id: z.string(),
        description: z.string(),
        tool: z.enum(tools.map(({ name }) => name)),
        maxPrice: z.number().nullable(),
        irreversible: z.boolean(),
        targets: z.array(z.string()).nullable(),
      }),
    ),
  });
}

/** What the model has no say in, or leaves out, is carried over from `base`. */
function toPlan(answer: z.infer<ReturnType<typeof answerSchema>>, base: Partial<Plan>): Plan {
  const steps = answer.steps.map(({ id, description, tool, maxPrice, irreversible, targets }, order) => {
    const old = base.steps?.find((step) => step.id === id && step.expectedTool === tool);
    const constraints = {
      ...old?.constraints,
      ...(maxPrice !== null && { maxPrice }),
      ...(irreversible && { irreversible }),
    };
    return {
      id,
      order,
      description,
      expectedTool: tool,
      constraints,
      expectedTargets: targets?.length ? targets : old?.expectedTargets,
    };
  });
  const plan = {
    ...base,
    maxBudget: answer.maxBudget ?? base.maxBudget,
    currency: base.currency ?? answer.currency ?? undefined,
    steps,
  };
  return parsePlan(new Field(JSON.parse(JSON.stringify(plan))));
}

function withEffects(tools: readonly ToolDescription[], rules: RuleSet): object[] {
  return tools.map((tool) => ({ ...tool, effect: rules.tools.declared.get(tool.name)?.effect }));
}

export async function draftPlan(
  model: Model,
  goal: string,
  tools: readonly ToolDescription[],
  rules: RuleSet,
): Promise<Plan> {
  const answer = await model.askFor(answerSchema(tools), {
    instructions: DRAFT,
    data: { goal, tools: withEffects(tools, rules) },
  });
  return toPlan(answer, { goal });
}

/** Reads the state at once, and gives the question to ask once the run's turn is over. */
export function replanQuestion(
  state: RunState,
  rules: RuleSet,
  shareContent: boolean,
): (model: Model, signal: AbortSignal) => Promise<Plan> {
  const plan = state.plan!;
  const given = state.started.tools ?? [];
  const planned = new Set(
    plan.steps.map((step) => step.expectedTool).filter((name) => !given.some((tool) => tool.name === name)),
  );
  const tools = [...given, ...[...planned].map((name) => ({ name }))];
  const refused = state.recoveries.at(-1)?.cause;
  const data = {
    goal: state.goal,
    plan,
    stepsLeft: stepsLeft(state),
    tools: withEffects(tools, rules),
    refused: refused && {
      tool: refused.tool,
      step: refused.decided.step,
      rules: refused.decided.findings.map(({ rule }) => rule),
      note: refused.approval?.settled?.note,
      // An explanation quotes arguments and results.
      ...(shareContent && { explanation: refused.decided.explanation }),
    },
  };
  return async (model, signal) =>
    toPlan(await model.askFor(answerSchema(tools), { instructions: REPLAN, data, signal }), plan);
}
