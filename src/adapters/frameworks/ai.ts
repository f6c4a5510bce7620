// The Vercel AI SDK, versions 6 and 7.
import { randomUUID } from "node:crypto";
import { EventEmitter, on } from "node:events";
import type { GuardedRun } from "../../client/guarded-run.ts";
import { InputError } from "../../input/input-error.ts";
import { isRecord } from "../../run/values.ts";
import { type Gate, gateOf, type GuardedOptions, unguardable } from "./gate.ts";
import { turnsOf } from "./user-messages.ts";

interface Message {
  role: string;
  content: unknown;
}

interface ExecuteOptions {
  toolCallId?: string;
  messages?: Message[];
  abortSignal?: AbortSignal | undefined;
}

interface Tool {
  isProviderExecuted?: boolean;
  execute?: (input: unknown, options: ExecuteOptions) => unknown;
}

type Usage = Partial<Record<"inputTokens" | "outputTokens", number | { total?: number }>>;

interface Model {
  modelId: string;
  doGenerate(options: { prompt: Message[] }): PromiseLike<{ usage?: Usage }>;
  doStream(options: {
    prompt: Message[];
  }): PromiseLike<{ stream: ReadableStream<{ type: string; usage?: Usage }> }>;
}

/**
 * Guards the tools, and has the model pass on user messages and token use.
 *
 * @example generateText({ ...guarded(run, { model, tools }), prompt })
 */
export function guarded<Settings extends { model: object; tools: Record<string, object> }>(
  run: GuardedRun,
  settings: Settings,
  { unguarded = [] }: GuardedOptions = {},
): Settings {
  const gate = gateOf(run);
  if (typeof (settings.model as Partial<Model> | undefined)?.doGenerate !== "function")
    throw new InputError(
      'guarded() needs { model, tools }, with a model object. Write a model\'s name as gateway("name").',
    );
  const tools = Object.entries(settings.tools).map(([name, tool]) => [
    name,
    unguarded.includes(name) ? tool : guardedTool(gate, name, tool),
  ]);
  return { ...settings, model: watched(gate, settings.model as Model), tools: Object.fromEntries(tools) };
}

/** The options of each run's latest call, whose context an undo then gets. */
const latestOptions = new WeakMap<Gate, ExecuteOptions>();

function guardedTool(gate: Gate, name: string, tool: Tool): Tool {
  if (!tool.execute || tool.isProviderExecuted)
    throw unguardable(name, "it has no execute function here, so the provider or a client runs it");
  const execute = tool.execute.bind(tool);
  gate.run.addTools({
    [name]: (input) => {
      const options = { messages: [], ...latestOptions.get(gate), toolCallId: randomUUID() };
      return finalOutput(execute(input, { ...options, abortSignal: undefined }));
    },
  });

  async function call(input: unknown, options: ExecuteOptions = {}, onOutput?: (output: unknown) => void) {
    const { toolCallId, messages = [], abortSignal } = options;
    latestOptions.set(gate, options);
    const passage = await gate.call({
      tool: name,
      args: input,
      id: toolCallId,
      turn: [messages.length, JSON.stringify(messages.at(-1))],
      signal: abortSignal,
      detached: false,
      execute: () => finalOutput(execute(input, options), onOutput),
    });
    if ("result" in passage) return passage.result;
    // The SDK gives the model a thrown error's text, and the tool's output type stays true.
    if ("notice" in passage) throw new Error(passage.notice, { cause: passage.cause });
    onOutput?.(passage.recorded);
    return passage.recorded;
  }

  // The SDK must know at once whether outputs will stream, which is before the tool may be called.
  if (Object.prototype.toString.call(tool.execute) !== "[object AsyncGeneratorFunction]")
    return { ...tool, execute: (input, options) => call(input, options) };
  return {
    ...tool,
    async *execute(input, options) {
      const outputs = new EventEmitter();
      const queue = on(outputs, "output", { close: ["end"] });
      const ended = call(input, options, (output) => outputs.emit("output", output));
      const end = (): boolean => outputs.emit("end");
      ended.then(end, end);
      for await (const [output] of queue) yield output;
      await ended;
    },
  };
}

async function finalOutput(returned: unknown, onOutput?: (output: unknown) => void): Promise<unknown> {
  if (!isRecord(returned) || !(Symbol.asyncIterator in returned)) return returned;
  let last: unknown;
  for await (last of returned as AsyncIterable<unknown>) onOutput?.(last);
  return last;
}

/** `onStepFinish` would tell of a model call only after its tools had run. */
function watched(gate: Gate, model: Model): Model {
  async function before(prompt: Message[]): Promise<void> {
    gate.throwIfHalted();
    await gate.hear(prompt.flatMap(({ role, content }) => turnsOf(role, content)));
  }
  function after({ inputTokens, outputTokens }: Usage = {}): Promise<void> {
    const total = (count: Usage["inputTokens"]): unknown => (isRecord(count) ? count.total : count);
    return gate.modelCall(total(inputTokens), total(outputTokens), model.modelId);
  }
  const calls: Omit<Model, "modelId"> = {
    async doGenerate(options) {
      await before(options.prompt);
      const result = await model.doGenerate(options);
      await after(result.usage);
      return result;
    },
    async doStream(options) {
      await before(options.prompt);
      const result = await model.doStream(options);
      const stream = result.stream.pipeThrough(
        new TransformStream({
          async transform(part, controller) {
            if (part.type === "finish") await after(part.usage);
            controller.enqueue(part);
          },
        }),
      );
      return { ...result, stream };
    },
  };
  return new Proxy(model, {
    get: (_, key): unknown => Reflect.get(Object.hasOwn(calls, key) ? calls : model, key),
  });
}
