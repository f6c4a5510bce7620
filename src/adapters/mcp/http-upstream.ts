// A server that is reached by Streamable HTTP. The SDK's transport parses and prints each message anew.
import http from "node:http";
import https from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { createParser } from "eventsource-parser";
import { ToolFailure } from "../../client/refusal.ts";
import { messageOf } from "../../run/values.ts";
import { excerpt, withoutSecrets } from "../../testing/secrets.ts";
import { mediaTypeOf, readBody } from "./http-body.ts";
import { log } from "./log.ts";
import { CANCELLED, keyOf, MAX_SERVER_BYTES, type Message, readFrame } from "./message.ts";
import { mirroredHeaders } from "./mirrored-headers.ts";
import type { Upstream, UpstreamEvents } from "./upstream.ts";

const EVENT_STREAM = "text/event-stream";
const NEVER_CONNECTED = new Set(["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN"]);
const TOO_LARGE = "it sent a message over the limit of 64 MiB";
const RECONNECT_MS = 1000;
const GOODBYE_MS = 1000;

type Headers = Record<string, string>;

/** What the server sends in answer to one request, or with none for what it sends by itself. */
interface Stream {
  request: Message | undefined;
  stop: AbortController;
  answered?: boolean;
  lastEventId?: string | undefined;
  retryMs?: number;
}

export class HttpUpstream implements Upstream {
  readonly #url: URL;
  readonly #headers: Headers;
  readonly #events: UpstreamEvents;
  readonly #transport: typeof http | typeof https;
  readonly #agent: http.Agent;
  readonly #streams = new Set<Stream>();
  /** Separate requests may overtake each other, and none must overtake the handshake. */
  #handshake: Promise<unknown> = Promise.resolve();

  constructor(url: URL, headers: Headers, events: UpstreamEvents) {
    this.#url = url;
    this.#headers = { ...headers, accept: `application/json, ${EVENT_STREAM}` };
    this.#events = events;
    this.#transport = url.protocol === "https:" ? https : http;
    // Idle sockets are dropped before a server would close one under a request.
    this.#agent = new this.#transport.Agent({ keepAlive: true, timeout: 4000 });
  }

  send(message: Message): void {
    if (message.method === CANCELLED) {
      const key = keyOf(message.params.requestId);
      const stream = [...this.#streams].find(({ request }) => request?.revision && request.key === key);
      // Without a session, closing the stream is how a request is cancelled.
      if (stream) return stream.stop.abort();
    }
    const stream: Stream = { request: message, stop: new AbortController() };
    this.#streams.add(stream);
    const response = this.#handshake.then(() => this.#post(message, stream.stop.signal));
    const done = this.#follow(stream, response);
    if (message.method === "initialize") this.#handshake = response.catch(() => {});
    if (message.method === "notifications/initialized") this.#handshake = done.then(() => this.#listen());
  }

  async close(): Promise<void> {
    for (const { stop } of this.#streams) stop.abort();
    if (this.#headers["mcp-session-id"])
      await this.#request("DELETE", {}, AbortSignal.timeout(GOODBYE_MS)).then(
        (response) => response.destroy(),
        () => {},
      );
    this.#agent.destroy();
  }

  /** Redirects are not followed: the headers are for this address only. */
  #request(
    method: string,
    extra: Headers,
    signal: AbortSignal,
    body?: string,
  ): Promise<http.IncomingMessage> {
    const options = { method, headers: { ...this.#headers, ...extra }, agent: this.#agent, signal };
    return new Promise((resolve, reject) => {
      this.#transport.request(this.#url, options, resolve).on("error", reject).end(body);
    });
  }

  async #post(message: Message, signal: AbortSignal): Promise<http.IncomingMessage> {
    const mirrored = mirroredHeaders(message, (tool) => this.#events.inputSchemaOf(tool));
    const headers = { ...mirrored, "content-type": "application/json" };
    const response = await this.#request("POST", headers, signal, message.text).catch((error: unknown) => {
      const { code = "" } = error as NodeJS.ErrnoException;
      throw NEVER_CONNECTED.has(code) ? new ToolFailure(`it could not be reached (${code})`) : error;
    });
    const session = response.headers["mcp-session-id"];
    if (message.method === "initialize" && typeof session === "string")
      this.#headers["mcp-session-id"] = session;
    return response;
  }

  #listen(): void {
    const stream: Stream = { request: undefined, stop: new AbortController() };
    this.#streams.add(stream);
    void this.#follow(stream, this.#request("GET", {}, stream.stop.signal));
  }

  /** Reads to the end. A stream that breaks off is resumed where the server allows; nothing is posted twice. */
  async #follow(stream: Stream, first: Promise<http.IncomingMessage>): Promise<void> {
    const { request, stop } = stream;
    try {
      let streamed = await this.#read(stream, await first);
      while (streamed && !stream.answered && (!request || (stream.lastEventId && !request.revision))) {
        await sleep(stream.retryMs ?? RECONNECT_MS, undefined, stop);
        const from: Headers = stream.lastEventId ? { "last-event-id": stream.lastEventId } : {};
        streamed = await this.#read(stream, await this.#request("GET", from, stop.signal));
      }
      if (request?.isRequest && !stream.answered) throw new Error("it ended its reply without a response");
    } catch (error) {
      const failure = `The MCP server at ${this.#url.origin} failed: ${messageOf(error)}.`;
      if (request?.isRequest && !stream.answered)
        this.#events.lost(request.key!, new (error instanceof ToolFailure ? ToolFailure : Error)(failure));
      else if (request && !stop.signal.aborted) log(failure);
    } finally {
      this.#streams.delete(stream);
    }
  }

  /** Tells whether the reply was an event stream. */
  async #read(stream: Stream, response: http.IncomingMessage): Promise<boolean> {
    const status = response.statusCode!;
    if (status < 300 && mediaTypeOf(response) === EVENT_STREAM) {
      await this.#readEvents(stream, response);
      return true;
    }
    const body = await readBody(response, MAX_SERVER_BYTES);
    if (body === undefined) {
      response.destroy();
      throw new Error(TOO_LARGE);
    }
    const { request } = stream;
    if (status < 300) {
      this.#deliver(stream, body);
      return false;
    }
    if (status === 404 && request && this.#headers["mcp-session-id"]) {
      this.#events.ended(new Error(`The MCP server at ${this.#url.origin} has ended the session.`));
      return false;
    }
    // An error that a transport sends has no id, and a client may need its code to pick a revision.
    const { jsonrpc, error } = readFrame(body)?.messages[0]?.value ?? {};
    if (!request?.isRequest || !jsonrpc || !error)
      throw new Error(`it answered ${status} ${excerpt(body, 200)}`.trim());
    const errorText = JSON.stringify(withoutSecrets(error));
    this.#deliver(stream, `{"jsonrpc":"2.0","id":${request.idText},"error":${errorText}}`);
    return false;
  }

  #readEvents(stream: Stream, response: http.IncomingMessage): Promise<void> {
    return new Promise((resolve, reject) => {
      const parser = createParser({
        maxBufferSize: MAX_SERVER_BYTES,
        onRetry: (milliseconds) => (stream.retryMs = milliseconds),
        onEvent: ({ id, event = "message", data }) => {
          stream.lastEventId = id ?? stream.lastEventId;
          if (event === "message") this.#deliver(stream, data);
        },
        onError: ({ type }) => {
          if (type !== "max-buffer-size-exceeded") return;
          reject(new Error(TOO_LARGE));
          response.removeAllListeners("data").destroy();
        },
      });
      response.setEncoding("utf8").on("data", (chunk: string) => parser.feed(chunk));
      response.on("close", resolve);
    });
  }

  #deliver(stream: Stream, text: string): void {
    const { request } = stream;
    const about = request?.isRequest ? request.key : undefined;
    for (const message of readFrame(text)?.messages ?? []) {
      if (about !== undefined && message.method === undefined && message.key === about) {
        stream.answered = true;
        const { protocolVersion } = message.result;
        if (request!.method === "initialize" && typeof protocolVersion === "string")
          this.#headers["mcp-protocol-version"] = protocolVersion;
      }
      this.#events.received(message, about);
    }
  }
}
