// A fake SigNoz with its collector and MCP server. The contract suite holds it to the real one's answers.
import { randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import type { Span } from "../../src/run/span.ts";
import { startReceiver } from "../../src/traces/receiver.ts";
import { compileFilter, onlyKeys, queryRange, Refusal, storedAttributes } from "./fake-signoz-query.ts";

const ROLES = ["signoz-viewer", "signoz-editor", "signoz-admin"];
const MCP_TOOLS = [
  "search_logs",
  "search_traces",
  "aggregate_traces",
  "get_trace_details",
  "delete_dashboard",
];

export interface FakeRequest {
  method: string;
  path: string;
  headers: IncomingHttpHeaders;
  body: any;
}

type Interference = { status: number; body?: unknown; headers?: Record<string, string> } | undefined;

export interface FakeOptions {
  /** With no user yet. Otherwise there is a viewer's key. */
  fresh?: boolean;
  /** How long the collector holds a span. `Infinity` loses it. */
  delayMs?: (span: Span) => number;
  /** May answer in SigNoz's place, or hold a request up. */
  interfere?: (request: FakeRequest) => Interference | Promise<Interference>;
}

export async function startFakeSignoz({ fresh, delayMs = () => 50, interfere }: FakeOptions = {}) {
  const spans: Span[] = [];
  const requests: FakeRequest[] = [];
  const tokens = new Set<string>();
  const [accounts, dashboards, rules]: [any[], any[], any[]] = [[], [], []];
  const key = randomBytes(32).toString("base64");
  const keys = new Map<string, any>([[key, { role: 0 }]]);
  let user = fresh ? undefined : { email: "admin@example.com", password: "Fake-Passw0rd!" };

  const need = ({ headers }: FakeRequest, role: number, permission: string) => {
    const admin = tokens.has(headers.authorization?.replace("Bearer ", "") ?? "") ? { role: 2 } : undefined;
    const who = keys.get(headers["signoz-api-key"] as string) ?? admin;
    if (!who) throw new Refusal(401, "unauthenticated");
    if (who.role < role)
      throw new Refusal(403, `service_account/1 is not authorized to perform ${permission}`);
  };
  const add = (list: any[], item: any) => {
    if (item.name && list.some(({ name }) => name === item.name)) throw new Refusal(409, "already exists");
    return list[list.push({ id: randomUUID(), ...item }) - 1];
  };

  /** Each has the least role that may use it, and gives the answer's `data`. */
  const routes: Record<string, [role: number, permission: string, (body: any, id: string) => unknown]> = {
    "POST /api/v5/query_range": [0, "traces:read", (body) => queryRange(body, spans)],
    "POST /api/v4/traces/ID/waterfall": [
      0,
      "traces:read",
      (_, id) => {
        const trace = spans.filter(({ traceId }) => traceId === id);
        if (trace.length === 0) throw new Refusal(404, "trace not found");
        return { spans: trace.map((span) => ({ span_id: span.spanId, attributes: storedAttributes(span) })) };
      },
    ],
    "GET /api/v1/roles": [2, "role:list", () => ROLES.map((name) => ({ id: `id-${name}`, name }))],
    "GET /api/v1/service_accounts": [2, "serviceaccount:list", () => accounts],
    "POST /api/v1/service_accounts": [
      2,
      "serviceaccount:create",
      ({ name }) => add(accounts, { name, status: "active", role: -1, keys: [] }),
    ],
    "POST /api/v1/service_account_roles": [
      2,
      "role:attach",
      ({ serviceAccountId, roleId }) => {
        accounts.find(({ id }) => id === serviceAccountId).role = ROLES.indexOf(roleId.slice(3));
        return { id: randomUUID() };
      },
    ],
    "POST /api/v1/service_accounts/ID/keys": [
      2,
      "key:create",
      ({ name }, accountId) => {
        const account = accounts.find(({ id }) => id === accountId);
        const made = add(account.keys, { name, key: randomBytes(32).toString("base64") });
        keys.set(made.key, account);
        return made;
      },
    ],
    "GET /api/v2/dashboards": [0, "dashboard:list", () => ({ dashboards })],
    "GET /api/v2/dashboards/ID": [0, "dashboard:read", (_, id) => dashboards.find((each) => each.id === id)],
    "POST /api/v2/dashboards": [
      1,
      "dashboard:create",
      (body) => {
        onlyKeys(body, "schemaVersion name tags spec");
        return add(dashboards, body);
      },
    ],
    "GET /api/v2/rules": [0, "rule:list", () => rules],
    "POST /api/v2/rules": [
      1,
      "rule:create",
      (body) => {
        if (!body.notificationSettings.usePolicy)
          throw new Refusal(400, "the following channels do not exist");
        return add(rules, body);
      },
    ],
  };

  function anonymous({ path, body }: FakeRequest) {
    if (path === "/api/v1/register") {
      if (user) throw new Refusal(400, "self-registration is disabled");
      if (body.password.length < 12) throw new Refusal(400, "password must be at least 12 characters long");
      user = { email: body.email, password: body.password };
      return {};
    }
    if (path === "/api/v2/sessions/context") return { orgs: user ? [{ id: "org" }] : [] };
    if (path !== "/api/v2/sessions/email_password") return undefined;
    if (body.email !== user?.email || body.password !== user?.password) {
      throw new Refusal(401, "invalid email or password");
    }
    const accessToken = randomUUID();
    tokens.add(accessToken);
    return { accessToken, expiresIn: 1799 };
  }

  function mcp(request: FakeRequest) {
    const { method, params } = request.body;
    if (method === "initialize") {
      const serverInfo = { name: "fake", version: "0" };
      return { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo };
    }
    if (method === "tools/list") {
      const tools = MCP_TOOLS.map((name) => ({
        name: `signoz_${name}`,
        inputSchema: { type: "object" },
        annotations: { readOnlyHint: !name.startsWith("delete") },
      }));
      return { tools };
    }
    try {
      need(request, 0, "traces:read");
      const found = spans.filter(compileFilter(params.arguments.filter));
      const rows = found.map((span) => ({
        name: span.name,
        group: storedAttributes(span)[params.arguments.groupBy],
      }));
      return { content: [{ type: "text", text: JSON.stringify({ rows }) }] };
    } catch (error) {
      return {
        content: [{ type: "text", text: `SigNoz API error: ${(error as Error).message}` }],
        isError: true,
      };
    }
  }

  function answer(request: FakeRequest): [number, unknown] {
    const { method, path, body } = request;
    if (path === "/api/v1/version") return [200, { version: "v0.138.0", setupCompleted: Boolean(user) }];
    if (path === "/mcp" && method !== "POST") return [405, "Method Not Allowed"];
    if (path === "/mcp")
      return body.id === undefined ? [202, ""] : [200, { jsonrpc: "2.0", id: body.id, result: mcp(request) }];
    const open = anonymous(request);
    if (open) return [200, { status: "success", data: open }];
    const [id = "ID"] = /[\da-f-]{32,}/.exec(path) ?? [];
    const route = routes[`${method} ${path.replace(id, "ID")}`];
    if (!route) return [404, "404 page not found"];
    need(request, route[0], route[1]);
    return [200, { status: "success", data: route[2](body, id) }];
  }

  async function respond(request: FakeRequest): Promise<NonNullable<Interference>> {
    try {
      const interference = await interfere?.(request);
      if (interference) return interference;
      const [status, body] = answer(request);
      return { status, body };
    } catch (error) {
      const { status = 500, message, details = [] } = error as Partial<Refusal>;
      const errors = details.map((detail) => ({ message: detail }));
      return { status, body: { status: "error", error: { message, errors } } };
    }
  }

  const server = createServer((incoming, response) => {
    void text(incoming).then(
      async (raw) => {
        const { method = "", url = "", headers } = incoming;
        const request = {
          method,
          path: url.split("?")[0]!,
          headers,
          body: raw ? JSON.parse(raw) : undefined,
        };
        requests.push(request);
        const { status, body = "", ...more } = await respond(request);
        response.writeHead(status, { "content-type": "application/json", ...more.headers });
        response.end(typeof body === "string" ? body : JSON.stringify(body));
      },
      () => {},
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const collector = await startReceiver({
    httpPort: 0,
    onLoss() {},
    onSpans(batch) {
      // Spans with one delay become visible together, as a batch does.
      for (const delay of new Set(batch.map(delayMs))) {
        const due = batch.filter((span) => delayMs(span) === delay);
        if (delay < Infinity) setTimeout(() => spans.push(...due), delay).unref();
      }
    },
  });

  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const otlpUrl = `http://127.0.0.1:${collector.httpPort}`;
  const env = {
    SIGNOZ_URL: url,
    SIGNOZ_API_KEY: key,
    OTEL_EXPORTER_OTLP_ENDPOINT: otlpUrl,
    OTEL_METRICS_EXPORTER: "none",
    OTEL_LOGS_EXPORTER: "none",
  };
  const close = async () => {
    server.close().closeAllConnections();
    await collector.close();
  };
  return { url, otlpUrl, mcpUrl: `${url}/mcp`, env, user, spans, requests, tokens, close };
}

/** One that lasts as long as the current test. */
export async function fakeSignoz(options?: FakeOptions) {
  const fake = await startFakeSignoz(options);
  onTestFinished(fake.close);
  return fake;
}
