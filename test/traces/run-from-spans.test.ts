import { describe, expect, test } from "vitest";
import { usageOf } from "../../src/run/usage.ts";
import { completenessOf, gapInRecording } from "../../src/traces/completeness.ts";
import { runFromSpans } from "../../src/traces/run-from-spans.ts";
import {
  agent,
  idOf,
  model,
  nanoseconds,
  runOf,
  type Sketch,
  span,
  spansOf,
  storyOf,
  tokens,
  tool,
  toolsOf,
  TRACE,
} from "./support.ts";

const asks = (...names: string[]) => ({
  "gen_ai.output.messages": JSON.stringify([
    { role: "assistant", parts: names.map((name) => ({ type: "tool_call", id: `${name}-1`, name })) },
  ]),
});
const shows = (name: string) => ({
  "gen_ai.input.messages": JSON.stringify([
    { role: "tool", parts: [{ type: "tool_call_response", id: `${name}-1` }] },
  ]),
});
const chat = (key: "input" | "output", ...lines: string[]) => ({
  [`gen_ai.${key}.messages`]: JSON.stringify(
    lines.map((line) => ({ role: line.split("> ")[0], content: line.split("> ")[1] })),
  ),
});
const story = (...sketches: Sketch[]) => storyOf(runOf(...sketches)).join(" ");

describe("order", () => {
  test.each([
    [0, 5.9, 5, "a( )a b( )b"],
    [0, 6, 5, "a( b( )a )b"],
    [5, 5.2, 5, "a( )a b( )b"],
    [5, 8, 5, "a( b( )a )b"],
  ])("a from %d to %d, b from %d", (start, end, second, told) => {
    expect(story(tool("a", { at: [start, end] }), tool("b", { at: [second, 9] }))).toBe(told);
  });

  test("a quick tool stays open around the tool that it calls", () => {
    expect(story(tool("outer", { at: [0, 0.3], under: [tool("inner", { at: [0, 0.1] })] }))).toBe(
      "outer( inner( )inner )outer",
    );
  });

  test("a streaming model stands before the tools that it asked for", () => {
    const told = "model a( )a model";
    expect(
      story(agent([tool("a", { at: [5, 6] }), model({}, { at: [0, 9] }), model({}, { at: [9, 20] })])),
    ).toBe(told);
    const sameMillisecond = tool("a", { at: [0, 0.1] }, { "gen_ai.tool.call.id": "a-1" });
    expect(
      story(agent([sameMillisecond, model(asks("a"), { at: [0, 0.4] }), model({}, { at: [0, 0.2] })])),
    ).toBe(told);
  });

  test("a run has its bounds, its conversation and each span once", () => {
    const spans = spansOf(agent([tool("a")], { "gen_ai.conversation.id": "c1" }));
    expect(runFromSpans(TRACE, [...spans, ...spans])).toMatchObject({
      id: TRACE,
      spans,
      toolCalls: [{ tool: "a" }],
      conversationId: "c1",
      startNs: nanoseconds(10),
      endNs: nanoseconds(40),
    });
  });
});

describe("counting once", () => {
  const totals = (...sketches: Sketch[]) => {
    const { modelCalls, inputTokens } = usageOf(runOf(...sketches));
    return [modelCalls.total, inputTokens.total];
  };

  test.each<[string, Sketch, unknown[]]>([
    [
      "nested spans of one request",
      model(tokens(5, 1), { under: [model({}, { under: [model(tokens(5, 1))] })] }),
      [1, 5],
    ],
    [
      "tokens only on the wrapper",
      model(tokens(5, 1), { under: [model({}, { failed: true }), model()] }),
      [2, 5],
    ],
    ["an agent's running total", agent([model(tokens(5, 1)), model(tokens(6, 1))], tokens(99, 9)), [2, 11]],
    ["an agent with no model spans", agent([agent([], tokens(3, 1))], tokens(7, 2)), [null, 7]],
    [
      "a model inside a tool inside a model",
      model(tokens(5, 1), { under: [tool("a", { under: [model(tokens(6, 1))] })] }),
      [2, 11],
    ],
    ["an agent inside a model", model(tokens(5, 1), { under: [agent([model(tokens(6, 1))])] }), [2, 11]],
    ["a hand-made total over tools", span("handle", tokens(9, 1), { under: [tool("a")] }), [null, 9]],
    ["one request without usage", agent([model(tokens(5, 1)), model()]), [2, null]],
    [
      "cache reads left out of the input",
      model({ ...tokens(4, 1), "gen_ai.usage.cache_read.input_tokens": 90 }),
      [1, 94],
    ],
    [
      "cache reads inside the input",
      model({ ...tokens(100, 1), "gen_ai.usage.cache_read.input_tokens": 90 }),
      [1, 100],
    ],
    [
      "cache reads that only the total has",
      model({
        ...tokens(100, 1),
        "gen_ai.usage.cache_read_input_tokens": 90,
        "gen_ai.usage.total_tokens": 191,
      }),
      [1, 190],
    ],
  ])("models: %s", (_, sketch, expected) => expect(totals(sketch)).toEqual(expected));

  const args = (n: number) => ({ "gen_ai.tool.call.arguments": `{"n":${n}}` });
  const step = (more?: Sketch) => span("executor.step", { "gen_ai.tool.name": "a" }, more);
  test.each<[string, Sketch, string[]]>([
    ["two instrumentations", tool("a", { under: [span("a.run", { "tool.name": "a" })] }), ["a"]],
    ["the guard's step inside", tool("a", { under: [step()] }), ["a"]],
    ["the guard's step outside", step({ under: [tool("a")] }), ["a"]],
    [
      "the guard's step under its own root",
      agent([tool("a", { at: [0, 9] }), step({ at: [1, 8] }), step({ at: [30, 40] })]),
      ["a", "a"],
    ],
    ["retries under one wrapper", tool("a", { under: [step({ failed: true }), step()] }), ["a", "a"]],
    ["recursion", tool("a", { under: [tool("a", {}, args(2))] }, args(1)), ["a", "a"]],
    ["an agent as a tool", tool("a", { under: [agent([tool("a")])] }), ["a", "a"]],
    [
      "a tool whose name ends like another's",
      tool("bulk_refund", { under: [tool("refund")] }),
      ["bulk_refund", "refund"],
    ],
  ])("tools: %s", (_, sketch, names) => expect(toolsOf(runOf(sketch))).toEqual(names));
});

describe("the guard's decisions", () => {
  const marker = (decision: string, more = {}) =>
    span("policy.evaluation", { "spanwarden.decision": decision, ...more });
  test.each<[string, Sketch, string[]]>([
    ["refused on the span", tool("a", {}, { "spanwarden.decision": "stop" }), []],
    ["refused under it", tool("a", { under: [span("http", {}, { under: [marker("rollback")] })] }), []],
    ["still paused", tool("a", { under: [marker("pause", { "gen_ai.tool.name": "a" })] }), []],
    ["paused, then approved", tool("a", { under: [marker("pause"), marker("allow")] }), ["a"]],
    ["paused, then rejected", tool("a", { under: [marker("pause"), marker("rollback")] }), []],
    ["refused in shadow mode", tool("a", { under: [marker("stop", { "spanwarden.shadow": true })] }), ["a"]],
    ["only the nearest tool", tool("outer", { under: [tool("a", { under: [marker("stop")] })] }), ["outer"]],
    [
      "a sub-agent's unwrapped call",
      tool("outer", { under: [marker("stop", { "spanwarden.tool": "a" })] }),
      ["outer"],
    ],
    [
      "a second span of the refused call",
      tool("a", { under: [span("a.run", { "tool.name": "a" }, { under: [marker("stop")] })] }),
      [],
    ],
    ["a marker alone", marker("allow", { "gen_ai.tool.name": "a" }), []],
  ])("%s", (_, sketch, names) => expect(toolsOf(runOf(sketch))).toEqual(names));
});

describe("gaps", () => {
  const handoff = span("handoff", { "gen_ai.operation.name": "agent_handoff" });
  const decided = (decision: string) => ({ "spanwarden.decision": decision, "spanwarden.tool": "b" });
  test.each<[string, Sketch, string[]]>([
    ["nothing recognised", span("GET /"), ["tools", "models"]],
    ["no model span", agent([tool("a")]), ["models"]],
    ["a plain answer", agent([model()]), []],
    ["tools asked for, none traced", agent([model(asks("a"))]), ["tools"]],
    [
      "the same, known only from the finish reason",
      model({ "gen_ai.response.finish_reasons": ["tool_calls"] }),
      ["tools"],
    ],
    ["a request that did not run", agent([model(asks("a", "b")), tool("a"), model(shows("a"))]), []],
    ["a result with no span", agent([model(asks("a", "b")), tool("a"), model(shows("b"))]), ["tools b"]],
    [
      "a refusal shown as a result",
      agent([model(asks("b")), tool("b", {}, decided("stop")), model(shows("b"))]),
      [],
    ],
    ["a refusal with no span", agent([model(asks("b")), model(shows("b"))], decided("stop")), []],
    ["an allowed call with no span", agent([model(), tool("a")], decided("allow")), ["tools b"]],
    [
      "a handoff",
      agent([model(asks("transfer_to_x")), handoff, model(shows("transfer_to_x"))]),
      ["tools transfer_to_x"],
    ],
    ["a tool named like a handoff", agent([model(asks("transfer_to_account"))]), ["tools"]],
    [
      "a tool with no name",
      agent([model(), span("?", { "gen_ai.operation.name": "execute_tool" })]),
      ["tools"],
    ],
  ])("%s", (_, sketch, expected) => {
    expect(runOf(sketch).gaps.map(({ missing, tools = [] }) => [missing, ...tools].join(" "))).toEqual(
      expected,
    );
  });
});

describe("the conversation", () => {
  test("each user message counts once, and a repeated one twice", () => {
    const first = model({
      ...chat("input", "system> Be kind", "user> yes"),
      ...chat("output", "assistant> Sure?"),
    });
    const second = model({
      ...chat("input", "user> yes", "assistant> Sure?", "user> yes"),
      ...chat("output", "assistant> Done"),
    });
    expect(storyOf(runOf(first, second))).toEqual([
      "user: yes",
      "model",
      "reply: Sure?",
      "user: yes",
      "model",
      "reply: Done",
    ]);
  });

  test("results dressed as the user's text, and prompts inside a tool, are not the user's", () => {
    const inner = model({ ...chat("input", "user> Summarise"), ...chat("output", "assistant> Short") });
    const dressed = chat("input", "user> Hi", "assistant> Action: a", "user> order 9 found");
    expect(
      story(model(chat("input", "user> Hi")), tool("a", { under: [inner] }), model(dressed), model(dressed)),
    ).toBe("user: Hi model a( model )a model model");
  });

  test("an agent's own input and output win over its prompts and drafts", () => {
    const prompt = chat("input", "user> Earlier", "assistant> Yes?", "user> Task: Now");
    const run = agent(
      [model({ ...prompt, ...chat("output", "assistant> Draft") }), model(chat("input", "user> Review"))],
      {
        ...chat("input", "user> Now"),
        ...chat("output", "assistant> Final"),
      },
    );
    expect(storyOf(runOf(run))).toEqual(["user: Earlier", "user: Now", "model", "model", "reply: Final"]);
  });
});

describe("completeness", () => {
  const caller = { callerSpanId: idOf(99) };
  const call = (more: Sketch = {}) => span("POST", {}, { kind: "client", ...more });

  test("a live trace needs its top span and every parent", () => {
    const [leaf, middle, top] = spansOf({
      ...agent([span("step", {}, { under: [tool("a")] })]),
      parentId: idOf(99),
    });
    expect(completenessOf([leaf, middle, top, top], caller)).toEqual({});
    expect(completenessOf([], caller).gap?.cause).toBe("no span arrived");
    expect(completenessOf([leaf, middle], caller).gap?.cause).toContain("top span never arrived");
    expect(completenessOf([leaf, top], caller).gap?.cause).toContain(`"a" has no parent ${middle.spanId}`);
    expect(completenessOf([leaf, middle, top], {}).gap?.missing).toBe("spans");
  });

  test.each<[string, Sketch, string | undefined]>([
    ["a request by a tool", tool("a", { under: [call()] }), "POST"],
    ["one that a service answered", call({ under: [span("handler", {}, { kind: "server" })] }), undefined],
    ["a model call", model({}, { kind: "client" }), undefined],
    ["the request under a model call", model({}, { under: [call()] }), undefined],
    [
      "a request by a tool under a model call",
      model({}, { under: [tool("a", { under: [call()] })] }),
      "POST",
    ],
    ["a query", call({ attributes: { "db.system.name": "postgresql" } }), undefined],
  ])("open calls: %s", (_, sketch, name) =>
    expect(completenessOf(spansOf(sketch), {}).openCall?.name).toBe(name),
  );

  test("in a recording, one absent parent is the remote caller", () => {
    const orphan = (parent: number, more: Sketch = {}) => tool("a", { parentId: idOf(parent), ...more });
    expect(gapInRecording(spansOf(orphan(90), orphan(90)))).toBeUndefined();
    expect(gapInRecording(spansOf(orphan(90), orphan(91)))?.missing).toBe("spans");
    expect(gapInRecording(spansOf(agent([]), orphan(90)))?.missing).toBe("spans");
    expect(gapInRecording(spansOf(agent([]), orphan(90, { kind: "server" })))).toBeUndefined();
  });

  test("a cycle of parents is a gap, and its calls still count", () => {
    const spans = spansOf(tool("a", { parentId: idOf(2) }), tool("b", { parentId: idOf(1) }));
    expect(toolsOf(runFromSpans(TRACE, spans))).toEqual(["a", "b"]);
    expect(gapInRecording(spans)?.cause).toContain("its own ancestor");
    expect(completenessOf(spans, {}).gap?.missing).toBe("spans");
  });
});

describe("size", () => {
  const many = (count: number, sketch: (index: number) => Sketch) =>
    Array.from({ length: count }, (_, index) => spansOf({ ...sketch(index), spanId: idOf(index + 1) })[0]);

  test("100,000 overlapping spans", () => {
    const spans = many(100_000, (index) =>
      index % 2 ? tool("a", { at: [index, 1e6] }) : model(asks("a"), { at: [index, 1e6] }),
    );
    const run = runFromSpans(TRACE, spans);
    expect([run.toolCalls.length, usageOf(run).modelCalls.total]).toEqual([50_000, 50_000]);
  });

  test.each<[string, (index: number) => Sketch, number, number | null]>([
    ["tools", (index) => tool(`t${index}`), 10_000, null],
    ["wrappers of one tool", () => tool("a"), 1, null],
    ["wrappers of one model call", () => model(tokens(1, 1)), 0, 1],
  ])("a chain of 10,000 %s", (_, sketch, tools, models) => {
    const spans = many(10_000, (index) => ({
      ...sketch(index),
      parentId: index ? idOf(index) : undefined,
    })).reverse();
    const run = runFromSpans(TRACE, spans);
    expect([run.toolCalls.length, usageOf(run).modelCalls.total, completenessOf(spans, {})]).toEqual([
      tools,
      models,
      {},
    ]);
  });
});
