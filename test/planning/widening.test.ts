import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Policy } from "../../src/guard/policy.ts";
import { widenings } from "../../src/guard/widening.ts";
import { findingsAtCall } from "../../src/rules/evaluate.ts";
import { History } from "../../src/rules/history.ts";
import { Moment } from "../../src/rules/moment.ts";
import type { Plan, PlanStep } from "../../src/rules/plan.ts";
import { parseRuleFile } from "../../src/rules/rule-set.ts";

const policy = new Policy({ rules: parseRuleFile("tools: { pay: { effect: irreversible } }", "rules.yaml") });
const TOOLS = ["look", "pick", "pay"];
const CALLS = TOOLS.flatMap((tool) =>
  [5, 50, 500].flatMap((price) => ["a", "b"].map((target) => ({ tool, args: { price, target } }))),
);
type Call = (typeof CALLS)[number];

function widens(before: Plan, after: Plan) {
  return widenings(before, after, (tool) => policy.rulesFor(before).effectOf(tool) === "irreversible");
}

/** A run that the real evaluator judges. */
function simulatedRun() {
  const history = new History({ live: true });
  const at = (call: Call) => new Moment(history, { ...call, timeMs: 0, elapsedMs: 0 });
  return {
    allows: (plan: Plan, call: Call) =>
      policy.decisionOn(findingsAtCall(policy.rulesFor(plan), at(call))) === "allow",
    make(plan: Plan, call: Call) {
      const rules = policy.rulesFor(plan);
      const spends = rules.effectOf(call.tool) === "irreversible" ? call.args.price : undefined;
      history.end(history.begin({ ...call, step: rules.stepAt(at(call))?.id, spends }), {
        ok: true,
        result: null,
      });
    },
  };
}

const maybe = <T>(...values: T[]) => fc.constantFrom(undefined, ...values);
const limits = fc.record({
  maxPrice: maybe(10, 100),
  irreversible: maybe(undefined, true),
  require: maybe(undefined, undefined, "args.price < 20"),
});
const step = fc.record({
  order: maybe(undefined, 0, 1, 2),
  expectedTool: fc.constantFrom(...TOOLS),
  expectedTargets: maybe(undefined, ["a"], ["a", "b"]),
  constraints: limits,
});
const plan = fc.record({
  maxBudget: maybe(20, 200),
  steps: fc
    .array(step, { minLength: 1, maxLength: 4 })
    .map((steps) => steps.map((each, index) => ({ ...each, id: `s${index}` }))),
});
const edit = fc.record({
  kind: fc.constantFrom(
    "drop",
    "copy",
    "move",
    "add",
    "order",
    "constraints",
    "expectedTargets",
    "expectedTool",
    "budget",
  ),
  from: fc.nat(),
  to: fc.nat(),
  step,
  budget: maybe(20, 200),
});

function edited(before: Plan, edits: (typeof edit extends fc.Arbitrary<infer Edit> ? Edit : never)[]): Plan {
  const after = structuredClone(before);
  const { steps } = after;
  for (const [index, { kind, from, to, step, budget }] of edits.entries()) {
    const at = from % steps.length;
    const insert = (added: PlanStep) => steps.splice(to % (steps.length + 1), 0, added);
    if (kind === "budget") after.maxBudget = budget;
    else if (kind === "drop") steps.splice(at, Math.min(1, steps.length - 1));
    else if (kind === "move") insert(steps.splice(at, 1)[0]!);
    else if (kind === "copy" || kind === "add")
      insert({ ...(kind === "add" ? step : steps[at]!), id: `n${index}` });
    else steps[at] = { ...steps[at]!, [kind]: step[kind] };
  }
  return after;
}

describe("widenings", () => {
  test("a plan that is said to widen nothing allows no call that the old one would have held", () => {
    let compared = 0;
    const picks = fc.array(fc.nat(), { minLength: 6, maxLength: 6 });
    const property = fc.property(
      plan,
      fc.array(edit, { minLength: 1, maxLength: 3 }),
      picks,
      fc.nat(3),
      (before, edits, picks, switchAt) => {
        const after = edited(before, edits);
        if (widens(before, after).length > 0) return;
        compared++;
        const [kept, replanned] = [simulatedRun(), simulatedRun()];
        for (const [index, pick] of picks.entries()) {
          const inForce = index < switchAt ? before : after;
          const allowed = CALLS.filter((call) => replanned.allows(inForce, call));
          expect(allowed.filter((call) => !kept.allows(before, call))).toEqual([]);
          const call = allowed[pick % allowed.length];
          if (!call) return;
          kept.make(before, call);
          replanned.make(inForce, call);
        }
      },
    );
    fc.assert(property, { seed: 3, numRuns: 1500 });
    expect(compared).toBeGreaterThan(250);
  });

  const of = (id: string, expectedTool: string, constraints = {}): PlanStep => ({
    id,
    expectedTool,
    constraints,
  });
  const [look, pick, pay] = [of("look", "look"), of("pick", "pick", { maxPrice: 100 }), of("pay", "pay")];

  test.each<[string, PlanStep[], PlanStep[], string[]]>([
    ["a lower limit", [look, pick], [look, of("pick", "pick", { maxPrice: 10 })], []],
    ["one more look", [look, pick, pay], [look, of("again", "look"), pick, pay], []],
    ["a dropped last step", [look, pick, pay], [look, pick], []],
    ["a second payment", [look, pay], [look, pay, of("more", "pay")], ['Step "more" is new, and calls pay.']],
    ["a skipped step", [look, pick, pay], [look, pay], ['Step "pick" is dropped.']],
    [
      "dropping the only step that marks a tool irreversible",
      [look, of("last", "look", { irreversible: true })],
      [look],
      ["look is no longer irreversible, so it could be repeated and would not count toward the budget."],
    ],
    [
      "dropping the stricter of a tool's two steps",
      [pick, of("cheap", "pick", { maxPrice: 10 })],
      [pick],
      ['Step "pick" may stand in for step "cheap": the price limit rises from 10 to 100.'],
    ],
  ])("%s", (_, before, after, expected) => {
    expect(widens({ steps: before }, { steps: after })).toEqual(expected);
  });
});
