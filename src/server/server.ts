import type { AddressInfo } from "node:net";
import websocket from "@fastify/websocket";
import Fastify, { type FastifyError, type FastifyInstance, type FastifyReply } from "fastify";
import { GuardError, STATUS_OF_CODE } from "../guard/guard-error.ts";
import type { Guard } from "../guard/guard.ts";
import { MAX_ID_LENGTH, MAX_REQUEST_BYTES, parseRequest } from "../guard/requests.ts";
import { InputError } from "../input/input-error.ts";
import { messageOf } from "../run/values.ts";
import type { Connection } from "../signoz/connection.ts";
import { SuiteHistory } from "../testing/history/reader.ts";
import { type Access, siteCheck, tokenCheck } from "./access.ts";
import { dashboardRoutes, type Scene, servePage } from "./dashboard.ts";
import { drainer } from "./drain.ts";
import { feed, liveQuery } from "./live.ts";
import { withLoadLimit } from "./load-limit.ts";
import { openApiDocument } from "./openapi.ts";
import { resultViewer } from "./result-views.ts";
import type { Asked, Route } from "./route.ts";
import { guardRoutes } from "./routes.ts";
import { suiteRoutes } from "./suite-routes.ts";
import type { Tokens } from "./tokens.ts";

const EXPIRY_SWEEP_MS = 2000;
const RECEIVE_TIMEOUT_MS = 60_000;
const INTERNAL_ERROR_CLOSE = 1011;

export interface ServerOptions {
  guard: Guard;
  tokens: Tokens;
  host: string;
  /** 0 takes any free port. */
  port: number;
  publicUrl?: string | undefined;
  /** The folder in which `test` records its suites. */
  data?: string | undefined;
  /** For links to traces. */
  signoz?: Connection | undefined;
  /** Scenes that the page may start. Only the demo has any. */
  scenes?: readonly Scene[] | undefined;
}

export interface Server {
  url: string;
  /** Finishes the requests under way. The guard stays open. */
  close(): Promise<void>;
}

function asGuardError(error: FastifyError | GuardError): GuardError {
  if (error instanceof GuardError) return error;
  if (error.statusCode === 413)
    return new GuardError("too_large", "The request is larger than the limit of 16 MiB.");
  if (error.statusCode !== undefined && error.statusCode < 500)
    return new GuardError("bad_request", error.message);
  console.error(error);
  return new GuardError("unavailable", "The guard failed, so nothing was decided. Its log has the cause.");
}

function sendError(error: FastifyError | GuardError, _request: unknown, reply: FastifyReply): void {
  const { code, message } = asGuardError(error);
  if (code === "unauthorized") void reply.header("www-authenticate", "Bearer");
  if (code === "unavailable") void reply.header("retry-after", "1");
  void reply.code(STATUS_OF_CODE[code]).send({ error: code, message });
}

/** Any body is JSON, whatever its type says; tokens, not content types, keep browsers' forms out. */
async function parseBody(_request: unknown, text: string): Promise<unknown> {
  try {
    return text === "" ? undefined : JSON.parse(text.trimStart());
  } catch (error) {
    throw new GuardError("bad_request", `The body is not JSON: ${messageOf(error)}`);
  }
}

function addRoute(app: FastifyInstance, { method, path, access, status = 200, handle }: Route): void {
  app.route({
    method,
    url: path,
    config: { access },
    handler: async ({ params, query, body, headers }, reply) => {
      const gone = (): AbortSignal => {
        const controller = new AbortController();
        reply.raw.once("close", () => controller.abort());
        return controller.signal;
      };
      const answer = await handle({ params: params as Asked["params"], query, body, headers, gone });
      void reply.code(status).header("cache-control", "no-store");
      if (answer instanceof Uint8Array) void reply.type("application/json; charset=utf-8");
      return answer ?? { ok: true };
    },
  });
}

async function createApp({
  guard,
  tokens,
  host,
  publicUrl,
  data,
  signoz,
  scenes = [],
}: ServerOptions): Promise<FastifyInstance> {
  const app = Fastify({
    bodyLimit: MAX_REQUEST_BYTES,
    requestTimeout: RECEIVE_TIMEOUT_MS,
    // Percent-encoding takes up to nine characters for one.
    routerOptions: { maxParamLength: MAX_ID_LENGTH * 9 },
    frameworkErrors: sendError,
  });
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "string" }, parseBody);
  app.setErrorHandler(sendError);
  app.setNotFoundHandler(({ method, url }) => {
    throw new GuardError("not_found", `There is no route ${method} ${url.split("?")[0]}. See /openapi.json.`);
  });
  const handleProtocols = (offered: Set<string>): string | false => offered.has("spanwarden") && "spanwarden";
  await app.register(websocket, { options: { maxPayload: 1024, handleProtocols } });

  const [checkSite, checkToken] = [siteCheck(host, publicUrl), tokenCheck(tokens)];
  app.addHook("onRequest", ({ headers, routeOptions }, _reply, done) => {
    checkSite(headers);
    checkToken(headers, (routeOptions.config as { access?: Access }).access ?? "none");
    done();
  });

  const history = data === undefined ? undefined : new SuiteHistory(data);
  const routes = [
    ...guardRoutes(guard),
    ...dashboardRoutes(guard, scenes, signoz),
    ...(history ? suiteRoutes(history, resultViewer(data!)) : []),
  ];
  for (const route of withLoadLimit(routes)) addRoute(app, route);
  await servePage(app);
  app.get("/openapi.json", async () => openApiDocument(routes));
  app.get("/v1/live", { websocket: true, config: { access: "operator" } }, async (socket, { query }) => {
    try {
      await feed(socket, guard.operator, history, parseRequest(liveQuery, query).after);
    } catch (error) {
      socket.close(INTERNAL_ERROR_CLOSE, error instanceof GuardError ? error.code : "error");
    }
  });
  return app;
}

export async function startServer(options: ServerOptions): Promise<Server> {
  const { guard, host, port } = options;
  const app = await createApp(options);
  const drain = drainer(app);
  try {
    await app.listen({ host, port });
  } catch (error) {
    const inUse = (error as NodeJS.ErrnoException).code === "EADDRINUSE";
    throw new InputError(
      inUse
        ? `Port ${port} is in use. Choose another with --port.`
        : `Cannot listen on ${host}:${port}: ${messageOf(error)}`,
    );
  }
  // A failing store shows in /healthz and in every answer, and the next sweep tries again.
  const sweeper = setInterval(() => void guard.operator.expireApprovals().catch(() => {}), EXPIRY_SWEEP_MS);
  const bound = app.server.address() as AddressInfo;
  return {
    url: `http://${bound.family === "IPv6" ? `[${bound.address}]` : bound.address}:${bound.port}`,
    async close() {
      clearInterval(sweeper);
      guard.stopWaiting();
      await drain();
    },
  };
}
