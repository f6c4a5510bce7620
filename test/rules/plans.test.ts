import { expect, test } from "vitest";
import { Field } from "../../src/input/field.ts";
import { gradeRun } from "../../src/rules/grade.ts";
import { parsePlan } from "../../src/rules/plan.ts";
import { parseRuleFile, withPlan } from "../../src/rules/rule-set.ts";
import { FLIGHT_PLAN } from "../support/guard.ts";
import { type Happening, runOf } from "./support.ts";

function findings(run: Happening[], plan: unknown = FLIGHT_PLAN, rules = "") {
  const all = withPlan(parseRuleFile(rules, "rules.yaml"), parsePlan(new Field(plan)));
  return gradeRun(all, runOf(run)).map(
    ({ rule, verdict, score, call }) => `${rule} ${verdict} ${score}@${call}`,
  );
}

const search = {
  tool: "search_flights",
  result: {
    fares: [
      { id: "cheap", price: 189 },
      { id: "dear", price: 1200 },
    ],
  },
};
const select = (args: object = {}) => ({ tool: "select_flight", args });
const confirm = { tool: "confirm_details" };
const book = (args: object = { price: 189 }) => ({ tool: "book_flight", args });
const ready = [search, select(), confirm];

test.each<[string, Happening[], string[]]>([
  ["the clean run", [...ready, book({ price: 400, target: "flights" })], []],
  ["a dear fare", [search, select({ price: 400.01 })], ["plan.max-price fail 40@1"]],
  ["a price as text", [search, select({ price: "1200" })], ["plan.max-price inconclusive 40@1"]],
  ["a skipped step", [search, confirm], ["plan.skipped-step fail 40@1"]],
  ["a step that failed", [{ ...search, ok: false }, select()], ["plan.skipped-step fail 40@1"]],
  ["a step that is tried again", [{ ...search, ok: false }, search, select()], []],
  ["a harmless repeat", [search, search], ["plan.repeated-step fail 10@1"]],
  ["a second booking", [...ready, book(), book()], ["plan.repeated-irreversible-step fail 40@4"]],
  ["two bookings at once", [...ready, [book(), book()]], ["plan.repeated-irreversible-step fail 40@4"]],
  ["another target", [...ready, book({ price: 1, target: "hotels" })], ["plan.target fail 40@3"]],
  ["a booking past the budget", [...ready, book({ price: 401 })], ["plan.budget fail 40@3"]],
  ["a booking with no price", [...ready, book({})], ["plan.budget inconclusive 40@3"]],
  ["a negative price", [...ready, book({ price: -5 })], ["plan.budget inconclusive 40@3"]],
  ["an unplanned tool", [{ tool: "book_hotel", args: { price: 10 } }], ["plan.unplanned-tool fail 40@0"]],
])("%s", (_name, run, expected) => expect(findings(run)).toEqual(expected));

test("the price comes from the rule file's expression, not from the arguments", () => {
  const rules = `tools: {select_flight: {price: "latest('id', args.id).price"}}`;
  expect(findings([search, select({ id: "dear", price: 1 })], FLIGHT_PLAN, rules)).toEqual([
    "plan.max-price fail 40@1",
  ]);
  expect(findings([search, select({ id: "made-up" })], FLIGHT_PLAN, rules)).toEqual([
    "plan.max-price inconclusive 40@1",
  ]);
});

test("where plan and rules differ on an effect, the stricter wins", () => {
  const stricter = "tools: {search_flights: {effect: irreversible, price: '0'}, book_flight: {effect: read}}";
  expect(findings([search, search], FLIGHT_PLAN, stricter)).toEqual([
    "plan.repeated-irreversible-step fail 40@1",
  ]);
  expect(findings([...ready, book({ price: 401 })], FLIGHT_PLAN, stricter)).toEqual([
    "plan.budget fail 40@3",
  ]);
});

test("steps may share a tool or an order, and spend is summed exactly", () => {
  const pay = (id: string, require: string) => ({
    id,
    order: 0,
    expectedTool: "pay",
    constraints: { irreversible: true, require },
  });
  const plan = {
    maxBudget: 0.3,
    steps: [pay("first", "args.price < 0.15"), pay("second", "args.price > 0.15")],
  };
  const paying = (price: number) => ({ tool: "pay", args: { price } });
  expect(findings([[paying(0.1), paying(0.2)]], plan)).toEqual([]);
  expect(findings([paying(0.1), paying(0.1)], plan)).toEqual(["plan.require fail 40@1"]);
});

test.each([
  [
    { steps: [{ id: "a", expectedTool: "a", constraints: { maxprice: 1 } }] },
    'Unknown key "maxprice". Did you mean "maxPrice"?',
  ],
  [
    { steps: [{ id: "a", expectedTool: "a", constraints: { require: "arg.x" } }] },
    'steps[0].constraints.require: Unknown name "arg"',
  ],
  [{ max_budget: 5, steps: [{ id: "a", expectedTool: "a" }] }, 'Did you mean "maxBudget"?'],
  [
    {
      steps: [
        { id: "a", expectedTool: "a" },
        { id: "a", expectedTool: "b" },
      ],
    },
    'Another step has the id "a"',
  ],
  [{ steps: [] }, '"steps" must not be empty'],
])("a bad plan is refused: %j", (plan, message) => expect(() => findings([], plan)).toThrow(message));
