import { describe, expect, test } from "vitest";
import { usageOf } from "../../src/run/usage.ts";
import { model, runOf, type Sketch, span, storyOf, tokens, tool, toolsOf } from "./support.ts";

// The spans here are written by hand, after each framework's conventions.
const json = JSON.stringify;
const ARGS = { id: 7, tags: ["a"] };
const QUESTION = [{ role: "user", content: "Hi" }];

/** In each, the user says Hi, one request of 30 and 5 tokens is made, and `find` gives "found". */
const TRACES: Record<string, Sketch[]> = {
  "by hand": [
    span("llm.call", { ...tokens(30, 5), "gen_ai.prompt": "Hi" }),
    span("work", { "tool.name": "find", "tool.arguments": json(ARGS), "tool.result": "found" }),
  ],
  GenAI: [
    model({
      ...tokens(30, 5),
      "gen_ai.input.messages": json([{ role: "user", parts: [{ type: "text", content: "Hi" }] }]),
    }),
    span("execute_tool find", {
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.call.arguments": ARGS,
      "gen_ai.tool.call.result": '"found"',
    }),
  ],
  Strands: [
    model(
      { "gen_ai.usage.prompt_tokens": 30, "gen_ai.usage.completion_tokens": 5 },
      { events: { "gen_ai.user.message": { content: json([{ text: "Hi" }]) } } },
    ),
    tool("find", {
      events: {
        "gen_ai.tool.message": { content: json(ARGS) },
        "gen_ai.choice": { message: json([{ text: "found" }]) },
      },
    }),
  ],
  OpenInference: [
    span("llm", {
      "openinference.span.kind": "LLM",
      "llm.token_count.prompt": "30",
      "llm.token_count.completion": "5",
      "llm.input_messages.0.message.role": "user",
      "llm.input_messages.0.message.contents.0.message_content.text": "Hi",
    }),
    span("FindTool", {
      "openinference.span.kind": "TOOL",
      "tool.name": "find",
      "tool.parameters": json({ id: {}, tags: {} }),
      "input.value": json({ args: [7], kwargs: { tags: ["a"] } }),
      "output.value": "content='found' name='find' tool_call_id='c1'",
    }),
  ],
  OpenLLMetry: [
    span("openai.chat", {
      "llm.request.type": "chat",
      ...tokens(30, 5),
      "gen_ai.prompt.0.role": "user",
      "gen_ai.prompt.0.content": "Hi",
    }),
    span("find.tool", {
      "traceloop.span.kind": "tool",
      "traceloop.entity.name": "find",
      "traceloop.entity.input": json({ input_str: "…", tags: [], inputs: ARGS, kwargs: {} }),
      "traceloop.entity.output": json({
        output: { lc: 1, kwargs: { content: "found", tool_call_id: "c1" } },
        kwargs: {},
      }),
    }),
  ],
  Vercel: [
    span(
      "ai.streamText",
      { "ai.operationId": "ai.streamText", "ai.prompt": json({ prompt: "Hi" }), "ai.usage.inputTokens": 99 },
      {
        under: [
          span("stream", {
            "ai.operationId": "ai.streamText.doStream",
            "ai.usage.inputTokens": 30,
            "ai.usage.outputTokens": 5,
          }),
          span("ai.toolCall", {
            "ai.operationId": "ai.toolCall",
            "ai.toolCall.name": "find",
            "ai.toolCall.args": json(ARGS),
            "ai.toolCall.result": '"found"',
          }),
        ],
      },
    ),
  ],
  "Google ADK": [
    span(
      "call_llm",
      {
        ...tokens(30, 2),
        "gcp.vertex.agent.llm_request": json({ contents: [{ role: "user", parts: [{ text: "Hi" }] }] }),
        "gcp.vertex.agent.llm_response": json({
          usage_metadata: {
            prompt_token_count: 30,
            candidates_token_count: 2,
            thoughts_token_count: 3,
            total_token_count: 35,
          },
        }),
      },
      {
        under: [
          tool(
            "find",
            {},
            {
              "gcp.vertex.agent.tool_call_args": json(ARGS),
              "gcp.vertex.agent.tool_response": json({ result: "found" }),
            },
          ),
          tool(
            "(merged tools)",
            {},
            { "gen_ai.operation.name": "execute_tool", "gcp.vertex.agent.tool_call_args": "N/A" },
          ),
        ],
      },
    ),
  ],
  "Pydantic AI": [
    model({ ...tokens(30, 5), events: json([{ ...QUESTION[0], "event.name": "gen_ai.user.message" }]) }),
    tool(
      "find",
      { under: [tool("find", { name: "pending" }, { "logfire.span_type": "pending_span" })] },
      { tool_arguments: json(ARGS), tool_response: "found" },
    ),
  ],
  MLflow: [
    span("Chat", {
      "mlflow.spanType": '"LLM"',
      "mlflow.spanInputs": json({ messages: QUESTION }),
      "mlflow.chat.tokenUsage": json({ input_tokens: 30, output_tokens: 5 }),
    }),
    span("find", {
      "mlflow.spanType": '"TOOL"',
      "mlflow.spanInputs": json(ARGS),
      "mlflow.spanOutputs": '"found"',
    }),
  ],
  LangSmith: [
    span("Chat", {
      "langsmith.span.kind": "llm",
      ...tokens(30, 5),
      "gen_ai.prompt": json({ messages: [[{ lc: 1, id: ["HumanMessage"], kwargs: { content: "Hi" } }]] }),
    }),
    span("find", {
      "langsmith.span.kind": "tool",
      "gen_ai.prompt": json({ input: "{'id': 7, 'tags': ['a']}" }),
      "gen_ai.completion": json({ output: "found" }),
    }),
  ],
  "Claude Code": [
    span(
      "claude_code.interaction",
      { user_prompt: "Hi" },
      {
        under: [
          span("claude_code.llm_request", {
            input_tokens: 20,
            cache_read_tokens: 6,
            cache_creation_tokens: 4,
            output_tokens: 5,
          }),
          span(
            "claude_code.tool",
            { tool_name: "find", tool_input: `[TOOL INPUT: find]\n${json(ARGS)}` },
            {
              events: { "tool.output": { output: "found" } },
              under: [
                span("claude_code.tool.blocked_on_user", { decision: "accept" }),
                span("claude_code.tool.execution", { "gen_ai.tool.name": "find" }),
              ],
            },
          ),
          span(
            "claude_code.tool",
            { tool_name: "Bash" },
            { under: [span("claude_code.tool.blocked_on_user", { decision: "reject" })] },
          ),
        ],
      },
    ),
  ],
  "mcp-agent": [
    model({ ...tokens(30, 5), "gen_ai.input.messages": json(QUESTION) }),
    tool("shop_find", {
      under: [
        tool("shop_find", {
          name: "Aggregator.call_tool",
          under: [
            span("list", { "mcp.method.name": "tools/list" }),
            span("send_request", {
              "mcp.method.name": "tools/call",
              "mcp.tool.name": "find",
              "mcp.request.argument.id": 7,
              "mcp.request.argument.tags.0": "a",
              "result.content.0.type": "text",
              "result.content.0.text": "found",
            }),
          ],
        }),
      ],
    }),
  ],
};

test.each(Object.entries(TRACES))("%s", (_, sketches) => {
  const run = runOf(...sketches);
  const { inputTokens, outputTokens } = usageOf(run);
  expect(storyOf(run)).toEqual(["user: Hi", "model", "find(", ")find"]);
  expect(run.toolCalls).toMatchObject([{ args: ARGS, result: "found", ok: true }]);
  expect([inputTokens.total, outputTokens.total, run.gaps]).toEqual([30, 5, []]);
});

test.each<[string, Sketch]>([
  ["the span's status", tool("a", { failed: true })],
  ["error.type", tool("a", {}, { "error.type": "ValueError" })],
  ["Strands' status", tool("a", {}, { "gen_ai.tool.status": "error" })],
  [
    "a ToolMessage",
    tool(
      "a",
      {},
      {
        "gen_ai.tool.call.result": json({
          type: "tool",
          data: { content: "no", tool_call_id: "c", status: "error" },
        }),
      },
    ),
  ],
  ["an MCP result", tool("a", {}, { "gen_ai.tool.call.result": json({ content: [], isError: true }) })],
  [
    "an MCP span under it",
    tool("a", {
      under: [
        span("send", { "mcp.method.name": "tools/call", "mcp.tool.name": "a", "result.isError": true }),
      ],
    }),
  ],
  [
    "Claude Code's execution",
    span(
      "claude_code.tool",
      { tool_name: "a" },
      { under: [span("claude_code.tool.execution", { success: false })] },
    ),
  ],
])("a failure shows in %s", (_, sketch) => {
  expect(runOf(sketch).toolCalls).toMatchObject([{ tool: "a", ok: false, done: true }]);
});

test("BeeAI's events join into calls, and a tool without events comes from the agent's notes", () => {
  const event = (name: string, kind: string, more = {}) =>
    span(name, { "openinference.span.kind": kind, ...more });
  const note = (name: string, more = {}) =>
    event("agent.react.update-1", "AGENT", { "tool.name": name, ...more });
  const run = runOf(
    span(
      "main",
      { "beeai.version": "0.1" },
      {
        under: [
          event("backend.openai.chat.start-1", "LLM"),
          event("backend.openai.chat.success-1", "LLM"),
          note("Wiki"),
          event("tool.search.wiki.start-1", "TOOL"),
          event("tool.search.wiki.success-1", "TOOL", { "output.value": "page" }),
          note("Wiki", { "output.value": "page" }),
          note("Weather"),
          note("Weather", { "output.value": "sun" }),
        ],
      },
    ),
  );
  expect(storyOf(run)).toEqual(["model", "Wiki(", ")Wiki", "Weather(", ")Weather"]);
  expect(run.toolCalls.map(({ result }) => result)).toEqual(["page", "sun"]);
});

test("CrewAI's own note of a tool is no call, but shows that one went untraced", () => {
  const run = runOf(span("Tool Usage", { crewai_version: "1.6.1", tool_name: "a" }));
  expect([toolsOf(run), run.gaps[0].missing]).toEqual([[], "tools"]);
});

describe("recorded values", () => {
  const recorded = (text: string) =>
    runOf(tool("a", {}, { "gen_ai.tool.call.arguments": text, "gen_ai.tool.call.result": text }))
      .toolCalls[0];

  test.each([
    "<REDACTED>",
    "__REDACTED__",
    `{"key":"[Scrubbed due to 'auth']"}`,
    '{"id": 7, "note": "cut of',
    "[{'id': 7}, {'id'",
    "long text... [truncated]",
  ])("%s is not recorded", (text) =>
    expect(recorded(text)).toMatchObject({ args: undefined, result: undefined }),
  );

  test("Python notation is read", () => {
    const value = { a: [1.5, true, null], "it's": "é\n", 3: [1, 2] };
    expect(recorded(String.raw`{'a': [1.5, True, None], "it's": '\xe9\n', 3: (1, 2)}`)).toMatchObject({
      args: value,
      result: value,
    });
  });

  test.each([
    '{"total": 5}',
    "[1] It's a footnote",
    `{"a": 1}\nThat's all`,
    '{"content": "post", "type": "text"}',
    "{'when': datetime(2024, 1, 1)}",
  ])("the result %s stays as the tool gave it", (text) => expect(recorded(text).result).toBe(text));

  test("arguments that nest past the limit are not recorded", () => {
    expect(recorded(`${'{"a":'.repeat(50_000)}1${"}".repeat(50_000)}`).args).toBeUndefined();
  });
});
