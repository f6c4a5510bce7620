// Spans that look like more calls, or like fewer, than there were.
import { describe, expect, test } from "vitest";
import { gradeRun } from "../../src/rules/grade.ts";
import { parseRuleFile } from "../../src/rules/rule-set.ts";
import type { Run } from "../../src/run/run.ts";
import { usageOf } from "../../src/run/usage.ts";
import { agent, jsonLines, model, runOf, runsIn, type Sketch, span, tokens, tool } from "./support.ts";

const verdicts = (run: Run, rule: string) =>
  gradeRun(parseRuleFile(`rules: [${rule}]`, "rules.yaml"), run).map(({ verdict }) => verdict);
const saying = (...parts: object[]) => ({
  "gen_ai.output.messages": JSON.stringify([{ role: "assistant", parts }]),
});
const request = (name: string, more = {}) => ({ type: "tool_call", id: `call_${name}`, name, ...more });

describe("spans side by side", () => {
  const answer = saying({ type: "text", content: "Done" });
  test.each<[string, Sketch, Sketch, object, number]>([
    ["of two scopes", { scope: "a" }, { scope: "b" }, {}, 1],
    ["of two names with one answer", {}, { name: "ChatCompletion" }, answer, 1],
    ["of one scope", { scope: "a" }, { scope: "a", name: "critic" }, answer, 2],
    ["of two names with nothing else to go by", {}, { name: "critic" }, {}, 2],
    ["one after the other", { scope: "a" }, { scope: "b", at: [50, 60] }, answer, 2],
    ["of two services", { scope: "a" }, { scope: "b", resource: { "service.name": "b" } }, answer, 2],
  ])("model spans %s", (_, first, second, content, calls) => {
    const attributes = { ...tokens(100, 10), ...content };
    const usage = usageOf(
      runOf(
        agent([
          model(attributes, { at: [10, 50], ...first }),
          model(attributes, { at: [12, 49], ...second }),
        ]),
      ),
    );
    expect([usage.modelCalls.total, usage.inputTokens.total]).toEqual([calls, calls * 100]);
  });

  test("parallel tools that are each recorded twice", () => {
    const lookup = (scope: string, id: number) =>
      tool("lookup", { scope, at: [10, 20] }, { "gen_ai.tool.call.arguments": `{"id":${id}}` });
    const run = runOf(
      agent([...[1, 1, 2].map((id) => lookup("a", id)), ...[2, 1, 1, 3].map((id) => lookup("b", id))]),
    );
    expect(run.toolCalls.map(({ args }) => (args as { id: number }).id).sort((a, b) => a - b)).toEqual([
      1, 1, 2, 3,
    ]);
  });
});

test.each([
  ["together, and begun together", ["lookup", "refund"], 10, ["fail"]],
  ["together, and run in turn", ["lookup", "refund"], 15, []],
  ["one at a time", ["lookup"], 10, []],
])("quick tools asked for %s", (_, names, start, expected) => {
  const run = runOf(
    agent([
      model(saying(...names.map((name) => request(name))), { at: [1, 9] }),
      tool("lookup", { at: [10, 10.2] }),
      tool("refund", { at: [start, start + 0.2] }),
    ]),
  );
  expect(verdicts(run, "{ tool_called: lookup, before: refund }")).toEqual(expected);
});

test.each<[string, Sketch[]]>([
  ["final_answer", [model(saying(request("final_answer")))]],
  ["web_search", [model(saying(request("web_search", { type: "server_tool_call" })))]],
  ["web_search", [model(saying(request("web_search", { id: "srvtoolu_0123456789abcdefgh" })))]],
  ["transfer_to_sales", [model(saying(request("transfer_to_sales"))), agent([model()])]],
  [
    "Person",
    [
      model({
        ...saying(request("Person")),
        model_request_parameters: '{"output_tools":[{"name":"Person"}]}',
      }),
    ],
  ],
  [
    "Person",
    [model(saying(request("Person"))), span("PydanticToolsParser", { "langsmith.span.kind": "parser" })],
  ],
])("a request for %s that needs no tool leaves only rules that name it in doubt", (name, under) => {
  const run = runOf(agent(under));
  expect(verdicts(run, "max_tool_repeats: 1, tool_not_called: refund")).toEqual([]);
  expect(verdicts(run, `tool_not_called: ${name}`)).toEqual(["inconclusive"]);
});

test("a tool that a ReAct loop asks for in text, and that is not traced, is a gap", () => {
  const content = 'Thought: I can do that.\nAction: Issue refund\nAction Input: {"id": 1}';
  const run = runOf(agent([model(saying({ type: "text", content }))]));
  expect(verdicts(run, "tool_not_called: Issue refund")).toEqual(["inconclusive"]);
});

test("the span that sums up Google ADK's parallel calls is no call, even with no content on it", () => {
  const merged = tool(
    "(merged tools)",
    { name: "execute_tool (merged)" },
    { "gen_ai.operation.name": "execute_tool" },
  );
  expect(runOf(agent([tool("a"), tool("b"), merged])).toolCalls.map((call) => call.tool)).toEqual(["a", "b"]);
});

test("an image model without counts does not hide the tokens", () => {
  const image = span("BedrockRuntime.InvokeModel", { "gen_ai.request.model": "amazon.nova-canvas-v1:0" });
  expect(
    usageOf(runOf(agent([model(tokens(5, 1)), tool("draw", { under: [image] })]))).inputTokens.total,
  ).toBe(5);
});

test("a span with only the request's id gets the request's arguments", () => {
  const asking = model(saying(request("refund", { arguments: { amount: 5 } })));
  const run = runOf(agent([asking, tool("refund", {}, { "gen_ai.tool.call.id": "call_refund" })]));
  expect(run.toolCalls[0].args).toEqual({ amount: 5 });
});

test("mcp-agent's loop is not one model call, and its local functions have arguments and results", () => {
  const call = span("OpenAIAugmentedLLM.a.execute_tool_call", {
    "gen_ai.tool.name": "refund",
    tool_args: '{"amount": 5}',
    "result.isError": true,
    "result.content.0.type": "text",
    "result.content.0.text": "no",
  });
  const run = runOf(span("OpenAIAugmentedLLM.a.generate", tokens(300, 30), { under: [call] }));
  expect(run.toolCalls).toMatchObject([{ tool: "refund", args: { amount: 5 }, result: "no", ok: false }]);
  expect([usageOf(run).modelCalls.total, usageOf(run).inputTokens.total]).toEqual([null, 300]);
});

test.each([{ status: "error" }, { is_error: true }])("a tool message with %j failed", async (mark) => {
  const messages = [
    { role: "assistant", tool_calls: [{ id: "1", function: { name: "lookup", arguments: "{}" } }] },
    { role: "tool", tool_call_id: "1", content: "no", ...mark },
  ];
  expect((await runsIn(jsonLines({ messages })))[0].toolCalls).toMatchObject([{ ok: false, done: true }]);
});
