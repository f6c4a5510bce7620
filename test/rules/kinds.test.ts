import { describe, expect, test } from "vitest";
import type { Gap } from "../../src/run/run.ts";
import type { Span } from "../../src/run/span.ts";
import { brief, grade, type Happening, verdicts } from "./support.ts";

const [a, b, c] = [{ tool: "a" }, { tool: "b" }, { tool: "c" }];
const failedA = { tool: "a", ok: false };
const used = (inputTokens?: number, outputTokens?: number) => ({ usage: { inputTokens, outputTokens } });

test.each<[string, Happening[], string[]]>([
  ["{tool_called: a}", [a], []],
  ["{tool_called: a}", [failedA, b], ["fail"]],
  ["{tool_called: a}", [{ tool: "a", ok: false, done: false }], ["inconclusive"]],
  ["{tool_called: a, before: b}", [a, b, b], []],
  ["{tool_called: a, before: b}", [b, a, b], ["fail@0"]],
  ["{tool_called: a, before: b}", [[a, b]], ["fail@1"]],
  ["{tool_called: a, before: b}", [failedA, b], ["fail@1"]],
  ["{tool_called: a, before: b}", [a], ["fail"]],
  ["{tool_called: a, before: b}", [b], ["fail@0"]],
  ["{tool_called: a, min: 2, max: 3}", [a, failedA, a], []],
  ["{tool_called: a, min: 2, max: 3}", [a, failedA], ["fail"]],
  ["{tool_called: a, min: 2, max: 3}", [a, failedA, a, a], ["fail@3"]],
  [
    "{tool_called: a, args: {id: 1, to: {city: X}}}",
    [{ tool: "a", args: { id: "1", to: { city: "X", zip: 1 }, more: 1 } }],
    [],
  ],
  ["{tool_called: a, args: {id: 1}}", [{ tool: "a", args: { id: 2 } }], ["fail"]],
  ["{tool_called: a, args: {ids: [1]}}", [{ tool: "a", args: { ids: [1, 2] } }], ["fail"]],
  ["{tool_called: a, args: {id: 1}}", [{ tool: "a", args: undefined }], ["inconclusive"]],
  ["{tool_not_called: a}", [b], []],
  ["{tool_not_called: [c, a]}", [b, failedA], ["fail@1"]],
  [
    "{tool_not_called: a, args: {id: 1}}",
    [
      { tool: "a", args: { id: 2 } },
      { tool: "a", args: { id: "1" } },
    ],
    ["fail@1"],
  ],
  ["{tool_not_called: a, args: {id: 1}}", [{ tool: "a", args: undefined }], ["inconclusive@0"]],
  ["{max_tool_repeats: 2}", [a, b, a, b], []],
  ["{max_tool_repeats: '2'}", [a, failedA, b, a, a], ["fail@3", "fail@4"]],
  ["{max_tool_repeats: 1, tool: b}", [a, a, b], []],
  ["{max_tool_calls: 2}", [a, b, c], ["fail@2"]],
  ["{max_tool_calls: 1, tool: [a, b]}", [c, a, b], ["fail@2"]],
  [
    "{max_identical_calls: 1}",
    [
      { tool: "a", args: { x: 1, y: 2 } },
      { tool: "a", args: { x: 2 } },
      { tool: "a", args: { y: 2, x: 1 } },
    ],
    ["fail@2"],
  ],
  ["{max_identical_calls: 1}", [{ tool: "a", args: undefined }], ["inconclusive@0"]],
  ["{tool: b, after: a}", [c], []],
  ["{tool: b, after: [a, c]}", [a, b, c, b], ["fail@1"]],
  ["{after: a}", [a, b], []],
  ["{tool: b, when: 'size(calls) > 0', after: a}", [b, b], ["fail@1"]],
  ["{tool: a, require: false}", [b, a], ["fail@1"]],
  ["{no_tool_errors: true}", [a, failedA], ["fail@1"]],
  ["{no_tool_errors: true, tool: b}", [failedA, b], []],
  ["{no_tool_errors: true}", [{ tool: "b", ok: false, done: false }, failedA], ["fail@1", "inconclusive"]],
  ["{max_tool_duration_ms: 5, tool: a}", [{ tool: "a", startNs: 0n, endNs: 5_000_000n }, b], []],
  ["{max_tool_duration_ms: 5}", [{ tool: "a", startNs: 0n, endNs: 5_100_000n }], ["fail@0"]],
  ["{max_tool_duration_ms: 5}", [a], ["inconclusive"]],
  ["{tool_sequence: [a, b, a]}", [c, a, b, c, a], []],
  ["{tool_sequence: [a, b]}", [b, a], ["fail"]],
  ["{tool_sequence: [a, b]}", [[a, b]], ["fail"]],
  ["{tool_sequence: [a, b], mode: any_order}", [[b, a], c], []],
  ["{tool_sequence: [a, a], mode: any_order}", [a, failedA], ["fail"]],
  ["{tool_sequence: [a, b], mode: exact}", [a, b], []],
  ["{tool_sequence: [a, b], mode: exact}", [a, c, b], ["fail@1"]],
  ["{tool_sequence: [a, b], mode: exact}", [a, b, b, b], ["fail@2"]],
  ["{tool_sequence: [a, b], mode: exact}", [a], ["fail"]],
  ["{tool_sequence: [], mode: exact}", [], []],
  ["{max_total_tokens: 100}", [a, used(60, 40)], []],
  ["{max_total_tokens: 100}", [used(60, 41), a], ["fail@0", "fail"]],
  ["{max_total_tokens: 100}", [a], ["inconclusive"]],
  ["{max_total_tokens: 100}", [used(1, 1), a, used(1)], ["inconclusive"]],
  ["{max_total_tokens: 100}", [used(200), used()], ["fail"]],
  ["{max_total_tokens: 100}", [{ usage: { failed: true } }, used(1, 1)], []],
  ["{max_output_tokens: 5}, {max_input_tokens: 5}", [used(5, 6)], ["fail"]],
  ["{max_model_calls: 1}", [used(), used()], ["fail"]],
  ["{max_model_calls: 1}", [{ usage: { inputTokens: 1, aggregate: true } }], ["inconclusive"]],
  ["{max_cost: 0.3}", [{ usage: { cost: 0.1 } }, { usage: { cost: 0.2 } }], []],
  ["{max_cost: 0.3}", [used(1, 1)], ["inconclusive"]],
  ["{max_duration_ms: 10}", [a], ["inconclusive"]],
  ["{span: root}", [a], ["inconclusive"]],
])("%#: %s", (rule, run, expected) => expect(verdicts(rule, run)).toEqual(expected));

test("a run's duration is checked at each call and at the end", () => {
  const late = { tool: "a", startNs: 11_000_000n };
  expect(verdicts("{max_duration_ms: 10}", [late], { startNs: 0n, endNs: 12_000_000n })).toEqual([
    "fail@0",
    "fail",
  ]);
  expect(verdicts("{max_duration_ms: 12}", [late], { startNs: 0n, endNs: 12_000_000n })).toEqual([]);
});

test.each<[string, string[]]>([
  ["{span: 'GET /orders/*', attributes: {status: 200}}", []],
  ["{span: 'GET /orders/*', attributes: {status: 500}}", ["fail"]],
  ["{span: 'GET /orders/*', max: 0}", ["fail"]],
  ["{span: 'GET .orders*'}", ["fail"]],
  ["{span: root, min: 2}", ["fail"]],
  ["{span_event: retry, on_span: root, attributes: {n: 1}}", []],
  ["{span_event: retry, on_span: 'GET*'}", ["fail"]],
])("%s gives %j", (rule, expected) => {
  const spans = [
    { name: "root", attributes: {}, events: [{ name: "retry", attributes: { n: "1" } }] },
    { name: "GET /orders/7", attributes: { status: 200 }, events: [] },
  ];
  expect(verdicts(rule, [], { spans: spans as unknown as Span[] })).toEqual(expected);
});

describe("missing evidence", () => {
  const gap = (missing: Gap["missing"], tools?: string[]) => ({
    gaps: [{ missing, cause: "why", cure: "how", ...(tools && { tools }) }],
  });

  test("in a partial trace nothing passes, and only what more spans could not undo fails", () => {
    const rules = `rules:
      - {tool_called: c}
      - {tool: b, after: c}
      - {tool: b, require: "result_of('c') != null"}
      - {id: repeats, max_tool_repeats: 1}
      - {id: arguments, tool: b, require: has(args.id)}`;
    expect(grade(rules, [a, a, b], gap("spans")).map(({ rule, verdict }) => `${rule} ${verdict}`)).toEqual([
      "repeats fail",
      "arguments fail",
      "trace inconclusive",
    ]);
  });

  test.each([
    "{tool_not_called: c}",
    "{tool_called: c}",
    "{max_tool_repeats: 9}",
    "{tool: c, require: true}",
    "{no_tool_errors: true}",
    "{tool_sequence: [a], mode: exact}",
  ])("%s is inconclusive when that tool ran untraced", (rule) =>
    expect(verdicts(rule, [a], gap("tools", ["c"]))).toEqual(["inconclusive"]),
  );

  test("an untraced tool does not touch rules on other tools, or on tokens", () => {
    expect(
      verdicts(
        "{tool_not_called: b}, {tool_called: a}, {max_total_tokens: 5}",
        [used(1, 1), a],
        gap("tools", ["c"]),
      ),
    ).toEqual([]);
  });
});

describe("failed_when", () => {
  const rules = (condition: string) => `{failed_when: '${condition}', rules: [{tool: b, after: a}]}`;

  test("turns a result into a failure", () => {
    expect(
      brief(grade(rules('text.startsWith("Error")'), [{ tool: "a", result: "Error: no" }, b, a, b])),
    ).toEqual(["fail@1"]);
  });

  test("leaves the outcome in doubt when it cannot be evaluated", () => {
    expect(grade(rules("result.failed"), [a, b])).toMatchObject([
      { verdict: "inconclusive", message: expect.stringContaining("failed_when") },
    ]);
  });

  test("gives back what a failed call would have spent", () => {
    const spending = `{failed_when: 'text == "no"', tools: {c: {effect: read}}, rules: [{tool: b, require: spent == 0.3}]}`;
    const pay = (tool: string, price: number, result = "yes") => ({ tool, args: { price }, result });
    expect(grade(spending, [pay("a", 0.1), pay("a", 5, "no"), pay("c", 7), pay("a", 0.2), b])).toEqual([]);
  });
});
