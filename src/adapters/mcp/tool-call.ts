// One connection's tool calls, each taken through the guard.
import { randomUUID } from "node:crypto";
import type { GuardedRun, Tools } from "../../client/guarded-run.ts";
import { Refusal, ToolFailure } from "../../client/refusal.ts";
import type { Warden } from "../../client/warden.ts";
import type { CallAnswer } from "../../guard/answers.ts";
import type { Guard } from "../../guard/guard.ts";
import { Moment } from "../../rules/moment.ts";
import { messageOf, resultText, shorten } from "../../run/values.ts";
import { refusalHeading } from "../../traces/dialects/guard.ts";
import { lookalikeAmong } from "./ambiguity.ts";
import { argumentNamesOf, type Catalog } from "./catalog.ts";
import { type FollowUps, taskIdIn, type Turn } from "./follow-ups.ts";
import { outlineOf, parseExactly, textAt } from "./json-text.ts";
import { log } from "./log.ts";
import { ERROR, errorFor, type Fields, fieldsOf, type Message, resultFor, TOOL_CALL } from "./message.ts";
import { isUnfinished, outcomeOf, type ToolOutcome } from "./outcome.ts";
import { PauseProgress } from "./pause-progress.ts";
import type { ProxyRules } from "./proxy-rules.ts";
import type { ServerLink } from "./server-link.ts";

const UNDO_TIMEOUT_MS = 60_000;

/** What all of a proxy's connections share. */
export interface Guarding {
  guard: Guard;
  warden: Warden;
  rules: ProxyRules;
}

export interface CallParts extends Guarding {
  link: ServerLink;
  catalog: Catalog;
  followUps: FollowUps;
  run(): Promise<GuardedRun>;
}

/** Undos go to the same server, unseen by the agent. */
export function undoTools({ ruleSet }: ProxyRules, link: ServerLink): Tools {
  const undo = async (name: string, args: unknown): Promise<unknown> => {
    if (outlineOf(JSON.stringify([args])).inexact.length > 0)
      throw new ToolFailure("An argument is a number that may have been rounded, so it was not sent.");
    const response = await link.askAside(TOOL_CALL, { name, arguments: args }, UNDO_TIMEOUT_MS);
    if (isUnfinished(response)) throw new Error("The server did not finish the call in one response.");
    const { result, isError } = outcomeOf(response);
    if (isError) throw new Error(resultText(result));
    return result;
  };
  const names = [...ruleSet.tools.declared.values()].flatMap((tool) => tool.undo?.tool ?? []);
  return Object.fromEntries(names.map((name) => [name, (args: unknown) => undo(name, args)]));
}

export class ToolCall {
  readonly #parts: CallParts;
  readonly #first: Turn;
  readonly #tool: string;
  readonly #callId = randomUUID();
  readonly #progress: PauseProgress;
  readonly #withdrawal = new AbortController();
  #paused = false;
  #unattended = false;
  #allowed = false;
  /** The request that the agent is waiting on, if it is. */
  #waiting: Turn | undefined;
  #deliver: (() => void) | undefined;

  constructor(parts: CallParts, turn: Turn) {
    this.#parts = parts;
    this.#first = this.#waiting = turn;
    this.#tool = turn.request.params.name as string;
    this.#progress = new PauseProgress(turn);
    turn.signal.addEventListener("abort", () => this.#withdrawal.abort());
  }

  /** Nobody would hear the result, so an approval must not set the call off. */
  withdrawIfPaused(): void {
    this.#unattended = true;
    if (this.#paused) this.#withdrawal.abort(new Error("The connection ended while the call was paused."));
  }

  /** Never rejects. The agent hears of an outcome only after the guard has. */
  async run(): Promise<void> {
    const { catalog, rules } = this.#parts;
    try {
      const run = await this.#parts.run();
      await catalog.load();
      rules.takeHint(this.#tool, catalog.tools);
      await run.call(this.#tool, this.#arguments(), (args) => this.#execute(run, args), {
        callId: this.#callId,
        signal: this.#withdrawal.signal,
        report: (report) => report,
        onPause: (answer) => this.#onPause(answer),
        onDecision: ({ shadow, findings }) => {
          if (shadow && shadow !== "allow")
            log(`${this.#tool} runs in shadow mode, but would get ${shadow}: ${findings[0]?.message}`);
        },
      });
    } catch (error) {
      this.#waiting?.replies.end(this.#waiting.signal.aborted ? undefined : this.#responseTo(error));
    } finally {
      this.#progress.stop();
      this.#deliver?.();
    }
  }

  /** What the rules see. The request itself is sent on as it came. */
  #arguments(): Fields {
    const { catalog, rules, guard } = this.#parts;
    const { text, params } = this.#first.request;
    const args = fieldsOf(params.arguments);
    const exact = params.arguments && /\d{16}|\d[eE]/.test(text) && textAt(text, "params", "arguments");
    const rounded = typeof exact === "string" && outlineOf(exact).inexact.length > 0;
    const doubt =
      lookalikeAmong([this.#tool], [...catalog.tools.keys()]) ??
      lookalikeAmong(Object.keys(args), argumentNamesOf(catalog.tools.get(this.#tool))) ??
      (rounded && rules.readsArgumentsOf(this.#tool)
        ? "An argument is a number too large for the rules to read exactly. Send it as a string."
        : undefined);
    if (doubt && !guard.policy.shadow) throw new Error(doubt);
    return rounded ? fieldsOf(parseExactly(exact)) : args;
  }

  #onPause({ approvalId, findings, explanation }: CallAnswer): void {
    this.#paused = true;
    if (this.#unattended) return this.withdrawIfPaused();
    const why = findings.map(({ message }) => message).join(" ") || explanation;
    log(`${this.#tool} is paused: ${why}${approvalId ? ` To answer: spanwarden approve ${approvalId}` : ""}`);
    // An agent with a shell must not be told how to approve its own call.
    this.#progress.start(`Waiting for a person. ${why}`);
  }

  async #execute(run: GuardedRun, args: Fields): Promise<{ ok: boolean | null; result: unknown }> {
    this.#allowed = true;
    this.#paused = false;
    this.#progress.stop();
    const { result, isError } = await this.#outcome(run);
    if (!isError) return { ok: true, result };
    // An error does not say that nothing happened. Only the rule file can.
    const { guard, rules } = this.#parts;
    const failed = await guard.journal
      .run(run.id, ({ state }) => {
        const moment = new Moment(state.history, { tool: this.#tool, args }, result);
        const { ok, doubt } = rules.ruleSet.tools.outcomeAt(moment, true);
        return !ok && !doubt;
      })
      .catch(() => false);
    return { ok: failed ? false : null, result };
  }

  /** Sends the call, and follows it through requests for input and through its task. */
  async #outcome(run: GuardedRun): Promise<ToolOutcome> {
    const { link, followUps, guard } = this.#parts;
    for (let turn = this.#first; ;) {
      const { request, replies, signal } = turn;
      const response = await link
        .ask(request, {
          signal,
          note: (message) => this.#progress.wouldGoBack(message) || replies.note(message.text),
          late: (late) => this.#settleLate(run, late),
        })
        .catch((error: Error) => {
          // That a later round was never sent says nothing about the earlier ones.
          throw turn === this.#first ? error : new Error(error.message);
        });
      this.#waiting = undefined;
      const taskId = taskIdIn(response);
      if (taskId === undefined && !isUnfinished(response)) {
        this.#deliver = () => replies.end(response.text);
        return outcomeOf(response);
      }
      replies.end(response.text);
      if (taskId !== undefined) {
        const end = await followUps.endOfTask(taskId);
        this.#deliver = () => end.deliver();
        if (!end.outcome) throw new Error("The task failed or was cancelled.");
        return outcomeOf(end.outcome);
      }
      if (response.result.resultType !== "input_required")
        throw new Error("The result is of an unknown type.");
      turn = this.#waiting = await followUps.retryOf(request, response);
      const overtaken = await guard.journal.run(run.id, ({ state }) =>
        Boolean(state.ended ?? state.calls.get(this.#callId)!.past!.undone),
      );
      if (overtaken && !guard.policy.shadow)
        throw new Error("The run was stopped or rolled back while the server waited for input.");
    }
  }

  #settleLate({ id }: GuardedRun, response: Message): void {
    const { result, isError } = outcomeOf(response);
    if (isError || isUnfinished(response) || taskIdIn(response)) return;
    // A conflict only means that the call has an outcome already.
    this.#parts.guard.recordResult(id, this.#callId, { ok: true, result }).catch(() => {});
  }

  #responseTo(error: unknown): string {
    const { request } = this.#waiting!;
    const reason = messageOf(error);
    const tool = shorten(this.#tool, 200);
    if (this.#allowed) {
      const fate = error instanceof ToolFailure ? "was not sent" : "may or may not have taken effect";
      return errorFor(request, ERROR.internal, `${reason} The call of ${tool} ${fate}.`);
    }
    log(`${tool} was refused. ${reason.replaceAll(/\n\s*/g, " ")}`);
    const result = {
      content: [{ type: "text", text: `${refusalHeading(tool)}\n${reason}` }],
      isError: true,
      _meta: { "spanwarden/decision": error instanceof Refusal ? error.decision : "unavailable" },
    };
    const asTask = request.params.task !== undefined && request.revision === undefined;
    return resultFor(
      request,
      asTask ? { ...result, task: this.#parts.followUps.refusedTask(result) } : result,
    );
  }
}
