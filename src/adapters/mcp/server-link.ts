// Matches the server's responses to requests, the agent's and our own alike.
import { randomUUID } from "node:crypto";
import { ToolFailure } from "../../client/refusal.ts";
import { withField } from "./json-text.ts";
import { CANCELLED, type Fields, keyOf, Message, META } from "./message.ts";
import type { OpenUpstream, Upstream } from "./upstream.ts";

const ENVELOPE = ["protocolVersion", "clientInfo", "clientCapabilities"].map((name) => META + name);

export interface Asking {
  /** Its reason may be the agent's own cancellation, which is then passed on as it is. */
  signal: AbortSignal;
  note?: (message: Message) => void;
  /** Gets a response that came although the request was cancelled. */
  late?: (response: Message) => void;
}

interface Exchange extends Asking {
  request: Message;
  answer(response: Message): void;
  fail(error: Error): void;
}

export interface LinkEvents {
  /** A message of the server's that belongs to no request that is known. */
  unrelated(message: Message): void;
  toolsChanged(): void;
  ended(error: Error): void;
  inputSchemaOf(tool: string): unknown;
}

export class ServerLink {
  readonly #upstream: Upstream;
  readonly #events: LinkEvents;
  /** By the id that the server saw. A cancelled request keeps its id, since its response may still come. */
  readonly #exchanges = new Map<string, Exchange>();
  #envelope: Fields | undefined;
  #ended: Error | undefined;

  constructor(open: OpenUpstream, events: LinkEvents) {
    this.#events = events;
    this.#upstream = open({
      received: (message, about) => this.#receive(message, about),
      lost: (key, error) => this.#take(key)?.fail(error),
      ended: (error) => this.#end(error),
      inputSchemaOf: (tool) => events.inputSchemaOf(tool),
    });
  }

  /** Our own requests are made in the revision that the agent last used. */
  speakLike({ revision, meta }: Message): void {
    this.#envelope =
      revision === undefined ? undefined : Object.fromEntries(ENVELOPE.map((name) => [name, meta[name]]));
  }

  /** For a notification or a response. */
  tell(message: Message): void {
    if (!this.#ended) this.#upstream.send(message);
  }

  /** Calls `answer` or `fail`, once. Unlike a promise, this keeps the order of the server's messages. */
  send(exchange: Exchange): void {
    const { request, signal } = exchange;
    if (this.#ended || signal.aborted)
      return exchange.fail(new ToolFailure(this.#ended?.message ?? "It was cancelled before it was sent."));
    // Under an id that is still in use, one request's response would pass for the other's.
    const sent = this.#exchanges.has(request.key!)
      ? new Message(withField(request.text, "id", JSON.stringify(randomUUID())))
      : request;
    const cancel = (): void => {
      this.#exchanges.set(sent.key!, {
        request,
        signal,
        answer: (response) => exchange.late?.(response),
        fail: () => {},
      });
      this.tell(
        signal.reason instanceof Message && sent === request ? signal.reason : this.#cancelling(sent),
      );
      exchange.fail(new Error("The request was cancelled after it had been sent to the server."));
    };
    signal.addEventListener("abort", cancel, { once: true });
    this.#exchanges.set(sent.key!, {
      ...exchange,
      answer(response) {
        signal.removeEventListener("abort", cancel);
        exchange.answer(
          sent === request ? response : new Message(withField(response.text, "id", request.idText)),
        );
      },
      fail(error) {
        signal.removeEventListener("abort", cancel);
        exchange.fail(error);
      },
    });
    this.#upstream.send(sent);
  }

  ask(request: Message, asking: Asking): Promise<Message> {
    return new Promise((answer, fail) => this.send({ ...asking, request, answer, fail }));
  }

  /** A request of our own. The agent sees neither it nor its response. */
  askAside(method: string, params: Fields, timeoutMs: number): Promise<Message> {
    const request = Message.of({ id: randomUUID(), method, params: { ...params, _meta: this.#envelope } });
    return this.ask(request, { signal: AbortSignal.timeout(timeoutMs) });
  }

  async close(): Promise<void> {
    this.#end(new Error("The connection was closed."));
    await this.#upstream.close();
  }

  #cancelling({ idText }: Message): Message {
    const meta = this.#envelope ? `,"_meta":${JSON.stringify(this.#envelope)}` : "";
    return new Message(`{"jsonrpc":"2.0","method":"${CANCELLED}","params":{"requestId":${idText}${meta}}}`);
  }

  #take(key: string): Exchange | undefined {
    const exchange = this.#exchanges.get(key);
    this.#exchanges.delete(key);
    return exchange;
  }

  #receive(message: Message, about: string | undefined): void {
    const { method, key } = message;
    if (method === "notifications/tools/list_changed") this.#events.toolsChanged();
    const answered = method === undefined && key !== undefined && this.#take(key);
    if (answered) return answered.answer(message);
    const note = this.#relatedTo(message, about)?.note;
    if (note) note(message);
    else this.#events.unrelated(message);
  }

  #relatedTo({ params, meta }: Message, about = keyOf(meta[`${META}subscriptionId`])): Exchange | undefined {
    if (about !== undefined) return this.#exchanges.get(about);
    const token = params.progressToken;
    if (token === undefined) return undefined;
    return [...this.#exchanges.values()].find(
      ({ request, note }) => note && request.meta.progressToken === token,
    );
  }

  #end(error: Error): void {
    if (this.#ended) return;
    this.#ended = error;
    for (const key of this.#exchanges.keys()) this.#take(key)!.fail(error);
    this.#events.ended(error);
  }
}
