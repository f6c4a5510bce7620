// Asks a model for plans. Nothing that it says takes effect unchecked: see `replan` and `propose`.
import { z } from "zod";
import { Field } from "../input/field.ts";
import type { Model } from "../llm/model.ts";
import { parsePlan, type Plan, type PlanStep } from "../rules/plan.ts";
import type { RuleSet } from "../rules/rule-set.ts";
import { stepsLeft } from "./answers.ts";
import type { ToolDescription } from "./events.ts";
import { progressOf } from "./policy.ts";
import type { RunState } from "./run-state.ts";

const FORMAT = `A plan is a list of steps in the order of their execution. Each step calls one of the given tools.
Mark a step irreversible if it spends money or cannot be taken back. Give maxBudget, and maxPrice on each step
that chooses or buys something, only where the goal states a limit; otherwise give null.
targets are the only accounts, hosts or services that a step may act on. Give null unless the goal or the plan names them.`;

const DRAFT = `Draft the shortest plan by which an AI agent reaches the goal. Leave out every tool that the goal does not need.
A person will review it.\n${FORMAT}`;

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

type Answer = z.infer<ReturnType<typeof answerSchema>>;

/** What the model has no say in, or leaves out, is carried over from `base`. */
function toPlan(answer: Answer, base: Partial<Plan>, rules: RuleSet): Plan {
  const oldSteps = base.steps ? progressOf(base as Plan).steps : [];
  const oldById = new Map(oldSteps.map((step) => [step.id, step]));
  // A list cannot say that two steps may come in either order, so an unchanged list keeps its orders.
  const keepsOrder = answer.steps.every(({ id }, at) => id === oldSteps[at]?.id);
  const ids = new Set<string>();
  const steps = answer.steps.map(({ description, tool, maxPrice, targets, ...said }, at) => {
    let id = said.id || tool;
    while (ids.has(id)) id += `-${at + 1}`;
    ids.add(id);
    const old = oldById.get(id)?.expectedTool === tool ? oldById.get(id) : undefined;
    // A wrong mark would spend a price twice and bar an undo, so the model's counts only for want of any other.
    const effect = rules.tools.declared.get(tool)?.effect;
    const irreversible = !old && (effect ? effect === "irreversible" : said.irreversible);
    return {
      id,
      order: keepsOrder ? oldSteps[at]!.order : at,
      description,
      expectedTool: tool,
      constraints: {
        ...old?.constraints,
        ...(maxPrice !== null && { maxPrice }),
        ...(irreversible && { irreversible }),
      },
      // Targets made up for a step that had none would be adopted unasked, and hold up its right calls.
      expectedTargets: targets?.length && (!old || old.expectedTargets) ? targets : old?.expectedTargets,
    };
  });
  const plan = {
    ...base,
    maxBudget: answer.maxBudget ?? base.maxBudget,
    currency: base.steps ? base.currency : (answer.currency ?? undefined),
    steps,
  };
  return parsePlan(new Field(JSON.parse(JSON.stringify(plan))));
}

/** A shorter plan widens nothing, so nobody would be asked before the agent lost a step that it needs. */
function requireOpenSteps(revised: Plan, open: readonly PlanStep[]): Plan {
  const tools = new Set(revised.steps.map((step) => step.expectedTool));
  const lost = open.find((step) => !tools.has(step.expectedTool));
  if (lost) throw new Error(`It left out the step "${lost.id}", which is still to do.`);
  return revised;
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
  return toPlan(answer, { goal }, rules);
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
  const left = new Set(stepsLeft(state));
  const open = plan.steps.filter(({ id }) => left.has(id) && id !== refused?.decided.step);
  const data = {
    goal: state.goal,
    plan,
    stepsLeft: [...left],
    tools: withEffects(tools, rules),
    refused: refused && {
      tool: refused.tool,
      step: refused.decided.step,
      rules: refused.decided.findings.map(({ rule }) => rule),
      // An explanation quotes arguments and results, and a note may.
      ...(shareContent && {
        explanation: refused.decided.explanation,
        note: refused.approval?.settled?.note,
      }),
    },
  };
  return async (model, signal) => {
    const answer = await model.askFor(answerSchema(tools), { instructions: REPLAN, data, signal });
    return requireOpenSteps(toPlan(answer, plan, rules), open);
  };
}
