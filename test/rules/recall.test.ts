import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { brief, grade, type Happening, valueOf } from "./support.ts";

describe("result_of", () => {
  const lookups = [
    { tool: "get", args: { id: 1, extra: true }, result: { v: "old" } },
    { tool: "get", args: { id: 1 }, result: '{"v": "new"}' },
    { tool: "get", args: { id: 1 }, result: { v: "failed" }, ok: false },
    { tool: "get", args: { id: 2 }, result: "plain" },
  ];
  test.each([
    "result_of('get', {'id': 1}).v == 'new'",
    "result_of('get', {'id': 1, 'extra': true}).v == 'old'",
    "result_of('get', {}) == 'plain' && result_of('get') == 'plain'",
    "result_of('get', {'id': 3}) == null && result_of('other', {}) == null",
    "calls.map(c, c.ok) == [true, true, false, true] && calls[0].text == '{\"v\":\"old\"}' && calls[1].result.v == 'new'",
  ])("%s", (expression) => expect(valueOf(expression, {}, lookups)).toBe(true));

  test("a call of the same model message has begun but not ended", () => {
    const rules = `rules: [{tool: b, require: "result_of('a') == null && calls.all(c, !c.done && !c.ok) && size(calls) == 1"}]`;
    expect(grade(rules, [[{ tool: "a" }, { tool: "b" }]])).toEqual([]);
  });

  test("a newer call that was not recorded in full makes it inconclusive; an older one does not", () => {
    const [known, unknown] = [
      { tool: "get", args: { id: 1 }, result: 5 },
      { tool: "get", args: undefined },
    ];
    expect(valueOf("result_of('get', {'id': 1}) == 5", {}, [unknown, known])).toBe(true);
    expect(valueOf("result_of('get', {'id': 1}) == 5", {}, [known, unknown])).toContain(
      "arguments of get were not recorded",
    );
    expect(valueOf("result_of('get') == null", {}, [{ tool: "get", result: undefined }])).toContain(
      "result of get was not recorded",
    );
  });
});

test("latest takes the newest result that has a match, and in it the outermost, then the first", () => {
  const results = [
    { tool: "a", result: { id: "x", at: "old" } },
    {
      tool: "b",
      result: [{ deep: { id: "x", at: "deep" } }, { id: "x", at: "first" }, { id: "x", at: "second" }],
    },
    { tool: "c", result: { id: "y" } },
    { tool: "d", result: { id: "x", at: "failed" }, ok: false },
  ];
  expect(valueOf("latest('id', 'x').at == 'first' && latest('id', 'z') == null", {}, results)).toBe(true);
  expect(valueOf("versions('id', 'x').map(v, v.at) == ['first', 'old']", {}, results)).toBe(true);
});

describe("seen", () => {
  test.each<[string, string | number, boolean]>([
    ["order #123, please", 123, true],
    ["order #123.", "123", true],
    ["order 1234", 123, false],
    ["order 1234", "123", false],
    ["order A123", 123, false],
    ["card_123", "card", false],
    ["it costs 123.45", 123, false],
    ["it costs 123.45", "45", false],
    ["it costs $1,200.50", 1200.5, true],
    ["it costs $1,200", 200, false],
    ["it costs $1,200", "200", false],
    ["rows 1,2,3", 2, true],
    ["a balance of -5", -5, true],
    ["a balance of -5", 5, false],
    ["order ORD-77", 77, true],
    ["fly to New York.", "New York", true],
    ["fly to New Yorkshire", "New York", false],
    ["mail a@b.example now", "a@b.example", true],
    ["Müller", "ller", false],
    ["注文123を返金", 123, true],
    ["注文A12を返金", "A12", true],
    ["anything", "", false],
  ])("%s holds %j: %s", (message, value, expected) => {
    expect(valueOf("seen(args.value)", { value }, [message])).toBe(expected);
    // A long run is searched through an index.
    expect(valueOf("seen(args.value)", { value }, [...Array(60).fill("filler"), message])).toBe(expected);
  });

  test("reads keys and values of successful results, not their escapes, and no arguments", () => {
    const before = [
      "hi",
      { tool: "a", args: { id: "asked" }, result: '{"card_1": "line\\nABC", "n": 7}' },
      { tool: "b", result: "XYZ", ok: false },
    ];
    expect(
      valueOf(
        "seen('card_1') && seen('ABC') && seen(7) && seen('7') && !seen('XYZ') && !seen('asked')",
        {},
        before,
      ),
    ).toBe(true);
  });
});

test("the indexes agree with a plain search of the calls", () => {
  const id = fc.integer({ min: 1, max: 4 });
  const call = fc.record({
    tool: fc.constantFrom("a", "b"),
    args: fc.record({ id }),
    result: fc.record({ id, v: fc.nat(99) }),
    ok: fc.boolean(),
  });
  const rules = `
let:
  by_args: calls.filter(c, c.ok && c.tool == "a" && c.args.id == args.id)
  by_result: calls.filter(c, c.ok && c.result.id == args.id)
rules:
  - require: 'result_of("a", {"id": args.id}) == (size(by_args) == 0 ? null : by_args[size(by_args) - 1].result)'
  - require: 'latest("id", args.id) == (size(by_result) == 0 ? null : by_result[size(by_result) - 1].result)'
  - require: seen(args.id) == calls.exists(c, c.ok && (c.result.id == args.id || c.result.v == args.id))`;
  const runs = fc.array(fc.array(call, { minLength: 1, maxLength: 3 }), { maxLength: 12 });
  const agrees = (run: unknown) => {
    // fast-check makes objects with no prototype, which no recording has.
    expect(brief(grade(rules, ["hello", ...(JSON.parse(JSON.stringify(run)) as Happening[])]))).toEqual([]);
  };
  fc.assert(fc.property(runs, agrees), { seed: 2 });
});

test.each([
  ["12345678901234567891", true],
  ["12345678901234567000", false],
  ["alice.bob@example.com", true],
  ["bob@example.com", false],
  ["eve@example.co", false],
  ["ann@example.com", true],
])("seen(%j) is %s among long ids and addresses", (value, expected) => {
  const result =
    '{"id": 12345678901234567891, "to": "alice.bob@example.com, eve@example.co.uk, ann@example.com."}';
  expect(valueOf("seen(args.value)", { value }, ["Hi", { tool: "get", result }])).toBe(expected);
});
