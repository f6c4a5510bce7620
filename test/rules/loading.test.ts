import fc from "fast-check";
import { expect, test } from "vitest";
import { InputError } from "../../src/input/input-error.ts";
import { parseRuleFile } from "../../src/rules/rule-set.ts";

function faultsOf(text: string) {
  try {
    parseRuleFile(text, "r.yaml");
    return "";
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return error.message;
  }
}

test.each([
  ["rulez: []", 'r.yaml:1:1: Unknown key "rulez". Did you mean "rules"?'],
  [
    "rules:\n  - max_tool_repeat: 2",
    'r.yaml:2:5: Unknown key "max_tool_repeat". Did you mean "max_tool_repeats"?',
  ],
  ["rules:\n  - tool_called: a\n    maxx: 2", 'r.yaml:3:5: Unknown key "maxx". Did you mean "max"?'],
  [
    "rules:\n  - tool: a\n    requires: args.x",
    'r.yaml:3:5: Unknown key "requires". Did you mean "require"?',
  ],
  ["rules:\n  - max_total_tokens: 8,000", 'r.yaml:2:23: "max_total_tokens" must be a number, not "8,000".'],
  ["rules:\n  - max_tool_repeats: -1", 'r.yaml:2:23: "max_tool_repeats" must be at least 0, not -1.'],
  ["rules:\n  - max_tool_repeats:", 'r.yaml:2:22: "max_tool_repeats" must be a number, not nothing.'],
  [
    "rules:\n  - max_tool_repeats: 1\n    tool_called: a",
    'r.yaml:2:5: "tool_called" and "max_tool_repeats" are two rules. Start each with its own "-".',
  ],
  ["rules:\n  - tool: a", 'r.yaml:2:5: This rule checks nothing: add "require" or "after".'],
  [
    "rules:\n  - tool_called: a\n    min: 0",
    'r.yaml:3:10: With "min: 0" and no "max", every run would pass.',
  ],
  ["rules:\n  - max_tool_repeats", 'r.yaml:2:5: A rule must be a mapping, such as "max_tool_repeats: 2".'],
  ["rules:\n  - require: 1 < arg.x", 'r.yaml:2:18: Unknown name "arg". Did you mean "args"?'],
  ["rules:\n  - require: 'sean(args.x)'", 'r.yaml:2:14: Unknown function "sean". Did you mean "seen"?'],
  ["rules:\n  - require: calls.all(c, c.okk)", 'r.yaml:2:29: A call has no field "okk". Did you mean "ok"?'],
  [
    "let: {mine: 'calls.filter(c, c.ok)'}\nrules:\n  - require: mine[0].tol == 'a'",
    'r.yaml:3:22: A call has no field "tol". Did you mean "tool"?',
  ],
  ["rules:\n  - require: tool > 1", "r.yaml:2:14: no such overload: string > int."],
  ["rules:\n  - require: size(calls)", "r.yaml:2:14: This must give true or false, but it gives int."],
  [
    "rules:\n  - require: ! seen(args.x)",
    'r.yaml:2:14: YAML reads "!" here as a tag and drops it. Put the whole value in quotes.',
  ],
  [
    "rules:\n  - require: !seen(args.x)",
    'r.yaml:2:14: YAML reads "!" here as a tag and drops it. Put the whole value in quotes.',
  ],
  [
    "rules:\n  - require: true\n    message: 'is {{arg.x}}'",
    'r.yaml:3:20: Unknown name "arg". Did you mean "args"?',
  ],
  ["let: {a: b + 1, b: a + 1}", 'r.yaml:1:7: "a" depends on itself: a → b → a.'],
  ["let: {args: '1'}", 'r.yaml:1:7: "args" cannot be used as a name. Choose another.'],
  ["let: {my-name: '1'}", 'r.yaml:1:7: "my-name" cannot be used as a name. Choose another.'],
  ["now: 2024-02-30", 'r.yaml:1:6: "2024-02-30" is neither a date nor an RFC 3339 time.'],
  [
    "tools: {a: {effect: reed}}",
    'r.yaml:1:21: "effect" must be one of read, reversible, irreversible, not "reed". Did you mean "read"?',
  ],
  ["tools: {a: {undo: {tool: b}}}", 'r.yaml:1:13: Only a tool with "effect: reversible" can have an undo.'],
  ["rules: [{id: x, require: true}, {id: x, require: true}]", 'r.yaml:1:38: Another rule has the id "x".'],
  ["```yaml\nrules: []\n```", "r.yaml:1:1: This is a Markdown fence. Remove it, and the one at the end."],
  ["now:\u00a0x\nrules: []", "r.yaml:1:1: This line has a no-break space. Replace it with a plain one."],
  ["rules: &r [*r]", "r.yaml:1:12: An alias refers to itself."],
])("%j is refused", (text, message) => expect(faultsOf(text)).toBe(message));

test("a bad pattern and bad syntax are found at load", () => {
  expect(faultsOf("rules:\n  - require: tool.matches('(')")).toMatch(/^r\.yaml:2:27: .*missing closing \)/);
  expect(faultsOf("rules:\n  - require: args.x = 1")).toMatch(/^r\.yaml:2:21: /);
  expect(faultsOf("rules:\n  - require: args.x ? a : b")).toMatch(/^r\.yaml:2:\d+: .*put it in quotes/);
});

test("every faulty rule is reported at once", () => {
  expect(faultsOf("rules:\n  - maxx: 1\n  - require: nope\n  - tool_called: 5").split("\n")).toHaveLength(3);
});

test("an alias bomb and deep nesting are refused", () => {
  const levels = Array.from({ length: 12 }, (_, n) => `l${n + 1}: &l${n + 1} [${`*l${n},`.repeat(9)}]`);
  expect(faultsOf(["l0: &l0 [x]", ...levels].join("\n"))).toMatch(/aliases up to here/);
  expect(faultsOf(`rules: ${"[".repeat(50_000)}${"]".repeat(50_000)}`)).toMatch(/nested/);
  expect(faultsOf(`rules: [{require: "${"(".repeat(5000)}true${")".repeat(5000)}"}]`)).toMatch(/maxDepth/);
});

test("no text makes the loader throw anything but an input error", () => {
  const word = fc.constantFrom(
    ..."rules tools let now require when tool after max_tool_repeats tool_called args calls seen( ) [ ] { } ' \" ! & * ? . 1 null".split(
      " ",
    ),
    ...": |\n|\n  |\n  - |\n    | |, ".split("|"),
  );
  const text = fc.tuple(
    fc.constantFrom("", "rules:\n  - ", "let:\n  x: "),
    fc.array(word, { maxLength: 14 }),
  );
  fc.assert(
    fc.property(text, ([start, words]) => typeof faultsOf(start + words.join("")) === "string"),
    { seed: 3, numRuns: 2000 },
  );
});
