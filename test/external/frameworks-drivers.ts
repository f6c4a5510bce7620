// One way to run a guarded turn in each real framework, with its real instrumentation.
import { trace } from "@opentelemetry/api";
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node";
import { onTestFinished } from "vitest";
import { fakeOpenAi, type Move, type Script } from "../../examples/frameworks/fake-openai.ts";
import * as sdks from "../../examples/frameworks/sdks.ts";
import { runFromSpans } from "../../src/adapters/assertions/index.ts";
import { guarded as guardedAi } from "../../src/adapters/frameworks/ai.ts";
import { guarded as guardedLangChain } from "../../src/adapters/frameworks/langchain.ts";
import { guarded as guardedAgent } from "../../src/adapters/frameworks/openai-agents.ts";
import { Warden } from "../../src/client/warden.ts";
import { openGuard } from "../../src/guard/open-guard.ts";
import { project } from "../support/cli.ts";

export const { agents, ai6, ai7, langChain, langGraph, z, ...others } = sdks as any;
export const parameters = z.object({ item: z.string() });

for (const name of Object.keys(process.env)) if (/^LANG(SMITH|CHAIN)_/.test(name)) delete process.env[name];
const exporter = new InMemorySpanExporter();
const provider = new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
provider.register();
ai7.registerTelemetry(new ai7.OpenTelemetry());
new others.LangChainInstrumentation().manuallyInstrument(others.callbackManager);
// This also removes the exporter that sends traces to OpenAI.
new others.OpenAIAgentsInstrumentation({ exclusiveProcessor: true }).manuallyInstrument({ ...agents });
agents.setTracingDisabled(false);

/** The run that the trace of this work shows. */
export async function traced(work: () => Promise<unknown>) {
  const id = await trace.getTracer("test").startActiveSpan("request", async (span) => {
    await work();
    await others.awaitAllCallbacks();
    span.end();
    return span.spanContext().traceId;
  });
  await provider.forceFlush();
  return runFromSpans(exporter.getFinishedSpans(), { id });
}

export async function startGuard(rules: object = {}) {
  const guard = await openGuard({ rules, data: project() });
  const warden = new Warden(guard);
  onTestFinished(() => warden.close());
  const run = await warden.startRun();
  const events: any[] = [];
  const record = guard.recordEvent.bind(guard);
  guard.recordEvent = (id, event) => (events.push(event), record(id, event));
  return {
    warden,
    run,
    rollBack: () => guard.operator.rollBack(run.id, { checkpoint: 0 }),
    said: () => events.flatMap(({ text }) => text ?? []),
    tokens: () => events.flatMap(({ inputTokens }) => inputTokens ?? []),
    outcomes: async () => (await run.view()).decisions.map(({ tool, outcome }) => `${tool} ${outcome}`),
  };
}

export const call = (name: string, item = "a", id?: string) => ({ name, args: { item }, id });

/** Makes these moves in turn, then replies with the results that it was shown. */
export function moves(...list: Exclude<Move, string>[]): Script {
  return ({ results }) => {
    let made = 0;
    return list.find((move) => (made += move.length) > results.length) ?? results.join(" | ");
  };
}

export interface Turn {
  run: any;
  tools: Record<string, (args: any) => unknown>;
  script: Script;
  messages?: string[];
  signal?: AbortSignal;
}

/** The user's and the assistant's, by turns. */
const chat = (texts = ["Go"]) =>
  texts.map((content, index) => ({ role: index % 2 ? "assistant" : "user", content }));

export const aiModel = (sdk: any, script: Script) =>
  (sdk === ai7 ? ai7 : others).createOpenAICompatible({ name: "fake", ...fakeOpenAi(script) })("scripted");
export const langChainModel = (script: Script) =>
  new others.ChatOpenAI({ model: "scripted", configuration: fakeOpenAi(script) });
export const agentOf = (script: Script, tools: unknown[], more = {}) =>
  new agents.Agent({
    name: "agent",
    model: new agents.OpenAIResponsesModel(new others.OpenAI(fakeOpenAi(script)), "scripted"),
    tools,
    ...more,
  });
export const agentTool = (name: string, execute: unknown, more = {}) =>
  agents.tool({ name, description: name, parameters, execute, ...more });

const ai =
  (sdk: any, method: string) =>
  async ({ run, tools, script, messages, signal }: Turn) => {
    const own = Object.entries(tools).map(([name, execute]) => [name, { inputSchema: parameters, execute }]);
    let failure: unknown;
    const result = await sdk[method]({
      ...guardedAi(run, { model: aiModel(sdk, script), tools: Object.fromEntries(own) }),
      messages: chat(messages),
      abortSignal: signal,
      stopWhen: () => false,
      experimental_telemetry: { isEnabled: true },
      onError: ({ error }: any) => (failure = error),
    });
    const text = await result.text;
    if (failure) throw failure as Error;
    return text;
  };

async function langChainTurn({ run, tools, script, messages, signal }: Turn) {
  const own = Object.entries(tools).map(([name, execute]) =>
    langChain.tool(execute, { name, schema: parameters }),
  );
  const { tools: guardedTools, callbacks } = guardedLangChain(run, own);
  const agent = langChain.createAgent({ model: langChainModel(script), tools: guardedTools });
  return (await agent.invoke({ messages: chat(messages) }, { callbacks, signal })).messages.at(-1).text;
}

const openAi =
  (stream: boolean) =>
  async ({ run, tools, script, messages, signal }: Turn) => {
    const agent = agentOf(
      script,
      Object.entries(tools).map(([name, execute]) => agentTool(name, execute)),
    );
    const input = chat(messages).map(({ role, content }) => agents[role](content));
    const result = await agents.run(guardedAgent(run, agent), input, { signal, stream });
    await result.completed;
    return result.finalOutput;
  };

export const DRIVERS: [string, (turn: Turn) => Promise<string>][] = [
  ["AI SDK 6", ai(ai6, "generateText")],
  ["AI SDK 6, streaming", ai(ai6, "streamText")],
  ["AI SDK 7", ai(ai7, "generateText")],
  ["AI SDK 7, streaming", ai(ai7, "streamText")],
  ["LangChain's createAgent", langChainTurn],
  ["OpenAI Agents", openAi(false)],
  ["OpenAI Agents, streaming", openAi(true)],
];
