import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { CallAnswer, FinishAnswer, PlanAnswer, UndoEntry } from "../guard/answers.ts";
import type { Connection } from "../guard/connection.ts";
import { GuardError } from "../guard/guard-error.ts";
import type { CallRequest, EventRequest, ResultRequest } from "../guard/requests.ts";
import type { RunView } from "../guard/views.ts";
import type { Plan } from "../rules/plan.ts";
import { copyOf, messageOf } from "../run/values.ts";
import { isOutage, type Outbox } from "./outbox.ts";
import { Refusal, ToolFailure } from "./refusal.ts";
import { snapshot, snapshotOfReport } from "./snapshot.ts";
import { markDecision } from "./tracing.ts";

/** Short, since a call that pauses anew during a poll is only heard of when the poll ends. */
const POLL_MS = 1000;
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

/** What only adapters need of a call. */
interface AdapterOptions {
  /** False when the active span may not be this tool's, so that the caller marks the trace itself. */
  marksActiveSpan?: boolean;
}

export interface RunParts {
  /** The run began under another handle, which may have told it things already. */
  resumed: boolean;
  connection: Connection;
  outbox: Outbox;
  tools: Tools;
  /** Defaults for every call. */
  listeners: Pick<CallOptions, "onPause" | "onDecision">;
}

interface Asking extends Pick<CallOptions, "signal" | "onPause" | "onDecision"> {
  request: CallRequest;
  /** Whether giving up now might leave an approval open, or an `allow` given, for a call that will not run. */
  leavesSomething: boolean;
}

/** One run of an agent. This is the only pause, undo and retry loop: adapters and the proxy use it too. */
export class GuardedRun {
  readonly id: string;
  readonly resumed: boolean;
  readonly #parts: RunParts;
  /** The ids of undos that have been run from here. */
  readonly #undosRun = new Set<string>();
  #undoing: Promise<unknown> = Promise.resolve();
  #noting: Promise<unknown> | undefined;

  constructor(id: string, parts: RunParts) {
    this.id = id;
    this.resumed = parts.resumed;
    this.#parts = parts;
  }

  /** Runs the tool if the guard allows it, waiting out any pause. Otherwise throws a `Refusal`. */
  async call<Args, Result>(
    tool: string,
    args: Args,
    execute: (args: Args) => Result | PromiseLike<Result>,
    options: CallOptions<Result> & AdapterOptions = {},
  ): Promise<Result> {
    if (typeof execute !== "function")
      throw new TypeError(`run.call("${tool}", …) needs the tool's function as its third argument.`);
    const { connection, outbox, listeners } = this.#parts;
    const { signal, onPause = listeners.onPause, onDecision = listeners.onDecision } = options;
    const mark = options.marksActiveSpan === false ? undefined : markDecision;
    const attempt = randomUUID();
    const request = snapshot({ callId: options.callId ?? randomUUID(), tool, args, attempt });
    const asking: Asking = { request, signal, onPause, onDecision, leavesSomething: false };
    let answer: CallAnswer;
    try {
      answer = await this.#awaitDecision(asking);
      signal?.throwIfAborted();
      if (answer.decision === "allow" && JSON.stringify(args) !== JSON.stringify(request.args)) {
        throw new GuardError(
          "conflict",
          `The arguments of ${tool} were changed while the guard was deciding.`,
        );
      }
    } catch (error) {
      mark?.(tool, "unavailable");
      if (asking.leavesSomething)
        await outbox.later(() => connection.cancel(this.id, request.callId, { attempt }), error);
      throw error;
    }
    mark?.(tool, answer.decision);
    if (answer.decision === "allow") return this.#execute(request.callId, () => execute(args), options);
    if (answer.decision === "duplicate" && answer.ok && !answer.undone) return answer.result as Result;
    throw new Refusal(answer, await this.#runUndos(answer.undo));
  }

  /** Runs an undo from `refusal.undo`, unless it has been run, and reports its outcome. */
  async undo(entry: UndoEntry, execute: (args: never) => unknown): Promise<void> {
    if (this.#undosRun.has(entry.callId)) return;
    const request = snapshot({ ...entry, attempt: randomUUID() });
    if ((await this.#parts.connection.decide(this.id, request)).decision !== "allow") return;
    this.#undosRun.add(entry.callId);
    await this.#execute(entry.callId, () => execute(request.args as never), {}, false);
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

  /** For hooks that must not throw: the event reaches the guard, in order, before it decides anything more. */
  note(event: EventRequest): Promise<unknown> {
    const { outbox } = this.#parts;
    const tell = (): Promise<void> => this.#record(event);
    return (this.#noting = Promise.resolve(this.#noting)
      .then(() => outbox.flush())
      .then(
        () => outbox.send(tell),
        (error: unknown) => outbox.later(tell, error),
      ));
  }

  /** Adds functions for undos. One that the run has already is kept. */
  addTools(tools: Tools): void {
    this.#parts.tools = { ...tools, ...this.#parts.tools };
  }

  /** Proposes a new plan, or with no argument waits for the model's. One that widens needs approval. */
  async replan(plan?: Plan): Promise<PlanAnswer> {
    return copyOf(await this.#parts.connection.replan(this.id, snapshot({ plan })));
  }

  async view(): Promise<RunView> {
    return copyOf(await this.#parts.connection.getRun(this.id));
  }

  /** Ends the run, and runs any undos that it still owes. */
  async finish(): Promise<FinishAnswer> {
    await this.#noting;
    await this.#parts.outbox.flush();
    const answer = copyOf(await this.#parts.connection.finish(this.id));
    return answer.undo ? { ...answer, undo: await this.#runUndos(answer.undo) } : answer;
  }

  async #record(event: EventRequest): Promise<void> {
    await this.#parts.connection.recordEvent(this.id, snapshot(event));
  }

  async #awaitDecision(asking: Asking): Promise<CallAnswer> {
    const { signal, onPause, onDecision } = asking;
    let paused: CallAnswer | undefined;
    let announced: CallAnswer | undefined;
    const isNews = (answer: CallAnswer, last?: CallAnswer): boolean =>
      answer.decision !== last?.decision || answer.approvalId !== last.approvalId;
    for (;;) {
      const answer = await this.#ask(asking, paused !== undefined);
      if (isNews(answer, paused)) onDecision?.(answer);
      if (answer.decision !== "pause") return answer;
      paused = answer;
      const undosRun = this.#undosRun.size;
      if ((await this.#runUndos(answer.undo)).length > 0) return answer;
      if (this.#undosRun.size > undosRun) continue;
      if (isNews(answer, announced)) onPause?.(answer);
      announced = answer;
      // Somebody else has begun these undos, and the guard does not hold back an answer that lists any.
      if (answer.undo?.length) await sleep(UNDO_POLL_MS, undefined, { signal });
    }
  }

  async #ask(asking: Asking, paused: boolean): Promise<CallAnswer> {
    const { connection, outbox } = this.#parts;
    const { request, signal } = asking;
    for (;;) {
      signal?.throwIfAborted();
      if (outbox.closed) {
        // The pause is kept, for whoever resumes the run.
        asking.leavesSomething = false;
        throw new GuardError("unavailable", `The warden is closed, so ${request.tool} did not run.`);
      }
      try {
        if (this.#noting) await this.#noting;
        await outbox.flush();
        asking.leavesSomething = true;
        const answer = await connection.decide(this.id, request, { waitMs: paused ? POLL_MS : 0, signal });
        // An embedded guard's answers hold parts of its own state.
        return answer.decision === "allow" && answer.score === 0 ? answer : copyOf(answer);
      } catch (error) {
        // The id may be another call's, which a withdrawal would then cancel.
        if (error instanceof GuardError && !isOutage(error)) asking.leavesSomething = false;
        // A pause outlives a restart of the guard, so its caller does too.
        if (!paused || !isOutage(error)) throw error;
        if (!outbox.closed) await sleep(POLL_MS, undefined, { signal });
      }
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
  async #runUndos(entries: UndoEntry[] = []): Promise<UndoEntry[]> {
    if (entries.length === 0) return [];
    const { tools } = this.#parts;
    const done = this.#undoing.then(async () => {
      for (const [index, entry] of entries.entries()) {
        if (!Object.hasOwn(tools, entry.tool)) return entries.slice(index);
        try {
          await this.undo(entry, tools[entry.tool]!);
        } catch {
          // A tool's failure has been reported, and pauses the run. Without the guard, the rest stay owed.
          if (!this.#undosRun.has(entry.callId)) break;
        }
      }
      return [];
    });
    this.#undoing = done;
    return done;
  }
}
