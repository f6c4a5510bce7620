import { expect, test } from "vitest";
import type { Span } from "../../src/run/span.ts";
import { runFromSpans } from "../../src/traces/run-from-spans.ts";

/** A model asks for `find` with each of `asked`; then a tool span records each of `inputs`. */
function argumentsRead(asked: object[], inputs: string[], tool = "find") {
  const requests = asked.flatMap((args, index) => {
    const prefix = `llm.output_messages.0.message.tool_calls.${index}.tool_call.function`;
    return [
      [`${prefix}.name`, "find"],
      [`${prefix}.arguments`, JSON.stringify(args)],
    ];
  });
  const spans = [
    { "openinference.span.kind": "LLM", ...Object.fromEntries(requests) },
    ...inputs.map((input) => ({
      "openinference.span.kind": "TOOL",
      "tool.name": tool,
      "input.value": input,
    })),
  ].map((attributes, index): Span => ({
    traceId: "1",
    spanId: `${index}`,
    parentId: "root",
    name: "span",
    kind: "internal",
    startNs: BigInt(index * 10_000_000),
    endNs: BigInt(index * 10_000_000 + 5_000_000),
    failed: false,
    statusMessage: undefined,
    attributes,
    events: [],
    resource: {},
  }));
  return runFromSpans("1", spans).toolCalls.map(({ args }) => args);
}

test.each([
  [{ id: "123" }, "123"],
  [{ query: "teapots" }, "teapots"],
  [{ query: "" }, ""],
  [{ filter: '{"open": true}' }, '{"open": true}'],
  [{ input: { b: 1, a: 2 } }, '{"a": 2, "b": 1}'],
  [{ id: 123 }, '{"id": 123}'],
])("%j gets its name back from the model's request", (asked, input) => {
  expect(argumentsRead([asked], [input])).toEqual([asked]);
});

test("parallel calls keep their own values", () => {
  const ids = ["12345678901234567890", "12345678901234567891"];
  const asked = ids.map((id) => ({ id }));
  expect(argumentsRead(asked, ids.toReversed())).toEqual(asked.toReversed());
});

test("a request for another value or tool lends no name", () => {
  expect(argumentsRead([{ query: "pots" }], ["pans"])).toEqual(["pans"]);
  expect(argumentsRead([{ query: "pots" }], ["pots"], "buy")).toEqual(["pots"]);
});
