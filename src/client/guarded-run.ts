import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { CallAnswer, FinishAnswer, PlanAnswer, UndoEntry } from "../guard/answers.ts";
import type { Connection } from "../guard/connection.ts";
import { GuardError } from "../guard/guard-error.ts";
import type { CallRequest, EventRequest, ResultRequest } from "../guard/requests.ts";
import type { RunView } from "../guard/views.ts";
import type { Plan } from "../rules/plan.ts";
import { messageOf } from "../run/values.ts";
import type { Outbox } from "./outbox.ts";
import { Refusal, ToolFailure } from "./refusal.ts";
import { snapshot, snapshotOfReport } from "./snapshot.ts";
import { markDecision } from "./tracing.ts";

const LONG_POLL_MS = 25_000;
const UNDO_POLL_MS = 100;

/** Tools by name. The library calls these only to undo. */
export type Tools = Record<string, (args: never) => unknown>;

export interface CallOptions<Result = unknown> {
  /** Give the same id after a restart, and a call that has run gives its recorded result instead. */
  callId?: string | undefined;
  /** Your own state after this call. A rollback to here hands it back, as `refusal.state`. */
  state?: ((result: Result) => unknown) | undefined;
  /** For a result that is not what the rules should see, or that tells of a failure. */
  report?: ((result: Result) => Pick<ResultRequest, "ok" | "result">) | undefined;
  /** Aborting while the call is paused withdraws it. */
  signal?: AbortSignal | undefined;
  onPause?: ((answer: CallAnswer) => void) | undefined;
  /** Told of every answer but a repeated `pause`. */
  onDecision?: ((answer: CallAnswer) => void) | undefined;
}

export interface RunParts {
  connection: Connection;
  outbox: Outbox;
  tools: Tools;
  /** Defaults for every call. */
  listeners: Pick<CallOptions, "onPause" | "onDecision">;
}

/** One run of an agent. This is the only pause, undo and retry loop: adapters and the proxy use it too. */
export class GuardedRun {
  readonly id: string;
  readonly #parts: RunParts;
  #undoing: Promise<unknown> = Promise.resolve();

  constructor(id: string, parts: RunParts) {
    this.id = id;
    this.#parts = parts;
  }

  /** Runs the tool if the guard allows it, waiting out any pause. Otherwise throws a `Refusal`. */
  async call<Args, Result>(
    tool: string,
    args: Args,
    execute: (args: Args) => Result | PromiseLike<Result>,
    options: CallOptions<Result> = {},
  ): Promise<Result> {
    if (typeof execute !== "function")
      throw new TypeError(`run.call("${tool}", …) needs the tool's function as its third argument.`);
    const attempt = randomUUID();
    const request = snapshot({ callId: options.callId ?? randomUUID(), tool, args, attempt });
    let answer: CallAnswer;
    try {
      answer = await this.#awaitDecision(request, { ...this.#parts.listeners, ...options });
      options.signal?.throwIfAborted();
      if (answer.decision === "allow" && JSON.stringify(args) !== JSON.stringify(request.args)) {
        throw new GuardError(
          "conflict",
          `The arguments of ${tool} were changed while the guard was deciding.`,
        );
      }
    } catch (error) {
      markDecision(tool, "unavailable");
      // An `allow` may have been given and lost, or an approval left open, for a call that will not run.
      await this.#parts.outbox.later(
        () => this.#parts.connection.cancel(this.id, request.callId, { attempt }),
        error,
      );
      throw error;
    }
    markDecision(tool, answer.decision);
    if (answer.decision === "allow") return this.#execute(request.callId, () => execute(args), options);
    if (answer.decision === "duplicate" && answer.ok) return answer.result as Result;
    throw new Refusal(answer, await this.#runUndos(answer.undo));
  }

  /** Runs an undo from `refusal.undo`, unless it has been run, and reports its outcome. */
  async undo(entry: UndoEntry, execute: (args: never) => unknown): Promise<void> {
    const { decision } = await this.#parts.connection.decide(this.id, { ...entry, attempt: randomUUID() });
    if (decision === "allow")
      await this.#execute(entry.callId, () => execute(structuredClone(entry.args) as never), {}, false);
  }

  /** Lets rules use `user_messages` and `seen`. */
  userMessage(text: string): Promise<void> {
    return this.#record({ type: "user_message", text });
  }

  /** Lets rules limit tokens, cost and model calls. */
  modelCall(usage: Omit<Extract<EventRequest, { type: "model_call" }>, "type">): Promise<void> {
    const { inputTokens, outputTokens, model, cost } = usage;
    return this.#record({ type: "model_call", inputTokens, outputTokens, model, cost });
  }

  /** Proposes a new plan, or with no argument waits for the model's. One that widens needs approval. */
  async replan(plan?: Plan): Promise<PlanAnswer> {
    return structuredClone(await this.#parts.connection.replan(this.id, snapshot({ plan })));
  }

  async view(): Promise<RunView> {
    return structuredClone(await this.#parts.connection.getRun(this.id));
  }

  async finish(): Promise<FinishAnswer> {
    await this.#parts.outbox.flush();
    return this.#parts.connection.finish(this.id);
  }

  async #record(event: EventRequest): Promise<void> {
    await this.#parts.connection.recordEvent(this.id, snapshot(event));
  }

  async #awaitDecision(
    request: CallRequest,
    { signal, onPause, onDecision }: Omit<CallOptions, "state" | "report">,
  ): Promise<CallAnswer> {
    const { connection, outbox } = this.#parts;
    let paused: CallAnswer | undefined;
    for (;;) {
      signal?.throwIfAborted();
      let answer: CallAnswer;
      try {
        await outbox.flush();
        answer = await connection.decide(this.id, request, { waitMs: paused ? LONG_POLL_MS : 0, signal });
      } catch (error) {
        // A pause outlives a restart of the guard, so its caller does too.
        if (!paused || outbox.closed || (error as GuardError).code !== "unavailable") throw error;
        await sleep(1000, undefined, { signal });
        continue;
      }
      if (outbox.closed && answer.decision === "pause")
        throw new GuardError("unavailable", "The warden was closed while the call was paused.");
      const isNews = answer.decision !== "pause" || !paused || paused.approvalId !== answer.approvalId;
      if (isNews) onDecision?.(answer);
      if (answer.decision !== "pause") return answer;
      if (isNews && !answer.undo?.length) onPause?.(answer);
      if (answer.undo?.length) {
        if ((await this.#runUndos(answer.undo)).length > 0) return answer;
        if (paused) await sleep(UNDO_POLL_MS, undefined, { signal });
      }
      paused = answer;
    }
  }

  async #execute<Result>(
    callId: string,
    execute: () => Result | PromiseLike<Result>,
    options: CallOptions<Result>,
    undoesToo = true,
  ): Promise<Result> {
    const report = async (outcome: ResultRequest): Promise<void> => {
      const copy = snapshotOfReport(outcome);
      const answer = await this.#parts.outbox.send(() =>
        this.#parts.connection.recordResult(this.id, callId, copy),
      );
      if (undoesToo && answer?.undo.length) await this.#runUndos(answer.undo);
    };
    let result: Result;
    try {
      result = await execute();
    } catch (error) {
      await report({ ok: error instanceof ToolFailure ? false : null, result: messageOf(error) });
      throw error;
    }
    let outcome: ResultRequest = { ok: true, result };
    try {
      outcome = { ...outcome, ...options.report?.(result), state: options.state?.(result) };
    } finally {
      await report(outcome);
    }
    return result;
  }

  /** One at a time, newest first. Gives those that are left to the caller, from the first with no tool on. */
  #runUndos(entries: UndoEntry[] = []): Promise<UndoEntry[]> {
    const { tools } = this.#parts;
    const work = async (): Promise<UndoEntry[]> => {
      for (const [index, entry] of entries.entries()) {
        if (!Object.hasOwn(tools, entry.tool)) return entries.slice(index);
        // A failure has been reported, and pauses the run for an operator.
        await this.undo(entry, tools[entry.tool]!).catch(() => {});
      }
      return [];
    };
    const done = this.#undoing.then(work);
    this.#undoing = done;
    return done;
  }
}
