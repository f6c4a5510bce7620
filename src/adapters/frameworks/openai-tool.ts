import { ToolFailure } from "../../client/refusal.ts";
import { isRecord, parseResult, resultText } from "../../run/values.ts";
import { blockContent } from "../../traces/content/tool-values.ts";
import { type Gate, unguardable } from "./gate.ts";

interface Context {
  usage?: { requests: number; totalTokens: number };
}

interface Details {
  toolCall?: { id?: string; callId: string };
  signal?: AbortSignal;
}

export interface Tool {
  type: string;
  name: string;
  invoke?: (context: Context | undefined, input: string, details?: Details) => Promise<unknown>;
}

/** The context of each run's latest call, which an undo then gets. */
const latestCalls = new WeakMap<Gate, Context | undefined>();

/** What the agent was last started with, which tells one run() from the next. A restored state has none. */
export const inputs = new WeakMap<object, string>();

export function guardedTool(gate: Gate, tool: Tool): Tool {
  const { name, type } = tool;
  if (type !== "function" || !tool.invoke) throw unguardable(name, `it is a ${type}, not a function tool`);
  const invoke = tool.invoke.bind(tool);

  gate.run.addTools({
    [name]: async (args) => {
      const { output, ok } = await observed(invoke, latestCalls.get(gate), JSON.stringify(args), {});
      if (!ok) throw new (ok === false ? ToolFailure : Error)(resultText(output));
      return output;
    },
  });
  return {
    ...tool,
    async invoke(context, input, details = {}) {
      const { toolCall, signal } = details;
      latestCalls.set(gate, context);
      const passage = await gate.call({
        tool: name,
        args: input === "" ? {} : parseResult(input),
        id: toolCall?.callId,
        turn: [
          context && inputs.get(context),
          toolCall?.id,
          context?.usage?.requests,
          context?.usage?.totalTokens,
        ],
        signal,
        detached: true,
        report: ({ output, ok }) => ({ ok, result: resultIn(output) }),
        execute: () => observed(invoke, context, input, details),
      });
      if ("result" in passage) return passage.result.output;
      return "recorded" in passage ? passage.recorded : passage.notice;
    },
  };
}

/** An MCP tool's text comes in content blocks. */
function resultIn(output: unknown): unknown {
  if (isRecord(output) && output.type === "text" && typeof output.text === "string") return output.text;
  return Array.isArray(output) && output.every((block) => isRecord(block) && block.type === "text")
    ? blockContent(output)
    : output;
}

const DEFAULT_ERROR = "An error occurred while running the tool.";
/** Descriptions of the SDK's private symbols on `details`. */
const READ_ON_ENTRY = "functionToolTimeoutAlreadyEnforced";
const READ_BEFORE_EXECUTE = "openai.agents.functionToolParsedInputCallback";
const READ_FOR_CUSTOM_ERROR = "functionToolTraceIncludeSensitiveData";

/**
 * `tool()` turns an error into an ordinary result, which rules must not take for a success. The only
 * signs of one are the default text, and what the SDK reads from `details` on its way.
 */
async function observed(
  invoke: NonNullable<Tool["invoke"]>,
  context: Context | undefined,
  input: string,
  details: Details,
): Promise<{ output: unknown; ok: boolean | null }> {
  const read = new Map<string | undefined, unknown>();
  const watched = new Proxy(details, {
    get(target, key): unknown {
      if (typeof key === "symbol") read.set(key.description, Reflect.get(target, key));
      return Reflect.get(target, key);
    },
  });
  const output = await invoke(context, input, watched);
  const wouldTell =
    read.get(READ_ON_ENTRY) === true &&
    Object.getOwnPropertySymbols(details).some((key) => key.description === READ_BEFORE_EXECUTE);
  // Arguments that did not fit the schema are sure to have had no effect.
  if (wouldTell && !read.has(READ_BEFORE_EXECUTE)) return { output, ok: false };
  const threw =
    read.has(READ_FOR_CUSTOM_ERROR) || (typeof output === "string" && output.startsWith(DEFAULT_ERROR));
  return { output, ok: threw ? null : true };
}
