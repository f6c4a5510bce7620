// One connection, which is one run: passes messages both ways, and takes tool calls aside.
import { setTimeout as sleep } from "node:timers/promises";
import type { GuardedRun } from "../../client/guarded-run.ts";
import { messageOf } from "../../run/values.ts";
import { faultIn } from "./ambiguity.ts";
import { Catalog } from "./catalog.ts";
import { FollowUps, type Turn } from "./follow-ups.ts";
import { log } from "./log.ts";
import {
  CANCELLED,
  ERROR,
  errorFor,
  fieldsOf,
  type Frame,
  keyOf,
  type Message,
  META,
  type Replies,
  TOOL_CALL,
} from "./message.ts";
import { ServerLink } from "./server-link.ts";
import { type CallParts, type Guarding, ToolCall, undoTools } from "./tool-call.ts";
import type { OpenUpstream } from "./upstream.ts";

/** How long the requests that are under way may take once the agent has left. */
const DRAIN_MS = 10_000;

export interface Proxy extends Guarding {
  openUpstream: OpenUpstream;
  /** The run's title. */
  title: string;
  /** Aborted when the proxy has been told to stop, so that there is no time to wait for the server. */
  interrupted: AbortSignal;
}

interface OpenRequest {
  request: Message;
  cancel: AbortController;
  call?: ToolCall;
  ended: Promise<void>;
}

export class Relay {
  /** Resolves, with the cause, when the server is no longer there. */
  readonly serverEnded: Promise<Error>;
  readonly #proxy: Proxy;
  readonly #parts: CallParts;
  readonly #open = new Set<OpenRequest>();
  readonly #calls = new Map<ToolCall, Promise<void>>();
  #agent: string | undefined;
  #run: Promise<GuardedRun> | undefined;
  #closed: Promise<void> | undefined;

  /** `unrelated` gets the server's messages that belong to no request. */
  constructor(proxy: Proxy, unrelated: (text: string) => void) {
    let ended!: (error: Error) => void;
    this.serverEnded = new Promise((resolve) => (ended = resolve));
    const link = new ServerLink(proxy.openUpstream, {
      unrelated: ({ text }) => unrelated(text),
      toolsChanged: () => catalog.forget(),
      inputSchemaOf: (tool) => catalog.tools.get(tool)?.inputSchema,
      ended,
    });
    const catalog: Catalog = new Catalog(link, (tools) => proxy.rules.reportMismatches(tools));
    this.#proxy = proxy;
    this.#parts = { ...proxy, link, catalog, followUps: new FollowUps(), run: () => this.#started() };
  }

  /** A batch is taken apart, and its responses are put together again. Gives what to call if `replies` breaks. */
  receive({ messages, isBatch }: Frame, replies: Replies): () => void {
    const responses: string[] = [];
    let owed = messages.length;
    const each: Replies = {
      note: (text) => replies.note(text),
      end(text) {
        if (text !== undefined) responses.push(text);
        if (--owed === 0)
          replies.end(isBatch && responses.length > 0 ? `[${responses.join(",")}]` : responses[0]);
      },
    };
    const opened = messages.flatMap((message) => this.#receive(message, each) ?? []);
    return () => {
      // Before the revision 2026-07-28, a broken stream does not cancel its request.
      for (const { request, cancel, call } of opened)
        if (request.revision) cancel.abort();
        else call?.withdrawIfPaused();
    };
  }

  /** Withdraws paused calls, lets the others end, finishes the run, and ends the server. */
  close(): Promise<void> {
    return (this.#closed ??= this.#close());
  }

  #receive(message: Message, replies: Replies): OpenRequest | void {
    const fault = this.#closed && message.isRequest ? "The connection has ended." : faultIn(message);
    if (fault) {
      log(`A message from the agent was not passed on. ${fault}`);
      const isNotification = message.method !== undefined && !("id" in message.value);
      return replies.end(isNotification ? undefined : errorFor(message, ERROR.invalidRequest, fault));
    }
    if (message.isRequest) return this.#request(message, replies);
    const key = message.method === CANCELLED ? keyOf(message.params.requestId) : undefined;
    const cancelled = key === undefined ? [] : [...this.#open].filter(({ request }) => request.key === key);
    for (const { cancel } of cancelled) cancel.abort(message);
    if (cancelled.length === 0) this.#parts.link.tell(message);
    replies.end();
  }

  #request(request: Message, replies: Replies): OpenRequest {
    let ended!: () => void;
    const cancel = new AbortController();
    const open: OpenRequest = { request, cancel, ended: new Promise((resolve) => (ended = resolve)) };
    this.#open.add(open);
    const end = (text?: string): void => {
      this.#open.delete(open);
      replies.end(cancel.signal.aborted ? undefined : text);
      ended();
    };
    const turn: Turn = {
      request,
      signal: cancel.signal,
      replies: { note: (text) => replies.note(text), end },
    };

    this.#parts.link.speakLike(request);
    // A client may connect only to ask which revisions the server speaks.
    if (request.method !== "server/discover") this.#startFor(request);
    if (request.method !== TOOL_CALL) this.#passOn(turn);
    else if (!this.#parts.followUps.takesRetry(turn)) {
      const call = (open.call = new ToolCall(this.#parts, turn));
      this.#calls.set(
        call,
        call.run().then(() => void this.#calls.delete(call)),
      );
    }
    return open;
  }

  #passOn({ request, replies, signal }: Turn): void {
    const { link, catalog, followUps } = this.#parts;
    const known = followUps.aboutRefusedTask(request);
    if (known) return replies.end(known);
    link.send({
      request,
      signal,
      note: ({ text }) => replies.note(text),
      fail: ({ message }) => replies.end(errorFor(request, ERROR.internal, message)),
      answer(response) {
        if (request.method === "tools/list") catalog.overhear(request, response);
        const deliver = (): void => replies.end(response.text);
        if (!followUps.takesTaskEnd(request, response, deliver)) deliver();
      },
    });
  }

  #startFor({ params, meta }: Message): void {
    if (this.#run) return;
    const { name } = fieldsOf(params.clientInfo ?? meta[`${META}clientInfo`]);
    if (typeof name === "string") this.#agent ??= /[\p{L}\p{N}][\p{L}\p{N} ._@/-]{0,99}/u.exec(name)?.[0];
    // The next tool call tries again, and is refused if that fails too.
    this.#started().catch(() => {});
  }

  #started(): Promise<GuardedRun> {
    const { warden, rules, title } = this.#proxy;
    return (this.#run ??= warden
      .startRun({
        agent: this.#agent,
        title,
        plan: rules.plan,
        tools: undoTools(rules, this.#parts.link),
        traceparent: process.env.TRACEPARENT,
      })
      .catch((error: unknown) => {
        this.#run = undefined;
        throw error;
      }));
  }

  async #close(): Promise<void> {
    const { link, followUps } = this.#parts;
    for (const call of this.#calls.keys()) call.withdrawIfPaused();
    const underWay = [...this.#open].filter(({ request }) => request.method !== "subscriptions/listen");
    await this.#briefly(Promise.all(underWay.map(({ ended }) => ended)));
    followUps.end();
    for (const { cancel } of this.#open) cancel.abort();
    const finished = Promise.all(this.#calls.values()).then(() => this.#finish());
    // Undos that are owed still need the server.
    await this.#briefly(finished);
    await Promise.all([link.close(), finished]);
  }

  async #briefly(work: Promise<unknown>): Promise<void> {
    const limit = sleep(DRAIN_MS, undefined, { signal: this.#proxy.interrupted, ref: false });
    await Promise.race([work, limit.catch(() => {})]);
  }

  async #finish(): Promise<void> {
    try {
      const run = await this.#run;
      if (!run) return;
      const { findings, unknown } = await run.finish();
      for (const { rule, message } of findings) log(`Run ${run.id} ended against rule ${rule}: ${message}`);
      if (unknown.length > 0)
        log(`Run ${run.id} ended with an outcome unknown. To see it: spanwarden runs show ${run.id}`);
    } catch (error) {
      log(`The run could not be finished: ${messageOf(error)}`);
    }
  }
}
