import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { brief, grade, valueOf } from "./support.ts";

const args = {
  n: 2,
  price: 0.1,
  list: [1, 2.5],
  nested: [[1], [2, 3]],
  none: null,
  text: "abc",
  map: { a: 1 },
};

describe("expressions that hold", () => {
  test.each([
    "args.n == 2 && args.n == 2.0 && 2 == 2.0 && 2.0 != 3",
    "args.n + 1 == 3 && 1 + args.n == 3 && 1 + 1.5 == 2.5 && 3 * 0.5 == 1.5 && 1 - 0.5 == 0.5",
    "args.n / 4 == 0.5 && 7 / 2 == 3 && 7 / 2.0 == 3.5 && args.n % 2 == 0 && 5.5 % 2 == 1.5",
    "size(args.list) * args.price == 0.2 && size(args.list) == args.n",
    "args.price + 0.2 <= 0.3 && 1000.1 - 1000 == 0.1 && 1.1 * 3 == 3.3",
    "spent == 0 && spent + 1 > 0.5",
    "args.n in [1, 2] && 2.0 in [1, 2] && 1 in args.list && !(3 in args.list) && 'a' in args.map",
    "args.list == [1, 2.5] && args.map == {'a': 1} && [1] == [1.0] && args.nested != [[1], [2]]",
    "args.list + [3] == [1, 2.5, 3] && [1] + [0.5] == [1, 0.5] && ['a'] + args.list == ['a', 1, 2.5]",
    "(args.n > 1 ? 1 : 0.5) == 1 && (args.n > 5 ? 'a' : null) == null",
    "args.none == null && args.map != null && args.text != null && args.text != 1",
    "timestamp('2024-07-01').getDayOfYear() == 182 && timestamp('2024-07-01').getDayOfYear('America/Lima') == 181",
    "string(timestamp('1970-01-02')) == '1970-01-02T00:00:00Z' && int(timestamp('1970-01-02')) == 86400",
    "args.nested.flatten().sum() == 6 && [].sum() == 0 && [0.1, 0.2].sum() == 0.3",
    "min(1, args.n) == 1 && max(args.list) == 2.5 && args.list.min() == 1 && max(1, 2, 3.5) == 3.5",
    "max(timestamp('2024-01-01'), timestamp('2024-02-01')) == timestamp('2024-02-01')",
    "range(args.n) == [0, 1] && range(2).all(i, args.list[i] > 0) && range(-1) == []",
    "args.?missing.orValue(5) == 5 && args.none.?field.orValue('d') == 'd' && !has(args.missing)",
    "args.text.matches('^a.c$') && matches(args.text, 'b') && !args.text.matches('(?i)^B')",
    "timestamp('2024-05-15') == timestamp('2024-05-15T02:00:00+02:00')",
    "timestamp('2024-05-15 15:00:00') - timestamp('2024-05-14T15:00:00') == duration('24h')",
    "cel.bind(double_n, args.n * 2, double_n == 4)",
    "string(args.price * 2) == '0.2' && -(args.price + 1) == -1.1 && [args.n * 2].all(x, x == 4) && int(args.n / 4) == 0",
    "args.list.first() == 1 && args.list.last() == 2.5 && [].first() == null && [].last() == null",
    "tool == 'probe' && size(calls) == 0",
  ])("%s", (expression) => expect(valueOf(expression, args)).toBe(true));
});

describe("expressions that cannot be evaluated are inconclusive", () => {
  test.each([
    ["args.missing > 1", "No such key: missing"],
    ["args.text <= 100", "string <= int"],
    ["!(args.n / 0 > 1)", "division by zero"],
    ["args.n", "instead of true or false"],
    ["timestamp(args.text) < timestamp('2024-01-01')", "neither a date"],
    ["[args.text].sum() > 0", "sum takes numbers"],
    ["max([args.text, 1]) == 1", "cannot order"],
    ["seen(args.none)", "seen takes text or a number"],
    ["now > timestamp('2024-01-01')", "does not say when"],
    ["size(user_messages) == 0", "No user message"],
    ["!seen('x')", "No user message"],
    ["range(2000).all(a, range(2000).all(b, true)) || true", "more than 2,000,000 steps"],
    ["range(1e12).size() > 0", "steps"],
    [`${"cel.bind(s, s + s, ".repeat(40).replace("s + s", "args.text")}s != ''${")".repeat(40)}`, "steps"],
  ])("%s", (expression, cause) => expect(valueOf(expression, args)).toContain(cause));

  test("arguments that were not recorded are not taken for empty", () => {
    const rules = "rules: [{require: '!has(args.force) && args.?force.orValue(false) == false'}]";
    expect(grade(rules, [{ tool: "a", args: undefined }])).toMatchObject([
      { verdict: "inconclusive", score: 40 },
    ]);
  });
});

test("a pattern that backtracking would never finish is matched", () => {
  expect(valueOf("!args.text.matches('^(a+)+$')", { text: `${"a".repeat(5000)}!` })).toBe(true);
});

test("keys named like JavaScript's own are plain data", () => {
  const odd = JSON.parse('{"constructor": "x", "__proto__": {"a": 1}, "inner": {"constructor": 2}}');
  expect(
    valueOf(
      "args.constructor == 'x' && args.inner.constructor == 2 && !has(args.a) && !has(args.toString)",
      odd,
    ),
  ).toBe(true);
  expect(valueOf("latest('constructor', 2) != null && seen('x')", {}, [{ tool: "a", result: odd }])).toBe(
    true,
  );
});

test("sums of cents are exact", () => {
  const cents = fc.array(fc.integer({ min: 0, max: 10_000_000 }), { maxLength: 20 });
  const exact = (list: number[]) =>
    valueOf("args.prices.sum() == args.total", {
      prices: list.map((cent) => cent / 100),
      total: list.reduce((a, b) => a + b, 0) / 100,
    }) === true;
  fc.assert(fc.property(cents, exact), { seed: 1 });
});

describe("let", () => {
  test("names build on each other in any order, and one that is not used is not evaluated", () => {
    const rules = `
let: { total: "base + 1", base: args.n, broken: args.missing }
rules:
  - { let: { twice: total * 2, base: "100" }, require: twice == 6 && base == 100 }`;
    expect(grade(rules, [{ tool: "a", args: { n: 2 } }])).toEqual([]);
    expect(
      brief(
        grade(rules, [
          { tool: "a", args: { n: 2 } },
          { tool: "a", args: { n: 3 } },
        ]),
      ),
    ).toEqual(["fail@1"]);
  });
});

test("a finding has the user's message, the values that were read and the rule's place", () => {
  const rules = `
let:
  order: 'result_of("lookup_order", {"order_id": args.order_id})'
rules:
  - id: within-total
    tool: [issue_refund]
    when: order != null
    require: args.amount <= order.total
    message: "{{args.amount}} is more than {{order.total}} {{args.missing}}"
    score: "90"`;
  const lookup = { tool: "lookup_order", args: { order_id: 7 }, result: '{"total": 120.5}' };
  expect(grade(rules, [lookup, { tool: "issue_refund", args: { order_id: 7, amount: 500 } }])).toEqual([
    {
      rule: "within-total",
      verdict: "fail",
      score: 90,
      message: "500 is more than 120.5 ?",
      expected: "args.amount <= order.total",
      actual: "args.amount is 500, order.total is 120.5",
      call: 1,
      place: { file: "rules.yaml", line: 5, column: 5 },
    },
  ]);
});

test("now is the file's time, else the call's own", () => {
  const call = { tool: "a", startNs: 1_715_785_200_000_000_000n };
  const rule = `rules: [{require: "now == timestamp('2024-05-15T15:00:00Z')"}]`;
  expect(grade(rule, [call])).toEqual([]);
  expect(brief(grade(`now: 2020-01-01\n${rule}`, [call]))).toEqual(["fail@0"]);
});
