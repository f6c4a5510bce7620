// What the framework adapters share: one gate for each run, through which its tools and models pass.
import { AsyncLocalStorage } from "node:async_hooks";
import { createHash, randomUUID } from "node:crypto";
import type { CallOptions, GuardedRun } from "../../client/guarded-run.ts";
import { Refusal } from "../../client/refusal.ts";
import { markRefusal } from "../../client/tracing.ts";
import type { CallAnswer } from "../../guard/answers.ts";
import { InputError } from "../../input/input-error.ts";
import { notRunNotice } from "../../run/not-run.ts";
import { canonicalJson, messageOf } from "../../run/values.ts";
import { type Turn, UserMessages } from "./user-messages.ts";

export interface GuardedOptions {
  /** Names of tools to pass through as they are. Any other tool that cannot be guarded is an error. */
  unguarded?: readonly string[] | undefined;
}

export function unguardable(tool: string, why: string): InputError {
  return new InputError(
    `The tool "${tool}" cannot be guarded: ${why}. Remove it, or accept that with { unguarded: ["${tool}"] }.`,
  );
}

interface ToolCall<Result> extends Pick<CallOptions<Result>, "signal" | "report"> {
  tool: string;
  args: unknown;
  /** The model's id for the call. */
  id: string | undefined;
  /** Tells this turn from others in which the model gave the same id. A retry or resume has the same. */
  turn: unknown;
  /** The framework's span of this call is not the active one. */
  detached: boolean;
  execute: () => Result | PromiseLike<Result>;
}

/** The tool's result, the one recorded when it ran before, or what to tell the model instead. */
type Passage<Result> = { result: Result } | { recorded: unknown } | { notice: string; cause: unknown };

const gates = new WeakMap<GuardedRun, Gate>();
const toolOfRun = new AsyncLocalStorage<GuardedRun>();

export function gateOf(run: GuardedRun): Gate {
  if (typeof run?.note !== "function")
    throw new TypeError("guarded() takes a run first: what `await warden.startRun()` gives.");
  if (!gates.has(run)) gates.set(run, new Gate(run));
  return gates.get(run)!;
}

export class Gate {
  readonly run: GuardedRun;
  readonly #messages: UserMessages;
  #halt: unknown;

  constructor(run: GuardedRun) {
    this.run = run;
    this.#messages = new UserMessages(run.resumed);
  }

  /** Whether this is a sub-agent's work, inside one of the run's tools. */
  get isNested(): boolean {
    return toolOfRun.getStore() === this.run;
  }

  get isHalted(): boolean {
    return this.#halt !== undefined;
  }

  /** Before a model call: ends the agent's loop if no further call could be allowed. Only a stop lasts. */
  throwIfHalted(): void {
    const halt = this.#halt;
    if (!(halt instanceof Refusal && halt.decision === "stop")) this.#halt = undefined;
    if (halt !== undefined) throw halt as Error;
  }

  async hear(prompt: readonly Turn[]): Promise<void> {
    // A model wrote a sub-agent's prompt, so rules must not take it for the user's word.
    if (this.isNested) return;
    await Promise.all(
      this.#messages.newIn(prompt).map((text) => this.run.note({ type: "user_message", text })),
    );
  }

  endTurn(): void {
    if (!this.isNested) this.#messages.endTurn();
  }

  async modelCall(input: unknown, output: unknown, model?: string): Promise<void> {
    const count = (tokens: unknown): number | undefined =>
      Number.isInteger(tokens) ? (tokens as number) : undefined;
    const [inputTokens, outputTokens] = [count(input), count(output)];
    await this.run.note({ type: "model_call", inputTokens, outputTokens, model: model?.slice(0, 200) });
  }

  /** Rejects only with the tool's own error, or with the reason of an abort. */
  async call<Result>(call: ToolCall<Result>): Promise<Passage<Result>> {
    const { tool, args, signal, report, detached } = call;
    let began = false;
    const execute = (): Result | PromiseLike<Result> => {
      began = true;
      return toolOfRun.run(this.run, call.execute);
    };
    try {
      for (let callId = firstIdOf(call); ;) {
        const options = { callId, signal, report, marksActiveSpan: false };
        const outcome = await this.run.call(tool, args, execute, options).then(
          (result) => ({ result }),
          (error: unknown) => {
            if (began || !(error instanceof Refusal) || error.decision !== "duplicate") throw error;
            return error;
          },
        );
        if (began) return outcome as { result: Result };
        const next = await this.#idForAnotherTry(callId);
        if (next) callId = next;
        else if (outcome instanceof Refusal) throw outcome;
        else {
          markRefusal(tool, "replayed", detached);
          return { recorded: outcome.result };
        }
      }
    } catch (error) {
      if (began) throw error;
      const decision = error instanceof Refusal ? error.decision : "unavailable";
      markRefusal(tool, signal?.aborted ? "withdrawn" : decision, detached);
      signal?.throwIfAborted();
      if (!MODEL_CAN_RECOVER.has(decision)) this.#halt = error;
      return { notice: `${notRunNotice(tool)}\n${messageOf(error)}`, cause: error };
    }
  }

  /** A call that ran before may run again only if that left no effect. The guard then decides afresh. */
  async #idForAnotherTry(callId: string): Promise<string | undefined> {
    const first = (await this.run.view()).decisions.findLast((decision) => decision.callId === callId);
    if (first?.effect === "read") return randomUUID();
    return first?.outcome === "failed" || first?.outcome === "undone" ? digest(callId) : undefined;
  }
}

const MODEL_CAN_RECOVER = new Set<CallAnswer["decision"] | "unavailable">(["rollback", "duplicate"]);

function firstIdOf({
  id,
  tool,
  args,
  turn,
}: Pick<ToolCall<unknown>, "id" | "tool" | "args" | "turn">): string {
  return id ? digest(canonicalJson([id, tool, args, turn])) : randomUUID();
}

function digest(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 32);
}
