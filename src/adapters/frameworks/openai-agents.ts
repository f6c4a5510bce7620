// The OpenAI Agents SDK. Its tools, MCP servers and handoffs all hang on the agent, so that is what is wrapped.
import type { GuardedRun } from "../../client/guarded-run.ts";
import { type Gate, gateOf, type GuardedOptions } from "./gate.ts";
import { guardedTool, inputs, type Tool } from "./openai-tool.ts";
import { turnsOf } from "./user-messages.ts";

interface Tokens {
  requests: number;
  inputTokens: number;
  outputTokens: number;
}

interface RunContext {
  usage: Tokens & { add: (more: Tokens) => void };
}

interface Handoff {
  agent: Agent;
  onInvokeHandoff: (...args: unknown[]) => Agent | Promise<Agent>;
  clone(overrides: Partial<Handoff>): Handoff;
}

interface Agent {
  tools: Tool[];
  handoffs: (Agent | Handoff)[];
  clone: (config: object) => Agent;
  getAllTools: (context: RunContext, ...rest: unknown[]) => Promise<Tool[]>;
  on(event: string, listener: (...args: never[]) => void): unknown;
  emit(event: string, ...args: unknown[]): unknown;
}

const EVENTS = ["agent_start", "agent_end", "agent_handoff", "agent_tool_start", "agent_tool_end"];

/**
 * A copy of the agent whose tools are guarded, with those of its MCP servers and of the agents that it
 * hands off to. It passes on user messages and token use.
 *
 * @example await run(guarded(guardedRun, agent), input)
 */
export function guarded<Given extends { tools: object[]; handoffs: object[] }>(
  run: GuardedRun,
  agent: Given,
  { unguarded = [] }: GuardedOptions = {},
): Given {
  const gate = gateOf(run);
  if (typeof (agent as Partial<Agent>)?.getAllTools !== "function")
    throw new TypeError("guarded() takes an Agent second, not its tools.");
  const copies = new Map<Agent, Agent>();
  const ours = new WeakSet<Tool>();

  function guardTool(tool: Tool): Tool {
    if (ours.has(tool) || unguarded.includes(tool.name)) return tool;
    const copy = guardedTool(gate, tool);
    ours.add(copy);
    return copy;
  }

  function guardHandoff(to: Agent | Handoff): Agent | Handoff {
    if (!("onInvokeHandoff" in to)) return guardAgent(to);
    return to.clone({
      agent: guardAgent(to.agent),
      onInvokeHandoff: async (...args) => guardAgent(await to.onInvokeHandoff(...args)),
    });
  }

  function guardAgent(original: Agent, copy = copies.get(original)): Agent {
    if (copy) return copy;
    copy = original.clone({});
    // Before its handoffs, which may lead back to it.
    copies.set(original, copy).set(copy, copy);
    equip(copy);
    for (const event of EVENTS) copy.on(event, (...args) => original.emit(event, ...args));
    return copy;
  }

  function equip(copy: Agent): Agent {
    const [getAllTools, clone] = [copy.getAllTools.bind(copy), copy.clone.bind(copy)];
    copy.tools = copy.tools.map(guardTool);
    copy.handoffs = copy.handoffs.map(guardHandoff);
    copy.clone = (config) => {
      const further = clone(config);
      copies.set(further, further);
      return equip(further);
    };
    // The runner asks for this before each model call.
    copy.getAllTools = async (context, ...rest) => {
      gate.throwIfHalted();
      watchUsage(gate, context);
      return (await getAllTools(context, ...rest)).map(guardTool);
    };
    copy.on(
      "agent_start",
      (context: RunContext, _agent, input: { role?: string; content?: unknown }[] = []) => {
        inputs.set(context, JSON.stringify([input.length, input.at(-1)]));
        void gate.hear(input.flatMap(({ role, content }) => turnsOf(role, content)));
      },
    );
    copy.on("agent_end", () => gate.endTurn());
    return copy;
  }

  return guardAgent(agent as unknown as Agent) as unknown as Given;
}

const gatesByUsage = new WeakMap<object, Gate>();

/** The SDK has no event for a model's answer, but adds each one's usage to the run's. */
function watchUsage(gate: Gate, { usage }: RunContext): void {
  if (!gatesByUsage.has(usage)) {
    const add = usage.add.bind(usage);
    Object.defineProperty(usage, "add", {
      value(more: Tokens) {
        add(more);
        // The SDK writes zero where a provider gave no counts.
        const counts = more.inputTokens + more.outputTokens > 0 ? more : undefined;
        void gatesByUsage.get(usage)!.modelCall(counts?.inputTokens, counts?.outputTokens);
      },
    });
  }
  gatesByUsage.set(usage, gate);
}
