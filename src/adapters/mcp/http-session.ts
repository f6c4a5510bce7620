// One agent's connection over HTTP: which reply each of the server's messages goes out on.
import type { ServerResponse } from "node:http";
import { log } from "./log.ts";
import { fieldsOf, type Frame, Message, type Replies } from "./message.ts";
import { type Proxy, Relay } from "./relay.ts";

const KEEP_ALIVE_MS = 15_000;
const MAX_HELD_MESSAGES = 100;
/** The errors that the revision 2026-07-28 gives an HTTP status of their own. */
const STATUS_OF_ERROR = new Map<unknown, number>([
  [-32601, 404],
  [-32020, 400],
  [-32021, 400],
  [-32022, 400],
]);

export function sendJson(response: ServerResponse, status: number, text: string): void {
  response.writeHead(status, { "content-type": "application/json" }).end(text);
}

/** Plain JSON if the response is the first thing to send, and otherwise an event stream. */
class Reply implements Replies {
  readonly #response: ServerResponse;
  readonly #request: Message | undefined;

  constructor(response: ServerResponse, request?: Message) {
    this.#response = response;
    this.#request = request;
    const timer = setInterval(() => this.write(":\n\n"), KEEP_ALIVE_MS);
    response.on("close", () => clearInterval(timer));
  }

  write(chunk: string): void {
    const response = this.#response;
    if (response.writableEnded) return;
    if (!response.headersSent)
      response.writeHead(200, {
        "content-type": "text/event-stream",
        "cache-control": "no-cache",
        "x-accel-buffering": "no",
      });
    response.write(chunk);
  }

  note(text: string): void {
    this.write(`event: message\ndata: ${text}\n\n`);
  }

  end(text?: string): void {
    const response = this.#response;
    if (text !== undefined && !response.headersSent) return sendJson(response, this.#statusOf(text), text);
    if (text !== undefined) this.note(text);
    else if (this.#request) this.write(":\n\n");
    else if (!response.headersSent) response.writeHead(202);
    response.end();
  }

  #statusOf(text: string): number {
    if (!this.#request) return 400;
    if (!this.#request.revision || !text.includes('"error"')) return 200;
    return STATUS_OF_ERROR.get(fieldsOf(new Message(text).value.error).code) ?? 200;
  }
}

export class HttpSession {
  readonly relay: Relay;
  /** When its last HTTP request ended, unless one is open. */
  idleSince: number | undefined;
  readonly #open = new Set<ServerResponse>();
  readonly #answering = new Set<Reply>();
  #listening: Reply | undefined;
  /** Messages from the server that came while there was no stream to send them on. */
  #held: string[] = [];

  constructor(proxy: Proxy) {
    this.relay = new Relay(proxy, (text) => this.#sendUnrelated(text));
  }

  post(frame: Frame, response: ServerResponse): void {
    const request = frame.messages.find(({ isRequest }) => isRequest);
    const reply = new Reply(response, request);
    this.#track(response, () => {
      this.#answering.delete(reply);
      if (!response.writableEnded) broke();
    });
    // Its first words on a new session must be the answer to the handshake.
    if (request && request.method !== "initialize") {
      this.#answering.add(reply);
      if (!request.revision) this.#release(reply);
    }
    const broke = this.relay.receive(frame, {
      note: (text) => reply.note(text),
      end: (text) => {
        this.#answering.delete(reply);
        reply.end(text);
      },
    });
  }

  listen(response: ServerResponse): void {
    const reply = new Reply(response);
    this.#listening?.end();
    this.#listening = reply;
    this.#track(response, () => {
      if (this.#listening === reply) this.#listening = undefined;
    });
    reply.write(":\n\n");
    this.#release(reply);
  }

  async close(): Promise<void> {
    await this.relay.close();
    this.#listening?.end();
  }

  #track(response: ServerResponse, closed: () => void): void {
    this.#open.add(response);
    this.idleSince = undefined;
    response.on("close", () => {
      this.#open.delete(response);
      if (this.#open.size === 0) this.idleSince = performance.now();
      closed();
    });
  }

  #sendUnrelated(text: string): void {
    const reply = this.#listening ?? [...this.#answering].at(-1);
    if (reply) reply.note(text);
    else if (this.#held.length < MAX_HELD_MESSAGES) this.#held.push(text);
    else log("A message from the MCP server was dropped, since the agent has no stream open.");
  }

  #release(reply: Reply): void {
    for (const text of this.#held) reply.note(text);
    this.#held = [];
  }
}
