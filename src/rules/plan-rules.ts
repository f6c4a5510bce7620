// The rules that a plan and a budget compile to.
import type { Field } from "../input/field.ts";
import { add } from "./decimal.ts";
import { MissingEvidence } from "./evidence.ts";
import { show } from "./expression/values.ts";
import { spentBefore } from "./expression/variables.ts";
import { CallPattern } from "./kinds/matching.ts";
import { compileRequirement } from "./kinds/requirement.ts";
import type { Moment } from "./moment.ts";
import type { OrderedStep, PlanProgress } from "./plan-progress.ts";
import type { RuleSet } from "./rule-set.ts";
import { type Breach, noneUnseen, type Rule } from "./rule.ts";

const DRIFT_SCORE = 40;
const HARMLESS_REPEAT_SCORE = 10;
const NOTHING: ReadonlySet<string> = new Set();

function rule(id: string, atCall: Rule["atCall"], score = DRIFT_SCORE): Rule {
  return { id, score, atCall, mentions: NOTHING };
}

export function formatMoney(amount: number, currency: string | undefined): string {
  const digits = amount.toLocaleString("en-US", {
    minimumFractionDigits: Number.isInteger(amount) ? 0 : 2,
    maximumFractionDigits: 20,
  });
  if (currency === undefined) return digits;
  return currency === "USD" ? `$${digits}` : `${digits} ${currency}`;
}

/** The price of a call. One that cannot be taken back has to have one. */
function priceAt(moment: Moment, rules: RuleSet): number | undefined {
  const price = rules.tools.priceAt(moment);
  const { tool } = moment.call;
  if (price !== undefined || rules.effectOf(tool) !== "irreversible") return price;
  throw new MissingEvidence({
    cause: `${tool} is irreversible and has no price, so it cannot be held to a limit.`,
    cure: `Pass args.price, or declare the tool's "price" or "effect" in the rule file.`,
  });
}

export function budgetRule(id: string, budget: number, rules: RuleSet): Rule {
  const money = (amount: number): string => formatMoney(amount, rules.progress?.plan.currency);
  const check = rule(id, (moment) => {
    if (rules.effectOf(moment.call.tool) !== "irreversible") return undefined;
    const price = priceAt(moment, rules)!;
    const total = add(moment.history.spent, price);
    if (total <= budget || price === 0) return void spentBefore(moment);
    return {
      message: `${moment.call.tool} costs ${money(price)}, which would take the spend to ${money(total)}, past the budget of ${money(budget)}.`,
      expected: `a price of at most ${money(Math.max(0, add(budget, -moment.history.spent)))}`,
      actual: money(price),
    };
  });
  return { ...check, atEnd: noneUnseen(undefined) };
}

/** `rules` already has the plan's progress; `field` is the plan, for reporting faults in its expressions. */
export function planRules(progress: PlanProgress, rules: RuleSet, field: Field): Rule[] {
  const { plan } = progress;
  const money = (amount: number): string => formatMoney(amount, plan.currency);
  const requirements = new Map(
    plan.steps.flatMap(({ id, constraints }, index) =>
      constraints?.require === undefined
        ? []
        : [[id, compileRequirement(field.at("steps", index, "constraints", "require"), rules.scope)]],
    ),
  );
  const nextStep = ({ history }: Moment): string => {
    const step = progress.nextStep(history);
    return step
      ? `the next step, "${step.id}", which calls ${step.expectedTool}`
      : "no further call: the plan is complete";
  };
  const stepRule = (
    id: string,
    check: (step: OrderedStep, moment: Moment) => Breach | undefined,
    score?: number,
  ): Rule =>
    rule(
      id,
      (moment) => {
        const step = rules.stepAt(moment);
        return step && check(step, moment);
      },
      score,
    );
  const repeat = (step: OrderedStep, moment: Moment, how: string): Breach => ({
    message: `Step "${step.id}" ${how}.`,
    expected: nextStep(moment),
    actual: `${step.expectedTool} again`,
  });

  const outsidePlan = rule("plan.unplanned-tool", (moment) => {
    if (rules.stepAt(moment)) return undefined;
    return {
      message: `${moment.call.tool} is not in the plan.`,
      expected: nextStep(moment),
      actual: moment.call.tool,
    };
  });
  return [
    { ...outsidePlan, atEnd: noneUnseen(undefined) },
    stepRule("plan.skipped-step", (step, moment) => {
      const due = progress.nextStep(moment.history);
      if (!due || due.order >= step.order) return undefined;
      new CallPattern(due.expectedTool).requireOutcomes(moment.history, { runIsOver: false });
      return {
        message: `Step "${due.id}" has to succeed before step "${step.id}".`,
        expected: nextStep(moment),
        actual: step.expectedTool,
      };
    }),
    stepRule("plan.repeated-irreversible-step", (step, moment) => {
      if (rules.effectOf(step.expectedTool) !== "irreversible") return undefined;
      if (progress.completion(moment.history, step))
        return repeat(step, moment, "is irreversible and has been done");
      return progress.isRunning(moment.history, step)
        ? repeat(step, moment, "is irreversible and may have been done")
        : undefined;
    }),
    stepRule(
      "plan.repeated-step",
      (step, moment) =>
        rules.effectOf(step.expectedTool) !== "irreversible" && progress.completion(moment.history, step)
          ? repeat(step, moment, "has been done")
          : undefined,
      HARMLESS_REPEAT_SCORE,
    ),
    stepRule("plan.max-price", ({ id, constraints }, moment) => {
      const limit = constraints?.maxPrice;
      const price = limit === undefined ? undefined : priceAt(moment, rules);
      if (price === undefined || price <= limit!) return undefined;
      return {
        message: `The price is ${money(price)}, and step "${id}" allows at most ${money(limit!)}.`,
        expected: `a price of at most ${money(limit!)}`,
        actual: money(price),
      };
    }),
    {
      ...stepRule("plan.require", (step, moment) => requirements.get(step.id)?.breachAt(moment)),
      mentions: new Set([...requirements.values()].flatMap((each) => [...(each?.mentions ?? [])])),
    },
    stepRule("plan.target", ({ id, expectedTargets }, moment) => {
      const target = expectedTargets && rules.tools.targetAt(moment);
      if (target === undefined || [target].flat().every((each) => expectedTargets!.includes(each as string)))
        return undefined;
      return {
        message: `${show(target)} is not a target of step "${id}".`,
        expected: `a target among ${show(expectedTargets)}`,
        actual: show(target),
      };
    }),
    ...(plan.maxBudget === undefined ? [] : [budgetRule("plan.budget", plan.maxBudget, rules)]),
  ];
}
