import http from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { Connection } from "../guard/connection.ts";
import { GuardError, type GuardErrorCode, STATUS_OF_CODE } from "../guard/guard-error.ts";
import { newRunId } from "../guard/run-ids.ts";
import { isRecord, messageOf, parseResult, shorten } from "../run/values.ts";

const REPLY_TIMEOUT_MS = 30_000;
/** Drafting a plan waits for a model. */
const PLANNING_TIMEOUT_MS = 300_000;

export interface RemoteOptions {
  url: string;
  /** The default is `SPANWARDEN_AGENT_TOKEN`. */
  token?: string | undefined;
  /** Seconds to keep trying a guard that cannot be reached. The default is 5. */
  retryFor?: number | undefined;
}

interface Sending {
  timeoutMs?: number;
  signal?: AbortSignal | undefined;
  /** Sending it twice would count twice, so it is sent again only if it cannot have arrived. */
  once?: boolean;
}

/** Requests to a guard's API, with the retries that are safe. */
export class HttpClient {
  readonly #base: URL;
  readonly #token: string;
  readonly #retryMs: number;
  readonly #transport: typeof http | typeof https;
  readonly #agent: http.Agent;
  #closed = false;

  constructor({ url, token, retryFor = 5 }: RemoteOptions) {
    if (!URL.canParse(url) || !/^https?:/i.test(url))
      throw new GuardError("bad_request", "The guard's url must start with http:// or https://.");
    if (!token)
      throw new GuardError(
        "unauthorized",
        "A remote guard needs a token: pass one, or set SPANWARDEN_AGENT_TOKEN.",
      );
    this.#base = new URL(url.endsWith("/") ? url : `${url}/`);
    this.#token = token.trim();
    this.#retryMs = retryFor * 1000;
    this.#transport = this.#base.protocol === "https:" ? https : http;
    // Idle sockets are dropped well before a server or proxy would close one under a request.
    this.#agent = new this.#transport.Agent({ keepAlive: true, timeout: 4000 });
  }

  /** A GET when there is no body. `retried` tells whether an earlier try may have taken effect. */
  async send<T>(path: string, body?: object, sending: Sending = {}, retried?: () => void): Promise<T> {
    let deadline: number | undefined;
    for (let pause = 50; ; pause = Math.min(pause * 2, 1000)) {
      if (this.#closed) throw new GuardError("unavailable", "The connection to the guard is closed.");
      try {
        return (await this.#sendOnce(path, body, sending)) as T;
      } catch (error) {
        sending.signal?.throwIfAborted();
        if (error instanceof GuardError && error.code !== "unavailable") throw error;
        deadline ??= Date.now() + this.#retryMs;
        const neverArrived = (error as NodeJS.ErrnoException).code === "ECONNREFUSED";
        if (Date.now() + pause > deadline || (sending.once && !neverArrived)) {
          const cause = messageOf(error) || (error as NodeJS.ErrnoException).code;
          throw new GuardError("unavailable", `The guard at ${this.#base.origin} is unavailable: ${cause}`, {
            cause: error,
          });
        }
        if (!neverArrived) retried?.();
        await sleep(pause, undefined, { signal: sending.signal });
      }
    }
  }

  close(): void {
    this.#closed = true;
    this.#agent.destroy();
  }

  async #sendOnce(
    path: string,
    body: object | undefined,
    { timeoutMs = REPLY_TIMEOUT_MS, signal }: Sending,
  ): Promise<unknown> {
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      const headers = {
        authorization: `Bearer ${this.#token}`,
        ...(body && { "content-type": "application/json" }),
      };
      const options = {
        method: body ? "POST" : "GET",
        headers,
        agent: this.#agent,
        timeout: timeoutMs,
        signal,
      };
      const request = this.#transport.request(new URL(path, this.#base), options, resolve);
      request.on("timeout", () => request.destroy(new Error(`no reply within ${timeoutMs / 1000} s`)));
      request.on("error", reject).end(body && JSON.stringify(body));
    });
    const reply = await text(response);
    const parsed = parseResult(reply);
    const status = response.statusCode!;
    if (status < 300 && isRecord(parsed)) return parsed;
    if (isRecord(parsed) && Object.hasOwn(STATUS_OF_CODE, String(parsed.error))) {
      throw new GuardError(parsed.error as GuardErrorCode, String(parsed.message));
    }
    // A proxy's error page may repeat the request's headers.
    const said = shorten(reply.replaceAll(this.#token, "[token]"), 200);
    throw new GuardError("unavailable", `it answered ${status}: ${said}`);
  }
}

export function runPath(runId: string, ...rest: string[]): string {
  return ["v1/runs", ...[runId, ...rest].map(encodeURIComponent)].join("/");
}

export function httpConnection(options: RemoteOptions): Connection {
  const client = new HttpClient({ ...options, token: options.token ?? process.env.SPANWARDEN_AGENT_TOKEN });
  return {
    async startRun(request) {
      // With an id of our own making, a conflict after a lost reply can only be our own run.
      const id = request.id ?? newRunId(Date.now());
      let retried = false;
      const sending = { timeoutMs: PLANNING_TIMEOUT_MS, once: request.id !== undefined };
      try {
        return await client.send("v1/runs", { ...request, id }, sending, () => (retried = true));
      } catch (error) {
        if (retried && (error as GuardError).code === "conflict") return { id };
        throw error;
      }
    },
    getRun: (runId) => client.send(runPath(runId)),
    recordEvent: (runId, event) => client.send(runPath(runId, "events"), event, { once: true }),
    decide: (runId, request, { waitMs = 0, signal } = {}) =>
      client.send(runPath(runId, "calls") + (waitMs > 0 ? `?wait=${waitMs / 1000}` : ""), request, {
        signal,
        timeoutMs: waitMs + REPLY_TIMEOUT_MS,
      }),
    recordResult: (runId, callId, report) => client.send(runPath(runId, "calls", callId, "result"), report),
    cancel: (runId, callId, request) => client.send(runPath(runId, "calls", callId, "cancel"), request),
    replan: (runId, request) =>
      client.send(runPath(runId, "plan"), request, { timeoutMs: PLANNING_TIMEOUT_MS }),
    finish: (runId) => client.send(runPath(runId, "finish"), {}),
    close: async () => client.close(),
  };
}
