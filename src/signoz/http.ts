// Not fetch: loading it takes a good part of the 200 ms that the guard allows a query.
import http from "node:http";
import https from "node:https";
import { retryAfterMs } from "../input/retry-after.ts";

/** SigNoz itself gives up on a query after 60 s. */
const TIMEOUT_MS = 70_000;
const MAX_ANSWER_BYTES = 256 * 1024 * 1024;

// The guard asks seldom, and has no time for a handshake, so idle connections are kept for a minute.
const KEEP = { keepAlive: true, timeout: 60_000 };
const TRANSPORTS = {
  "http:": { request: http.request, agent: new http.Agent(KEEP) },
  "https:": { request: https.request, agent: new https.Agent(KEEP) },
};

export interface HttpRequest {
  method: string;
  headers: Record<string, string>;
  body: string | undefined;
  signal: AbortSignal | undefined;
}

export interface HttpAnswer {
  status: number;
  text: string;
  retryAfterMs: number;
}

async function read(response: http.IncomingMessage): Promise<HttpAnswer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    if ((size += chunk.length) > MAX_ANSWER_BYTES) throw new Error("its answer is larger than 256 MiB");
    chunks.push(chunk);
  }
  return {
    status: response.statusCode!,
    text: Buffer.concat(chunks).toString(),
    retryAfterMs: retryAfterMs(response.headers["retry-after"]) ?? 0,
  };
}

/** Follows no redirect, which could carry a key to another host. */
export function send(url: URL, options: HttpRequest): Promise<HttpAnswer> {
  const { request, agent } = TRANSPORTS[url.protocol as keyof typeof TRANSPORTS];
  return new Promise((resolve, reject) => {
    const sent = request(url, { ...options, agent }, (response) => resolve(read(response)));
    const late = (): unknown => sent.destroy(Object.assign(new Error("late"), { name: "TimeoutError" }));
    const timer = setTimeout(late, TIMEOUT_MS).unref();
    sent.on("close", () => clearTimeout(timer));
    let answered = false;
    sent.on("response", () => (answered = true));
    sent.on("error", (error: NodeJS.ErrnoException) => {
      // The server had closed this idle connection.
      if (!answered && sent.reusedSocket && error.code === "ECONNRESET") resolve(send(url, options));
      else reject(error);
    });
    sent.end(options.body);
  });
}
