// Never run. It compiles only while guarded tools keep their types.
import { tool as langChainTool } from "@langchain/core/tools";
import type { InMemorySpanExporter } from "@opentelemetry/sdk-trace-base";
import { Agent, run as runAgent } from "@openai/agents";
import * as ai6 from "ai";
import * as ai7 from "./ai-7/sdk.ts";
import { createAgent } from "langchain";
import type { GuardedRun } from "spanwarden";
import { guarded as guardedAi } from "spanwarden/ai";
import { guarded as guardedLangChain } from "spanwarden/langchain";
import { guarded as guardedAgent } from "spanwarden/openai-agents";
import { runFromSpans } from "spanwarden/test";
import { expectTypeOf } from "vitest";
import { order, refund } from "./shop.ts";

declare const run: GuardedRun;
declare const exporter: InMemorySpanExporter;
type Order = { order_id: string };
type Refund = Awaited<ReturnType<typeof refund>>;

const tools6 = { refund: ai6.tool({ inputSchema: order, execute: refund }) };
const six = await ai6.generateText({
  ...guardedAi(run, { model: ai6.gateway("m"), tools: tools6 }),
  prompt: "",
});
expectTypeOf(six.staticToolCalls[0].input).toEqualTypeOf<Order>();
expectTypeOf(six.staticToolResults[0].output).toEqualTypeOf<Refund>();

const tools7 = { refund: ai7.tool({ inputSchema: order, execute: refund }) };
const seven = await new ai7.ToolLoopAgent(
  guardedAi(run, { model: ai7.gateway("m"), tools: tools7 }),
).generate({ prompt: "" });
expectTypeOf(seven.staticToolCalls[0].input).toEqualTypeOf<Order>();
expectTypeOf(seven.staticToolResults[0].output).toEqualTypeOf<Refund>();
// @ts-expect-error A model's name cannot be watched.
guardedAi(run, { model: "m", tools: tools7 });

const refundTool = langChainTool(refund, { name: "refund", schema: order });
const { tools, callbacks } = guardedLangChain(run, [refundTool]);
expectTypeOf(tools).toEqualTypeOf<[typeof refundTool]>();
await createAgent({ model: "m", tools }).invoke({ messages: [] }, { callbacks });

const agent = new Agent<{ user: string }, typeof order>({ name: "support", outputType: order });
expectTypeOf(guardedAgent(run, agent)).toEqualTypeOf<typeof agent>();
expectTypeOf((await runAgent(guardedAgent(run, agent), "")).finalOutput).toEqualTypeOf<Order | undefined>();

runFromSpans(exporter.getFinishedSpans());
