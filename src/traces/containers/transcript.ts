import { addTo } from "../../run/lists.ts";
import { isNotRunNotice } from "../../run/not-run.ts";
import type { ModelCall, Run, Step, ToolCall } from "../../run/run.ts";
import { isRecord, nestsDeeperThan, parseResult } from "../../run/values.ts";
import { amountOf } from "../content/recorded.ts";
import { MAX_NESTING } from "../limits.ts";
import { type Fields, Malformed, objectAt, objectsAt, shown, textOf } from "./fields.ts";

const OTHER_FORMAT =
  'which is not OpenAI\'s chat format. Give calls as tool_calls, and results as messages with the role "tool"';

/** A chat in OpenAI's format. `place` is its id when it has none. */
export function runOfTranscript({ id, messages, ...metadata }: Fields, place: string): Run {
  const run: Run = {
    id: typeof id === "number" ? String(id) : (textOf(id) ?? place),
    steps: [],
    toolCalls: [],
    gaps: [],
    metadata,
  };
  const open = new OpenCalls(run);
  const list = objectsAt(messages, "messages");
  if (list.length === 0) throw new Malformed("messages is empty");
  for (let index = 0; index < list.length; index++) {
    try {
      addMessage(list[index]!, run, open);
    } catch (error) {
      throw error instanceof Malformed ? new Malformed(`messages[${index}]: ${error.message}`) : error;
    }
  }
  return withoutRefused(run);
}

/** A call that the guard answered in the tool's place did not run. */
function withoutRefused(run: Run): Run {
  const ran = ({ result, tool }: ToolCall): boolean => !isNotRunNotice(result, tool);
  if (run.toolCalls.every(ran)) return run;
  const toolCalls: ToolCall[] = [];
  const indexes = run.toolCalls.map((call) => (ran(call) ? toolCalls.push(call) - 1 : undefined));
  const steps = run.steps.flatMap((step): Step | [] => {
    if (step.type !== "call_began" && step.type !== "call_ended") return step;
    const call = indexes[step.call];
    return call === undefined ? [] : { ...step, call };
  });
  return { ...run, steps, toolCalls };
}

function addMessage(message: Fields, run: Run, open: OpenCalls): void {
  const { role, content } = message;
  if (role === "user") {
    run.steps.push({ type: "user_message", text: textIn(content) });
  } else if (role === "assistant") {
    // Ignoring another format's calls would pass every rule against them.
    if (message.toolCalls ?? message.toolInvocations ?? message.parts)
      throw new Malformed(`it has toolCalls or parts, ${OTHER_FORMAT}`);
    run.steps.push({ type: "model_call", call: modelCallOf(message) });
    const text = textIn(content) || textOf(message.refusal);
    if (text) run.steps.push({ type: "reply", text });
    const calls = objectsAt(message.tool_calls, "tool_calls");
    open.begin(message.function_call ? [{ function: message.function_call }, ...calls] : calls);
  } else if (role === "tool" || role === "function") {
    open.end(message);
  } else if (role !== "system" && role !== "developer") {
    throw new Malformed(`role should be system, developer, user, assistant or tool, but is ${shown(role)}`);
  }
}

function textIn(content: unknown): string {
  if (typeof content === "string") return content;
  return objectsAt(content, "content, unless it is text,")
    .flatMap((part) => {
      if (/tool|function/.test(textOf(part.type) ?? "") || part.toolUse || part.toolResult) {
        throw new Malformed(`content has a tool call or a result as one of its parts, ${OTHER_FORMAT}`);
      }
      return textOf(part.text ?? part.refusal) ?? [];
    })
    .join("\n");
}

function modelCallOf({ usage, model }: Fields): ModelCall {
  if (!isRecord(usage)) return {};
  return {
    model: textOf(model),
    inputTokens: amountOf(usage.prompt_tokens ?? usage.input_tokens),
    outputTokens: amountOf(usage.completion_tokens ?? usage.output_tokens),
    cost: amountOf(usage.cost),
  };
}

function argumentsIn(written: unknown): unknown {
  const args = written === "" ? {} : parseResult(written);
  // Models do write broken JSON. What the tool got is then unknown.
  if (typeof args === "string") return undefined;
  const short = typeof written === "string" && written.length < 2 * MAX_NESTING;
  return short || !nestsDeeperThan(args, MAX_NESTING) ? args : undefined;
}

/** Pairs each tool message with its call. */
class OpenCalls {
  readonly #run: Run;
  /** The next call to answer is last: the latest message's, since ids may be reused, in listed order. */
  readonly #byId = new Map<unknown, number[]>();
  /** Where to look for the call of a tool message that has no id. */
  #firstOpen = 0;

  constructor(run: Run) {
    this.#run = run;
  }

  begin(calls: Fields[]): void {
    if (calls.length === 0) return;
    const { steps, toolCalls } = this.#run;
    this.#firstOpen = toolCalls.length;
    for (const call of calls) {
      const {
        name,
        arguments: written,
        args,
        input,
      } = objectAt(call.function ?? call.custom ?? call, "function");
      const tool = textOf(name);
      if (!tool) throw new Malformed("a tool call has no function.name");
      steps.push({ type: "call_began", call: toolCalls.length });
      toolCalls.push({
        tool,
        args: input ?? argumentsIn(written ?? args),
        result: undefined,
        ok: false,
        done: false,
      });
    }
    for (let index = calls.length - 1; index >= 0; index--) {
      addTo(
        this.#byId,
        calls[index]!.id ?? toolCalls[this.#firstOpen + index]!.tool,
        this.#firstOpen + index,
      );
    }
  }

  end({ tool_call_id: id, name, content, status, is_error: isError }: Fields): void {
    const { steps, toolCalls, gaps } = this.#run;
    while (toolCalls[this.#firstOpen]?.done) this.#firstOpen++;
    const index = this.#byId.get(id ?? name)?.pop() ?? (id ? -1 : this.#firstOpen);
    const call = toolCalls[index];
    if (!call || call.done) {
      if (gaps.length > 0) return;
      gaps.push({
        missing: "tools",
        cause: `a tool message answers a call (${shown(id ?? name)}) that no assistant message made`,
        cure: "record the whole conversation, with each assistant message's tool_calls",
      });
      return;
    }
    const isParts =
      Array.isArray(content) &&
      content.length > 0 &&
      content.every((part) => isRecord(part) && part.type === "text");
    call.result = isParts ? textIn(content) : nestsDeeperThan(content, MAX_NESTING) ? undefined : content;
    // OpenAI's format has no mark of failure, but exports from LangChain and from Anthropic's keep theirs.
    call.ok = status !== "error" && isError !== true;
    call.done = true;
    steps.push({ type: "call_ended", call: index });
  }
}
