// What is particular to each framework, on the real one with a scripted model.
import { describe, expect, test, vi } from "vitest";
import { guarded as guardedAi } from "../../src/adapters/frameworks/ai.ts";
import { guarded as guardedLangChain } from "../../src/adapters/frameworks/langchain.ts";
import { guarded as guardedAgent } from "../../src/adapters/frameworks/openai-agents.ts";
import { ToolFailure } from "../../src/client/refusal.ts";
import {
  agentOf,
  agents,
  agentTool,
  ai6,
  ai7,
  aiModel,
  call,
  langChain,
  langChainModel,
  langGraph,
  moves,
  others,
  parameters,
  startGuard,
  traced,
} from "./frameworks-drivers.ts";

const NOT_B = { tool: "book", require: 'args.item != "b"', message: "Never b" };
const AFTER_LOOK = {
  tools: { look: { effect: "read" } },
  rules: [{ tool: "book", require: 'result_of("look", {}).step == 2' }],
};
const booking = () => vi.fn(async () => "booked");

describe.each([
  ["AI SDK 6", ai6],
  ["AI SDK 7", ai7],
])("%s", (_, sdk) => {
  test("a generator's outputs stream, and rules see the last", async () => {
    const { run, outcomes } = await startGuard(AFTER_LOOK);
    async function* look() {
      yield* [{ step: 1 }, { step: 2 }];
    }
    const tools = {
      look: { inputSchema: parameters, execute: look },
      book: { inputSchema: parameters, execute: booking() },
    };
    const model = aiModel(sdk, moves([call("look")], [call("book")]));
    const { fullStream } = sdk.streamText({
      ...guardedAi(run, { model, tools }),
      prompt: "Go",
      stopWhen: () => false,
    });
    const early = [];
    for await (const part of fullStream) if (part.preliminary) early.push(part.output);
    expect(early).toEqual([{ step: 1 }, { step: 2 }]);
    expect(await outcomes()).toEqual(["look succeeded", "book succeeded"]);
  });

  test("an approval that is sent twice books once", async () => {
    const { run, said } = await startGuard();
    const book = booking();
    const tools = { book: { inputSchema: parameters, needsApproval: true, execute: book } };
    const settings = guardedAi(run, { model: aiModel(sdk, moves([call("book")])), tools });
    const asked = await sdk.generateText({ ...settings, prompt: "Go" });
    const { approvalId } = asked.content.find(({ type }: any) => type === "tool-approval-request");
    const approval = {
      role: "tool",
      content: [{ type: "tool-approval-response", approvalId, approved: true }],
    };
    const messages = [{ role: "user", content: "Go" }, ...asked.response.messages, approval];
    for (const _ of [1, 2]) expect((await sdk.generateText({ ...settings, messages })).text).toBe("booked");
    expect(book).toHaveBeenCalledOnce();
    expect(said()).toEqual(["Go"]);
  });

  test("a tool with no execute is an error until it is named", async () => {
    const { run } = await startGuard();
    const settings = { model: aiModel(sdk, moves()), tools: { ask: sdk.tool({ inputSchema: parameters }) } };
    expect(() => guardedAi(run, settings)).toThrow('"ask" cannot be guarded');
    expect(guardedAi(run, settings, { unguarded: ["ask"] }).tools.ask).toBe(settings.tools.ask);
  });
});

describe("LangGraph", () => {
  const tool = (name: string, execute: unknown, more = {}) =>
    langChain.tool(execute, { name, schema: parameters, ...more });
  const asked = () => new langChain.AIMessage({ content: "", tool_calls: [call("book", "a", "call_0")] });
  const graphOf = (node: unknown, options = {}) =>
    new langGraph.StateGraph(langGraph.MessagesAnnotation)
      .addNode("tools", node, options)
      .addEdge(langGraph.START, "tools")
      .compile({ checkpointer: new langGraph.MemorySaver() });
  const thread = { configurable: { thread_id: "1" } };

  test("a node that is resumed after its tool ran does not book twice", async () => {
    const { run } = await startGuard();
    const book = booking();
    const node = new others.ToolNode(guardedLangChain(run, [tool("book", book)]).tools);
    const graph = graphOf(async (state: unknown) => {
      const update = await node.invoke(state);
      langGraph.interrupt("Go on?");
      return update;
    });
    await graph.invoke({ messages: [asked()] }, thread);
    const { messages } = await graph.invoke(new langGraph.Command({ resume: true }), thread);
    expect(messages.at(-1)).toMatchObject({ content: "booked", tool_call_id: "call_0" });
    expect(book).toHaveBeenCalledOnce();
  });

  test.each([
    [new Error("timed out"), 1, "outcome is not known"],
    [new ToolFailure("declined"), 2, "booked"],
  ])("a retry policy after %s calls the tool %i times", async (error, times, content) => {
    const { run } = await startGuard();
    const book = booking().mockRejectedValueOnce(error);
    const node = new others.ToolNode(guardedLangChain(run, [tool("book", book)]).tools, {
      handleToolErrors: false,
    });
    const graph = graphOf(node, { retryPolicy: { initialInterval: 1, jitter: false, logWarning: false } });
    expect((await graph.invoke({ messages: [asked()] }, thread)).messages.at(-1).content).toContain(content);
    expect(book).toHaveBeenCalledTimes(times);
  });

  test.each([
    [
      "a generator",
      async function* () {
        yield { step: 1 };
        return { step: 2 };
      },
      {},
    ],
    ["an artifact", () => ['{"step":2}', { big: true }], { responseFormat: "content_and_artifact" }],
    [
      "a Command",
      (_: unknown, { toolCallId }: any) =>
        new langGraph.Command({
          update: { messages: [new langChain.ToolMessage('{"step":2}', toolCallId)] },
        }),
      {},
    ],
  ])("the guard and the trace both read the result of %s", async (_, look, more) => {
    const { run, outcomes } = await startGuard(AFTER_LOOK);
    const { tools, callbacks } = guardedLangChain(run, [tool("look", look, more), tool("book", booking())]);
    const agent = langChain.createAgent({
      model: langChainModel(moves([call("look")], [call("book")])),
      tools,
    });
    const { toolCalls } = await traced(() => agent.invoke({ messages: "Go" }, { callbacks }));
    expect(await outcomes()).toEqual(["look succeeded", "book succeeded"]);
    expect(toolCalls[0]!.result).toBe('{"step":2}');
  });

  test("with a checkpointer, the same words in two turns are two messages", async () => {
    const { run, said } = await startGuard();
    const { tools, callbacks } = guardedLangChain(run, []);
    const agent = langChain.createAgent({
      model: langChainModel(() => "ok"),
      tools,
      checkpointer: new langGraph.MemorySaver(),
    });
    for (const message of [new langChain.HumanMessage("yes"), ["human", "yes"]])
      await agent.invoke({ messages: [message] }, { ...thread, callbacks });
    expect(said()).toEqual(["yes", "yes"]);
  });

  test("a stop ends the graph even when the callbacks were forgotten", async () => {
    const { run } = await startGuard({ rules: [{ ...NOT_B, score: 90 }] });
    const script = vi.fn(() => [call("book", "b")]);
    const { tools } = guardedLangChain(run, [tool("book", booking())]);
    await expect(
      langChain.createAgent({ model: langChainModel(script), tools }).invoke({ messages: "Go" }),
    ).rejects.toThrow("The run has ended");
    expect(script).toHaveBeenCalledOnce();
  });

  test("a provider's tool is an error", async () => {
    const { run } = await startGuard();
    expect(() => guardedLangChain(run, [{ type: "web_search" }])).toThrow('"web_search" cannot be guarded');
  });
});

describe("OpenAI Agents", () => {
  test.each([
    ["an agent", (agent: unknown) => agent],
    ["handoff()", agents.handoff],
  ])("a handoff to %s stays guarded, and the original is untouched", async (_, handoff) => {
    const { run, said, tokens, outcomes } = await startGuard({ rules: [NOT_B] });
    const book = booking();
    const script = moves([{ name: "transfer_to_desk", args: {}, id: "transfer" }], [call("book", "b")]);
    const desk = agentOf(script, [agentTool("book", book)], { name: "desk" });
    const triage = agentOf(script, [], { handoffs: [handoff(desk)] });
    desk.handoffs.push(triage);
    const ended = vi.fn();
    desk.on("agent_end", ended);
    expect((await agents.run(guardedAgent(run, triage), "Go")).finalOutput).toContain("Never b");
    await run.finish();
    expect([said(), tokens(), await outcomes()]).toEqual([["Go"], [100, 100, 100], ["book refused"]]);
    expect([ended.mock.calls.length, book.mock.calls.length]).toEqual([1, 0]);
    await agents.run(triage, "Go");
    expect(book).toHaveBeenCalledOnce();
  });

  test("an MCP server's tools are guarded, and rules see their text", async () => {
    const { run, outcomes } = await startGuard({ ...AFTER_LOOK, rules: [...AFTER_LOOK.rules, NOT_B] });
    const inputSchema = { type: "object", properties: { item: { type: "string" } } };
    const mockServer = {
      name: "mock",
      listTools: async () => ["look", "book"].map((name) => ({ name, inputSchema })),
      callTool: async () => [{ type: "text", text: '{"step":2}' }],
    };
    const script = moves([call("look")], [call("book", "b")], [call("book")]);
    await agents.run(guardedAgent(run, agentOf(script, [], { mcpServers: [mockServer] })), "Go");
    expect(await outcomes()).toEqual(["look succeeded", "book refused", "book succeeded"]);
  });

  test("an agent as a tool counts its tokens once", async () => {
    const { run, said, tokens, outcomes } = await startGuard();
    const inner = guardedAgent(
      run,
      agentOf(moves([call("book")]), [agentTool("book", booking())], { name: "inner" }),
    );
    const outer = agentOf(moves([{ name: "ask", args: { input: "Book" } }]), [
      inner.asTool({ toolName: "ask" }),
    ]);
    await agents.run(guardedAgent(run, outer), "Go");
    await run.finish();
    expect([said(), tokens(), await outcomes()]).toEqual([
      ["Go"],
      Array(4).fill(100),
      ["ask succeeded", "book succeeded"],
    ]);
  });

  test("an approved state that is resumed twice books once", async () => {
    const { run, warden, tokens } = await startGuard();
    const book = booking();
    const agent = agentOf(moves([call("book")]), [agentTool("book", book, { needsApproval: true })]);
    const saved = (await agents.run(guardedAgent(run, agent), "Go")).state.toString();
    for (const _ of [1, 2]) {
      const again = guardedAgent(await warden.resumeRun(run.id), agent);
      const state = await agents.RunState.fromString(again, saved);
      state.approve(state.getInterruptions()[0]);
      expect((await agents.run(again, state)).finalOutput).toBe("booked");
    }
    expect(book).toHaveBeenCalledOnce();
    await expect.poll(tokens).toEqual([100, 100, 100]);
  });

  test("an error behind an errorFunction is not a success", async () => {
    const { run, outcomes } = await startGuard();
    const book = agentTool("book", () => Promise.reject(new Error("down")), { errorFunction: () => "Sorry" });
    const script = moves([{ name: "book", args: { item: 1 } }], [call("book")]);
    await agents.run(guardedAgent(run, agentOf(script, [book])), "Go");
    expect(await outcomes()).toEqual(["book failed", "book unknown"]);
  });

  test("a refused call does not count as run when the trace hides content", async () => {
    const { run } = await startGuard({ rules: [NOT_B] });
    const agent = guardedAgent(
      run,
      agentOf(moves([call("book", "b")], [call("book")]), [agentTool("book", booking())]),
    );
    const { toolCalls } = await traced(() =>
      new agents.Runner({ traceIncludeSensitiveData: false }).run(agent, "Go"),
    );
    expect(toolCalls).toMatchObject([{ tool: "book", args: undefined, result: undefined }]);
  });

  test("a hosted tool is an error until it is named", async () => {
    const { run } = await startGuard();
    const agent = agentOf(moves(), [agents.webSearchTool()]);
    expect(() => guardedAgent(run, agent)).toThrow('"web_search" cannot be guarded');
    expect(guardedAgent(run, agent, { unguarded: ["web_search"] }).tools).toEqual(agent.tools);
  });
});
