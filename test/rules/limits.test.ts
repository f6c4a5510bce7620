// Each case here would hang, or run out of memory, without its limit.
import { expect, test } from "vitest";
import { readText } from "../../src/input/read-text.ts";
import { parseYaml } from "../../src/input/yaml.ts";
import { project } from "../support/cli.ts";
import { brief, grade, valueOf, verdicts } from "./support.ts";

const text = "x".repeat(1_000_000);
const keys = () => Object.fromEntries(Array.from({ length: 20_000 }, (_, n) => [`k${n}`, n]));
const args = { a: text, b: `${text.slice(1)}x`, m: keys(), n: keys(), digits: "1".repeat(20_000) };
const doubled = (inner: string) =>
  `cel.bind(v, [1], ${"cel.bind(v, [v, v], ".repeat(40)}${inner}${")".repeat(41)}`;
const often = (body: string) => `range(400).all(i, range(400).all(j, ${body}))`;

test.each([
  doubled("latest('id', v) == null"),
  doubled("max(v, v) == 1"),
  "range(400).map(i, args.a).join('') != ''",
  "range(400).map(i, 'a').join(args.a) != ''",
  "range(30).map(i, args.a.split('')).size() > 0",
  "args.a.matches('(x?){900}y')",
  "duration(args.digits) > duration('1h')",
  often("args.a == args.b"),
  often("args.m == args.n"),
  often("size(args.a) + size(args.m) > 0"),
  often("args.m.exists(k, true)"),
  often("!seen('xx')"),
  often("latest(string(i * 400 + j), 1) == null"),
  often(`[${"j + 1, ".repeat(900)}1].size() > 0`),
  `${often("args.absent")} || true`,
])("the step budget stops case %#", (expression) => {
  expect(valueOf(expression, args, [text])).toContain("more than 2,000,000 steps");
});

test("a value that is endless to print is quoted by its beginning", () => {
  const names = Array.from({ length: 40 }, (_, n) => `a${n + 1}: '[a${n}, a${n}]'`);
  const rules = `{ let: { a0: '1', ${names.join(", ")} }, rules: [{ require: size(a40) == 0, message: "{{a40}}" }] }`;
  const [{ message, actual }] = grade(rules, [{ tool: "a" }]);
  expect([message.slice(0, 3), actual!.slice(0, 10)]).toEqual(["[[[", "a40 is [[["]);
});

test("text that reads as NaN cannot slip past a condition", () => {
  const rule = "{ when: double(args.amount) > 100, require: false }";
  expect(verdicts(rule, [{ tool: "pay", args: { amount: "NaN" } }])).toEqual(["inconclusive@0"]);
});

test("thousands of names load, and a chain of them has a limit", () => {
  const file = (count: number, value: (n: number) => string) =>
    `let:\n${Array.from({ length: count }, (_, n) => `  a${n}: ${value(n)}\n`).join("")}rules: [require: a50 == 0]`;
  expect(brief(grade(file(2000, String), [{ tool: "a" }]))).toEqual(["fail@0"]);
  const chain = (count: number) => file(count, (n) => (n === 0 ? "0" : `a${n - 1}`));
  expect(grade(chain(100), [{ tool: "a" }])).toEqual([]);
  expect(() => grade(chain(101), [])).toThrow('"a100" builds on a chain of more than 100 names');
});

test("aliases are limited by what they stand for, not by their number", () => {
  const file = (anchored: string, uses: number) => `a: &a ${anchored}\nb: [${"*a, ".repeat(uses)}]`;
  expect(parseYaml(file("x", 25_000), "f").at("b").items()).toHaveLength(25_000);
  for (const large of [text, `[${"1, ".repeat(1000)}]`])
    expect(() => parseYaml(file(large, 2001), "f")).toThrow(/^f:2:\d+: The aliases up to here/);
});

test("merged keys give way to written ones, and a key may be written once", () => {
  const { value } = parseYaml("a: &a { x: 1, y: 1 }\nb: { y: 2, <<: *a, __proto__: 3 }", "f").at("b");
  expect(JSON.stringify(value)).toBe('{"y":2,"x":1,"__proto__":3}');
  expect(() => parseYaml("a: 1\na: 2", "f")).toThrow('f:2:1: The key "a" is here twice');
});

test.each(["01234", "12345678901234567891"])("the id %s keeps its digits without quotes", (id) => {
  const rule = `{ tool_not_called: pay, args: { id: ${id} } }`;
  expect(verdicts(rule, [{ tool: "pay", args: { id } }])).toEqual(["fail@0"]);
});

test("a file is read up to its limit and no further", () => {
  const limit = 16 * 1024 * 1024;
  const folder = project({ at: "#".repeat(limit), past: "#".repeat(limit + 1) });
  expect(readText(`${folder}/at`)).toHaveLength(limit);
  expect(() => readText(`${folder}/past`)).toThrow("larger than the limit of 16 MiB");
});
