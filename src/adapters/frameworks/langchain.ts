// LangChain.js tools, in LangGraph's ToolNode, in createAgent or in a node of your own.
import type { GuardedRun } from "../../client/guarded-run.ts";
import type { ResultRequest } from "../../guard/requests.ts";
import { isRecord } from "../../run/values.ts";
import { blockContent } from "../../traces/content/tool-values.ts";
import { type Gate, gateOf, type GuardedOptions, unguardable } from "./gate.ts";
import { type Turn, turnsOf } from "./user-messages.ts";

interface Config {
  toolCall?: { id?: string; name?: string; args?: unknown };
  signal?: AbortSignal;
  state?: { messages?: { id?: string; content?: unknown }[] };
  metadata?: { langgraph_checkpoint_ns?: string };
  control?: { requestDrain?: (reason: string) => void };
}

interface RunManager {
  handleToolEvent?: (chunk: unknown) => Promise<void>;
}

interface Tool {
  name?: string;
  type?: string;
  responseFormat?: string;
  invoke: (input: unknown, config?: object) => Promise<unknown>;
  _call?: (input: unknown, manager?: RunManager, config?: Config) => unknown;
}

interface ModelResult {
  generations: { message?: { usage_metadata?: { input_tokens?: number; output_tokens?: number } } }[][];
}

/** A LangChain callback handler. */
export interface GuardCallbacks {
  name: string;
  handleChainEnd(outputs: unknown, runId: string): void;
}

/**
 * Guards the tools. The callbacks pass on user messages and token use.
 *
 * @example
 * const { tools, callbacks } = guarded(run, [lookupOrder, issueRefund]);
 * await createAgent({ model, tools }).invoke({ messages }, { callbacks });
 */
export function guarded<const Tools extends readonly object[]>(
  run: GuardedRun,
  tools: Tools,
  { unguarded = [] }: GuardedOptions = {},
): { tools: [...Tools]; callbacks: GuardCallbacks[] } {
  const gate = gateOf(run);
  if (!handlers.has(gate)) handlers.set(gate, handlerFor(gate));
  const guardedTools = (tools as readonly Tool[]).map((tool) => {
    const name = tool.name ?? tool.type ?? "unnamed";
    return unguarded.includes(name) ? tool : guardedTool(gate, name, tool);
  });
  return { tools: guardedTools as unknown as [...Tools], callbacks: [handlers.get(gate)!] };
}

const handlers = new WeakMap<Gate, GuardCallbacks>();
/** The config of each run's latest call, whose context an undo then gets. */
const latestConfigs = new WeakMap<Gate, Config>();

/** `_call` lies inside LangChain's checks of the input, and its result becomes a real ToolMessage. */
function guardedTool(gate: Gate, name: string, tool: Tool): Tool {
  // An `invoke` of the tool's own might never reach `_call`.
  if (typeof tool._call !== "function" || Object.hasOwn(tool, "invoke") || Object.hasOwn(tool, "call"))
    throw unguardable(
      name,
      "it is not a plain LangChain tool. A provider runs it, or it needs wrapping in tool()",
    );
  const execute = tool._call.bind(tool);
  const hasArtifact = tool.responseFormat === "content_and_artifact";
  const asOutput = (content: unknown): unknown => (hasArtifact ? [content, undefined] : content);
  const report = (output: unknown): Pick<ResultRequest, "ok" | "result"> =>
    reportOf(hasArtifact && Array.isArray(output) ? output[0] : output);

  gate.run.addTools({
    [name]: async (args) => {
      const config = { ...latestConfigs.get(gate), toolCall: undefined, signal: undefined, runName: name };
      const { ok, result } = reportOf(await tool.invoke(args, config));
      if (!ok) throw new Error(String(result));
      return result;
    },
  });

  async function _call(input: unknown, manager?: RunManager, config: Config = {}): Promise<unknown> {
    // A tool that calls another hands its own config on.
    const toolCall = config.toolCall?.name === name ? config.toolCall : undefined;
    latestConfigs.set(gate, config);
    const passage = await gate.call({
      tool: name,
      args: toolCall?.args ?? input,
      id: toolCall?.id,
      turn: turnOf(config),
      signal: config.signal,
      detached: true,
      report,
      execute: async () => finalOutput(await execute(input, manager, config), manager),
    });
    if ("result" in passage) return passage.result;
    if ("recorded" in passage) return asOutput(passage.recorded);
    // Without our callbacks, nothing else would end the graph.
    if (gate.isHalted && !watching.has(gate)) config.control?.requestDrain?.(passage.notice);
    return asOutput(passage.notice);
  }
  return Object.assign(Object.create(Object.getPrototypeOf(tool) as object) as Tool, tool, { _call });
}

/** The messages outlast a replay from an older checkpoint. A node of your own may not pass them. */
function turnOf({ state, metadata }: Config): unknown {
  const messages = state?.messages;
  if (!Array.isArray(messages)) return metadata?.langgraph_checkpoint_ns;
  return [messages.length, messages.at(-1)?.id, messages.at(-2)?.content];
}

async function finalOutput(returned: unknown, manager: RunManager | undefined): Promise<unknown> {
  if (Object.prototype.toString.call(returned) !== "[object AsyncGenerator]") return returned;
  for (;;) {
    const { done, value } = await (returned as AsyncGenerator<unknown, unknown>).next();
    if (done) return value;
    await manager?.handleToolEvent?.(value);
  }
}

/** What the model is shown: a tool may also answer with a ToolMessage, alone or in a Command. */
function reportOf(output: unknown): Pick<ResultRequest, "ok" | "result"> {
  const update = isRecord(output) && output.lg_name === "Command" ? output.update : undefined;
  const message: unknown = isRecord(update) ? [update.messages].flat().at(-1) : output;
  if (!isRecord(message) || !("tool_call_id" in message)) return { ok: true, result: output };
  // An error does not say that nothing happened.
  return { ok: message.status === "error" ? null : true, result: blockContent(message.content) };
}

/** The gates whose callbacks have been heard from. */
const watching = new WeakSet<Gate>();

function handlerFor(gate: Gate): GuardCallbacks {
  const open = new Set<string>();
  const counted = new Set<string>();
  let top: string | undefined;
  const handler = {
    name: "spanwarden",
    // LangChain otherwise runs handlers in the background, and swallows what they throw.
    awaitHandlers: true,
    raiseError: true,
    // Only a graph's input is the user's own. Its nodes write prompts in the user's role too.
    async handleChainStart(_chain: unknown, inputs: unknown, runId: string, parentId?: string) {
      watching.add(gate);
      const isTop = parentId === undefined || !open.has(parentId);
      open.add(runId);
      if (!isTop || gate.isNested) return;
      top = runId;
      await gate.hear(promptIn(inputs));
    },
    handleChainEnd(_outputs: unknown, runId: string) {
      open.delete(runId);
      if (runId === top) gate.endTurn();
    },
    handleChainError: (_error: unknown, runId: string) => void open.delete(runId),
    handleChatModelStart(_model: unknown, _messages: unknown, runId: string) {
      gate.throwIfHalted();
      counted.add(runId);
    },
    async handleLLMEnd({ generations }: ModelResult, runId: string) {
      // A sub-agent that is given these callbacks also inherits them.
      if (!counted.delete(runId)) return;
      const usage = generations[0]?.[0]?.message?.usage_metadata;
      await gate.modelCall(usage?.input_tokens, usage?.output_tokens);
    },
  };
  return handler;
}

/** LangChain takes a message as text, a [role, content] pair, a plain object or a class. */
function promptIn(inputs: unknown): Turn[] {
  const messages = isRecord(inputs)
    ? (inputs.messages ?? (Array.isArray(inputs.input) ? inputs.input : []))
    : inputs;
  return [messages].flat().flatMap((message: unknown) => {
    if (typeof message === "string") return turnsOf("user", message);
    if (Array.isArray(message)) return turnsOf(message[0], message[1]);
    return isRecord(message) ? turnsOf(message.role ?? message.type, message.content) : [];
  });
}
