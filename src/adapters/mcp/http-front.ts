// Serves agents by Streamable HTTP, on loopback only.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { InputError } from "../../input/input-error.ts";
import { messageOf } from "../../run/values.ts";
import { siteCheck } from "../../server/access.ts";
import { mediaTypeOf, readBody } from "./http-body.ts";
import { HttpSession, sendJson } from "./http-session.ts";
import { log } from "./log.ts";
import {
  ERROR,
  errorFor,
  MAX_AGENT_BYTES,
  type Message,
  NOT_JSON_RPC,
  readFrame,
  TOO_LARGE,
} from "./message.ts";
import { decoded, subjectOf } from "./mirrored-headers.ts";
import type { Proxy } from "./relay.ts";

const HOST = "127.0.0.1";
const ENDPOINT = /^(\/mcp(?:\/[\w.-]{1,100})?)\/?(?:\?|$)/;
const MAX_CONNECTIONS = 64;
const IDLE_MS = 30 * 60_000;
const SWEEP_MS = 60_000;

const requireOwnSite = siteCheck(HOST, undefined);

function refuse(response: ServerResponse, status: number, message: string): void {
  sendJson(response, status, errorFor(undefined, ERROR.invalidRequest, message));
}

function contradictedHeader({ headers }: IncomingMessage, message: Message): string | undefined {
  if (message.revision === undefined) return undefined;
  const inBody = {
    "mcp-protocol-version": message.revision,
    "mcp-method": message.method,
    "mcp-name": subjectOf(message),
  };
  return Object.entries(inBody).find(([name, value]) => {
    const header = headers[name];
    return value !== undefined && typeof header === "string" && decoded(header) !== value;
  })?.[0];
}

class Connections {
  readonly #proxy: Proxy;
  readonly #bySession = new Map<string, HttpSession>();
  /** Agents without sessions. These never expire, or a new run with new limits would begin unnoticed. */
  readonly #byPath = new Map<string, HttpSession>();
  readonly #closing = new Set<Promise<unknown>>();

  constructor(proxy: Proxy) {
    this.#proxy = proxy;
  }

  async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    try {
      requireOwnSite(request.headers);
    } catch {
      return refuse(response, 403, "Requests from other web sites, or to other host names, are refused.");
    }
    const path = ENDPOINT.exec(request.url!)?.[1];
    if (path === undefined) return refuse(response, 404, "The MCP endpoint is /mcp.");
    if (request.method === "POST") return this.#post(request, response, path);

    const id = request.headers["mcp-session-id"] as string | undefined;
    const session = id === undefined ? undefined : this.#bySession.get(id);
    if (id !== undefined && !session) return refuse(response, 404, "This session has ended.");
    if (request.method === "GET" && session) return session.listen(response);
    if (request.method !== "DELETE")
      return refuse(response.setHeader("allow", "POST, DELETE"), 405, "Use POST.");
    await (id === undefined ? this.#end(this.#byPath, path) : this.#end(this.#bySession, id));
    response.writeHead(204).end();
  }

  /** Many clients leave without ending their session. */
  endIdle(): void {
    for (const [id, { idleSince = Infinity }] of this.#bySession)
      if (performance.now() - idleSince > IDLE_MS) void this.#end(this.#bySession, id);
  }

  async close(): Promise<void> {
    for (const sessions of [this.#bySession, this.#byPath])
      for (const key of sessions.keys()) void this.#end(sessions, key);
    await Promise.all(this.#closing);
  }

  async #post(request: IncomingMessage, response: ServerResponse, path: string): Promise<void> {
    if (mediaTypeOf(request) !== "application/json")
      return refuse(response, 415, "The content type must be application/json.");
    const body = await readBody(request, MAX_AGENT_BYTES);
    if (body === undefined) return sendJson(response, 413, TOO_LARGE);
    const frame = readFrame(body);
    if (!frame) return sendJson(response, 400, NOT_JSON_RPC);
    const first = frame.messages[0]!;
    const header = contradictedHeader(request, first);
    if (header)
      return sendJson(
        response,
        400,
        errorFor(first, ERROR.headerMismatch, `${header} differs from the body.`),
      );

    const id = request.headers["mcp-session-id"] as string | undefined;
    if (id !== undefined) {
      const known = this.#bySession.get(id);
      return known ? known.post(frame, response) : refuse(response, 404, "This session has ended.");
    }
    const opensSession = first.method === "initialize";
    if (!opensSession && first.revision === undefined)
      return refuse(response, 400, "The Mcp-Session-Id header is missing.");
    const [sessions, key] = opensSession ? [this.#bySession, randomUUID()] : [this.#byPath, path];
    const session = sessions.get(key) ?? this.#begin(sessions, key);
    if (!session)
      return refuse(response, 503, `The proxy is stopping, or has its ${MAX_CONNECTIONS} connections.`);
    if (opensSession) response.setHeader("mcp-session-id", key);
    session.post(frame, response);
  }

  #begin(sessions: Map<string, HttpSession>, key: string): HttpSession | undefined {
    if (this.#proxy.interrupted.aborted) return undefined;
    if (this.#bySession.size + this.#byPath.size >= MAX_CONNECTIONS) {
      const idle = [...this.#bySession].filter(([, { idleSince }]) => idleSince !== undefined);
      const [longest] = idle.sort(([, a], [, b]) => a.idleSince! - b.idleSince!);
      if (!longest) return undefined;
      void this.#end(this.#bySession, longest[0]);
    }
    const session = new HttpSession(this.#proxy);
    sessions.set(key, session);
    void session.relay.serverEnded.then(({ message }) => {
      if (sessions.get(key) !== session) return undefined;
      log(message);
      return sessions === this.#bySession ? this.#end(sessions, key) : session.close();
    });
    return session;
  }

  async #end(sessions: Map<string, HttpSession>, key: string): Promise<void> {
    const closing = sessions.get(key)?.close();
    if (!closing) return;
    sessions.delete(key);
    this.#closing.add(closing);
    await closing;
    this.#closing.delete(closing);
  }
}

/** Resolves when the proxy has been interrupted and every run is finished. */
export async function serveHttp(proxy: Proxy, port: number): Promise<void> {
  const connections = new Connections(proxy);
  const server = createServer({ keepAliveTimeout: 75_000 }, (request, response) => {
    connections.handle(request, response).catch((error: unknown) => {
      log(`A request failed: ${messageOf(error)}`);
      response.destroy();
    });
  });
  const interrupted = once(proxy.interrupted, "abort");
  await once(server.listen(port, HOST), "listening").catch((error: unknown) => {
    throw new InputError(`Could not listen on port ${port}: ${messageOf(error)}`);
  });
  log(`Guarding MCP at http://${HOST}:${(server.address() as AddressInfo).port}/mcp`);
  const sweep = setInterval(() => connections.endIdle(), SWEEP_MS);
  await interrupted;
  clearInterval(sweep);
  await connections.close();
  server.close();
  server.closeAllConnections();
}
