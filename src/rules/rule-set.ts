import { Field } from "../input/field.ts";
import { parseYaml } from "../input/yaml.ts";
import { messageOf } from "../run/values.ts";
import { compileRules } from "./compile-rule.ts";
import { withLet } from "./expression/let.ts";
import { Scope } from "./expression/scope.ts";
import { parseTimestamp } from "./expression/timestamp.ts";
import { variablesBeforeCall } from "./expression/variables.ts";
import type { Moment } from "./moment.ts";
import { type OrderedStep, PlanProgress } from "./plan-progress.ts";
import { budgetRule, planRules } from "./plan-rules.ts";
import type { Plan } from "./plan.ts";
import { ruleFileFrame } from "./rule-schema.ts";
import type { Rule } from "./rule.ts";
import { type Effect, Tools } from "./tools.ts";

interface Parts {
  rules: readonly Rule[];
  scope: Scope;
  tools: Tools;
  progress?: PlanProgress | undefined;
  /** Effects that a tool's own server claims. The rule file's word goes first. */
  hints?: ReadonlyMap<string, Effect> | undefined;
}

/** Everything that a run is held to. */
export class RuleSet implements Parts {
  readonly rules: readonly Rule[];
  readonly scope: Scope;
  readonly tools: Tools;
  readonly progress: PlanProgress | undefined;
  readonly hints: ReadonlyMap<string, Effect> | undefined;

  constructor({ rules, scope, tools, progress, hints }: Parts) {
    this.rules = rules;
    this.scope = scope;
    this.tools = tools;
    this.progress = progress;
    this.hints = hints;
  }

  with(changes: Partial<Parts>): RuleSet {
    const { rules, scope, tools, progress, hints } = this;
    return new RuleSet({ rules, scope, tools, progress, hints, ...changes });
  }

  /** Where plan and rules differ the stricter wins, and a tool that nobody describes is irreversible. */
  effectOf(tool: string): Effect {
    const planned = this.progress?.isIrreversible(tool);
    if (planned) return "irreversible";
    return (
      this.tools.declared.get(tool)?.effect ??
      this.hints?.get(tool) ??
      (planned === false ? "reversible" : "irreversible")
    );
  }

  stepAt(moment: Moment): OrderedStep | undefined {
    const { progress } = this;
    return progress && moment.once(progress, () => progress.stepFor(moment.history, moment.call.tool));
  }
}

function fixedTime(field: Field): Date | undefined {
  try {
    return field.value === undefined ? undefined : parseTimestamp(field.value as string);
  } catch (error) {
    field.report(`${messageOf(error)}.`);
    return undefined;
  }
}

/** Compiles the content of a rule file. Throws an `InputError` with every fault. */
export function compileRuleFile(file: Field): RuleSet {
  file.parseOrThrow(ruleFileFrame);
  const scope = withLet(new Scope(variablesBeforeCall(fixedTime(file.at("now")))), file.at("let"));
  const tools = new Tools(file, scope);
  const rules = compileRules(file.at("rules").items(), scope, new Set());
  file.throwProblems();
  return new RuleSet({ rules, scope, tools });
}

export function parseRuleFile(text: string, file: string): RuleSet {
  return compileRuleFile(parseYaml(text, file));
}

export const NO_RULES = compileRuleFile(new Field({}));

/** Adds written rules, which see the base's names. Faults are reported on their fields. */
export function withRules(base: RuleSet, items: readonly Field[]): RuleSet {
  const added = compileRules(items, base.scope, new Set(base.rules.map(({ id }) => id)));
  return base.with({ rules: [...base.rules, ...added] });
}

/** Adds a plan's rules. `field` is where the plan was written, if in a file. */
export function withPlan(base: RuleSet, plan: Plan, field = new Field(plan)): RuleSet {
  const progress = new PlanProgress(plan);
  const planned = base.with({ progress });
  const added = planRules(progress, planned, field);
  field.throwProblems();
  return planned.with({ rules: [...base.rules, ...added] });
}

/** Adds a ceiling on spend that holds whatever the plan says. */
export function withBudget(base: RuleSet, budget: number, score: number): RuleSet {
  return base.with({ rules: [...base.rules, { ...budgetRule("max-budget", budget, base), score }] });
}
