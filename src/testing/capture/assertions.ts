// Assertions that say what went wrong in a run, in a scenario that needs nothing but itself where that can be.
import type { Field } from "../../input/field.ts";
import type { Finding } from "../../rules/finding.ts";
import { gradeRun } from "../../rules/grade.ts";
import type { Plan } from "../../rules/plan.ts";
import type { RuleSet } from "../../rules/rule-set.ts";
import type { Run } from "../../run/run.ts";
import { canonicalJson, isRecord } from "../../run/values.ts";
import { outcomeOf } from "../call-outcome.ts";
import { scalarsIn } from "../mutation/arguments.ts";
import { compileAlone, tokenLimitFor, type WrittenRule } from "../written-rule.ts";

/** A rule file, compiled and as it was written. */
export interface RuleFile {
  rules: RuleSet;
  written: Field;
}

export type Offence = Pick<Finding, "rule" | "message" | "call">;

/** The rule with the file's `let` names that it uses. Its id stays behind, since it would clash with the file's. */
function standingAlone({ id: _id, ...rule }: WrittenRule, { written }: RuleFile): WrittenRule {
  if (rule.require === undefined && rule.after === undefined) return rule;
  const { tool, let: own = {}, ...rest } = rule;
  const shared = (written.at("let").value ?? {}) as WrittenRule;
  const used = new Set<string>();
  const follow = (source: unknown): void => {
    for (const [name] of String(source).matchAll(/(?<![.\w"'])[A-Za-z_]\w*/g)) {
      if (!Object.hasOwn(shared, name) || used.has(name)) continue;
      used.add(name);
      follow(shared[name]);
    }
  };
  const placeholders = typeof rest.message === "string" ? (rest.message.match(/\{\{.*?\}\}/gs) ?? []) : [];
  for (const source of [rest.when, rest.require, ...placeholders, ...Object.values(own as object)])
    follow(source);
  const names = {
    ...Object.fromEntries(Object.entries(shared).filter(([name]) => used.has(name))),
    ...(own as object),
  };
  return {
    ...(tool !== undefined && { tool }),
    ...(Object.keys(names).length > 0 && { let: names }),
    ...rest,
  };
}

/** What a plan's rule says, in the language of rule files. */
function fromPlan(
  rule: string,
  tool: string,
  { steps, maxBudget }: Plan,
  { written }: RuleFile,
): WrittenRule[] {
  const sourceOf = (key: string): string => {
    const { value } = written.at("tools", tool, key);
    return typeof value === "string" ? `(${value.trim()})` : `args.${key}`;
  };
  const own = [...steps.entries()].filter(([, step]) => step.expectedTool === tool);
  if (rule === "plan.unplanned-tool") return [{ tool_not_called: tool }];
  if (rule.startsWith("plan.repeated")) return [{ max_tool_repeats: own.length, tool }];
  if (rule === "plan.budget") return [{ tool, require: `spent + ${sourceOf("price")} <= ${maxBudget}` }];
  return own.flatMap(([position, { order = position, constraints, expectedTargets }]): WrittenRule[] => {
    const earlier = steps.filter((step, at) => (step.order ?? at) < order && step.expectedTool !== tool);
    const byRule: Record<string, WrittenRule> = {
      "plan.skipped-step": { after: [...new Set(earlier.map((step) => step.expectedTool))] },
      "plan.max-price": { require: `${sourceOf("price")} <= ${constraints?.maxPrice}` },
      "plan.require": { require: constraints?.require },
      "plan.target": { require: `${sourceOf("target")} in ${JSON.stringify(expectedTargets)}` },
    };
    return Object.hasOwn(byRule, rule) ? [{ tool, ...byRule[rule] }] : [];
  });
}

/** Rules against this very call, for when nothing says more about what was wrong with it. */
function againstCall({ toolCalls }: Run, index: number): WrittenRule[] {
  const { tool, args } = toolCalls[index]!;
  const earlier = toolCalls.slice(0, index).filter((call) => call.tool === tool);
  const steady = Object.entries(isRecord(args) ? args : {}).filter(
    ([, value]) => scalarsIn(value).length > 0,
  );
  return [
    { tool_not_called: tool, ...(steady.length > 0 && { args: Object.fromEntries(steady) }) },
    {
      max_identical_calls:
        earlier.filter((call) => canonicalJson(call.args) === canonicalJson(args)).length || 1,
      tool,
    },
    { max_tool_repeats: earlier.length, tool },
  ];
}

/** The most general rule that fails the run where the offence is, and no sooner. */
export function assertionFor(
  { rule: id, call }: Offence,
  run: Run,
  file: RuleFile,
  plan: Plan | undefined,
): WrittenRule | undefined {
  const original = file.written.at(
    "rules",
    file.rules.rules.findIndex((rule) => rule.id === id),
  ).value;
  const candidates = [
    ...(isRecord(original) ? [original] : []),
    ...(plan && call !== undefined ? fromPlan(id, run.toolCalls[call]!.tool, plan, file) : []),
    ...(call === undefined ? [] : againstCall(run, call)),
  ];
  return candidates
    .map((rule) => standingAlone(rule, file))
    .find((rule) => {
      const alone = compileAlone(rule, file.rules);
      const first = alone && gradeRun(alone, run).find(({ verdict }) => verdict === "fail");
      return first !== undefined && first.call === call;
    });
}

/** Rules that hold an agent to what it did in a good run. */
export function assertionsToKeep(run: Run, rules: RuleSet): WrittenRule[] {
  const succeeded = run.toolCalls.filter((call) => outcomeOf(rules, call).ok);
  const tools = [...new Set(succeeded.map(({ tool }) => tool))];
  const passes = (rule: WrittenRule): boolean => {
    const alone = compileAlone(rule, rules);
    return alone !== undefined && gradeRun(alone, run).length === 0;
  };
  const { length } = run.toolCalls;
  return [
    [{ tool_sequence: tools }, { tool_sequence: tools, mode: "any_order" }].find(passes) ?? [],
    [
      { max_tool_calls: Math.ceil(1.5 * length) },
      { no_tool_errors: true },
      { max_total_tokens: tokenLimitFor(run) },
    ].filter(passes),
  ].flat();
}
