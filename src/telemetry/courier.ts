// Delivery in the background, for telemetry and the webhook. OpenTelemetry's own exporters are not used
// because their retries and sockets cannot be cancelled, and hold a process open while a collector is down.
import http from "node:http";
import https from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { context, ROOT_CONTEXT } from "@opentelemetry/api";
import { suppressTracing } from "@opentelemetry/core";
import { retryAfterMs } from "../input/retry-after.ts";
import type { Destination } from "./destination.ts";

const RETRY_AFTER_MS = [250, 1000, 4000];
const LONGEST_RETRY_AFTER_MS = 30_000;
const CLOSING_GRACE_MS = 2000;
const LONGEST_REPLY_BYTES = 65_536;

/** `reason` is safe to print: it holds no path, header or reply. */
export interface Failure {
  reason: string;
  retry: boolean;
  retryAfterMs?: number | undefined;
}

export type Attempt = (signal: AbortSignal) => Promise<Failure | undefined>;

/** What a protocol makes of an answer. */
export interface Manners {
  mayRetry: (status: number) => boolean;
  /** A reply of 2xx may yet say that something was refused. */
  faultIn?: (reply: Buffer) => Failure | undefined;
}

const PLAIN_HTTP: Manners = { mayRetry: (status) => status === 408 || status === 429 || status >= 500 };

/** Follows no redirect, which could carry a key or the body to another host. */
export function post(
  { url, headers, timeoutMs, tls }: Destination,
  body: Uint8Array | string,
  { mayRetry, faultIn }: Manners = PLAIN_HTTP,
): Attempt {
  return (signal) =>
    new Promise((resolve) => {
      const options = { method: "POST", headers, signal, ...tls };
      const request = (url.protocol === "https:" ? https : http).request(url, options, (response) => {
        const status = response.resume().statusCode!;
        if (status >= 300) {
          const asked = retryAfterMs(response.headers["retry-after"]);
          return resolve({ reason: `it answered ${status}`, retry: mayRetry(status), retryAfterMs: asked });
        }
        if (!faultIn) return resolve(undefined);
        let reply = Buffer.alloc(0);
        response.on("data", (chunk: Buffer) => {
          if (reply.length < LONGEST_REPLY_BYTES) reply = Buffer.concat([reply, chunk]);
        });
        response.on("close", () => resolve(faultIn(reply)));
      });
      const timer = setTimeout(() => request.destroy(new Error("late")), timeoutMs).unref();
      request.on("close", () => clearTimeout(timer));
      request.on("error", ({ code }: NodeJS.ErrnoException) =>
        resolve({ reason: !code || signal.aborted ? "it did not answer in time" : code, retry: true }),
      );
      request.end(body);
    });
}

/** Sends a queue's items in order, one request at a time, with a few retries each. */
export class Courier<Item> {
  readonly #name: string;
  readonly #limits: { batch: number; queue: number; delayMs: number };
  readonly #prepare: (items: Item[]) => Attempt | Promise<Attempt>;
  readonly #queue: Item[] = [];
  readonly #closing = new AbortController();
  readonly #givenUp = new AbortController();
  #working: Promise<void> | undefined;
  #warned = false;

  /** `name` completes "Spanwarden could not send …". */
  constructor(
    name: string,
    limits: { batch: number; queue: number; delayMs: number },
    prepare: (items: Item[]) => Attempt | Promise<Attempt>,
  ) {
    this.#name = name;
    this.#limits = limits;
    this.#prepare = prepare;
  }

  add(item: Item): void {
    if (this.#queue.length >= this.#limits.queue) return this.#warn("too much is waiting to be sent");
    this.#queue.push(item);
    // A caller's HTTP instrumentation would otherwise record these requests, and a secret address.
    this.#working ??= context.with(suppressTracing(ROOT_CONTEXT), () => this.#work());
  }

  async close(graceMs = CLOSING_GRACE_MS): Promise<void> {
    this.#closing.abort();
    const timer = setTimeout(() => this.#givenUp.abort(), graceMs);
    await this.#working;
    clearTimeout(timer);
    this.#givenUp.abort();
  }

  async #work(): Promise<void> {
    await this.#rest(this.#limits.delayMs, true);
    while (this.#queue.length > 0) {
      const failure = await this.#deliver(this.#queue.splice(0, this.#limits.batch)).catch(
        (error: Error): Failure => ({ reason: error.name, retry: false }),
      );
      if (failure) this.#warn(failure.reason);
      else this.#warned = false;
      if (failure?.retry && this.#closing.signal.aborted) this.#queue.length = 0;
    }
    this.#working = undefined;
  }

  async #deliver(items: Item[]): Promise<Failure | undefined> {
    const attempt = await this.#prepare(items);
    let failure = await attempt(this.#givenUp.signal);
    for (const pause of RETRY_AFTER_MS) {
      if (!failure?.retry || this.#givenUp.signal.aborted) break;
      // Replicas that failed together should not all come back together.
      const jittered = pause * (0.8 + Math.random() * 0.4);
      await this.#rest(
        Math.min(Math.max(jittered, failure.retryAfterMs ?? 0), LONGEST_RETRY_AFTER_MS),
        false,
      );
      failure = await attempt(this.#givenUp.signal);
    }
    return failure;
  }

  /** Closing cuts it short. `ref` says whether it keeps the process alive. */
  #rest(ms: number, ref: boolean): Promise<void> {
    return sleep(ms, undefined, { signal: this.#closing.signal, ref }).catch(() => {});
  }

  /** Once for each outage. */
  #warn(reason: string): void {
    if (!this.#warned) process.emitWarning(`Spanwarden could not send ${this.#name}: ${reason}.`);
    this.#warned = true;
  }
}
