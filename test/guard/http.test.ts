// The real `serve`, over plain HTTP. Every answer is held to the server's own OpenAPI document.
import { once } from "node:events";
import http from "node:http";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, onTestFinished, test, vi } from "vitest";
import WebSocket from "ws";
import { wardenFor } from "../client/sites.ts";
import { FLIGHT_PLAN, serve, TOKENS } from "../support/guard.ts";
import { TRAVEL_RULES } from "./bench.ts";

async function described() {
  const server = await serve({ rules: TRAVEL_RULES });
  const { paths } = (await server.agent("/openapi.json")).body;
  const operations = Object.entries<any>(paths).flatMap(([path, methods]) =>
    Object.entries<any>(methods).map(([method, operation]) => ({ path, method, ...operation })),
  );
  const ajv = new Ajv2020();
  const succeeded = new Set<object>();
  const as = (role: "agent" | "operator") => async (status: number, route: string, body?: unknown) => {
    const answer = await server[role](route, body);
    expect(answer.status, `${route}: ${JSON.stringify(answer.body)}`).toBe(status);
    const operation = operations.find(
      ({ path, method }) =>
        method === (body === undefined ? "get" : "post") &&
        new RegExp(`^${path.replace(/{\w+}/g, "[^/]+")}(\\?|$)`).test(route),
    );
    const { schema } = operation.responses[status < 300 ? status : "default"].content["application/json"];
    expect(ajv.validate(schema, answer.body) || ajv.errors, route).toBe(true);
    if (status < 300) succeeded.add(operation);
    return answer.body;
  };
  return { server, operations, succeeded, agent: as("agent"), operator: as("operator") };
}

test("every route answers as it is documented", async () => {
  const { agent, operator, operations, succeeded } = await described();
  const call = (callId: string, tool: string, args = {}, query = "") =>
    agent(200, `/v1/runs/r/calls${query}`, { callId, tool, args });
  await agent(200, "/healthz");
  expect(await agent(201, "/v1/runs", { id: "r", agent: "trips" })).toEqual({ id: "r" });
  await agent(200, "/v1/runs/r/events", { type: "user_message", text: "Fly" });
  await agent(200, "/v1/runs/r/events", { type: "model_call", inputTokens: 5, outputTokens: 1 });

  expect(await call("h", "hold")).toEqual({ decision: "allow", score: 0, findings: [] });
  await agent(200, "/v1/runs/r/calls/h/result", { ok: true, result: { id: 1 }, state: [1] });
  expect(await call("h", "hold")).toMatchObject({ decision: "duplicate", result: { id: 1 } });
  await operator(200, "/v1/runs/r/rollback?checkpoint=0");
  const { undo } = await operator(200, "/v1/runs/r/rollback", { checkpoint: 0 });
  expect(await call("s", "search", {}, "?wait=100")).toMatchObject({ decision: "pause", undo });
  await agent(200, `/v1/runs/r/calls/${undo[0].callId}/result`, { ok: true });

  const { approvalId } = await call("b", "book", { ask: 1, price: 9 }, "?wait=0.01");
  expect((await operator(200, "/v1/approvals")).approvals).toMatchObject([{ id: approvalId, price: 9 }]);
  expect((await operator(200, "/v1/runs/r")).status).toBe("paused");
  const waiting = call("b", "book", { ask: 1, price: 9 }, "?wait=100");
  await operator(200, `/v1/approvals/${approvalId}`, { verdict: "approve", by: "ops", note: "fine" });
  expect((await waiting).decision).toBe("allow");
  await operator(409, `/v1/approvals/${approvalId}`, { verdict: "reject" });
  await operator(200, "/v1/runs/r/calls/b/settle", { ok: true });
  await agent(409, "/v1/runs/r/calls/b/result", { ok: false });
  await operator(409, "/v1/runs/r/rollback", { checkpoint: 0 });

  await call("w", "search", { ask: 1 });
  await agent(200, "/v1/runs/r/calls/w/cancel", {});
  expect((await call("x", "search", { refuse: 1 })).decision).toBe("rollback");
  await operator(200, "/v1/runs/r/stop", { note: "enough" });
  expect((await call("y", "search")).decision).toBe("stop");
  await agent(200, "/v1/runs/r/finish", {});
  expect(await agent(200, "/v1/runs/r")).toMatchObject({ status: "stopped", spent: 9, recoveries: 2 });

  const { id } = await agent(201, "/v1/runs", { plan: FLIGHT_PLAN });
  expect(
    (await agent(200, `/v1/runs/${id}/plan`, { plan: { ...FLIGHT_PLAN, maxBudget: 900 } })).outcome,
  ).toBe("pending");
  await operator(200, "/v1/approvals");
  const page = await operator(200, "/v1/runs?limit=1");
  expect([...page.runs, ...(await operator(200, `/v1/runs?after=${page.next}`)).runs]).toMatchObject([
    { id },
    { id: "r" },
  ]);
  expect((await operator(200, "/v1/runs/r/journal?from=1&limit=1")).entries).toMatchObject([
    { events: [{ text: "Fly" }] },
  ]);
  expect((await operator(200, "/v1/figures")).pauses.approved).toBe(1);
  const guardRoutes = operations.filter(({ path }) => /^\/(healthz|v1\/(runs|approvals|figures))/.test(path));
  expect(guardRoutes.filter((operation) => !succeeded.has(operation))).toEqual([]);
});

test("bad requests get their status, and change nothing", async () => {
  const { agent, operator, server } = await described();
  await agent(201, "/v1/runs", { id: "r" });
  await agent(200, "/v1/runs/r/calls", { callId: "a", tool: "search", args: {} });
  const before = await agent(200, "/v1/runs/r");
  const step = { id: "a", expectedTool: "a" };
  for (const plan of [
    { steps: [] },
    { steps: [step, step] },
    { steps: [{ ...step, constraints: { color: 1 } }] },
    { steps: [{ ...step, constraints: { require: "1 +" } }] },
  ])
    await agent(400, "/v1/runs", { plan });
  await agent(400, "/v1/runs", { goal: "Fly" });
  await agent(409, "/v1/runs", { id: "r" });
  await agent(400, "/v1/runs/r/events", { type: "thought" });
  await agent(400, "/v1/runs/r/calls", { tool: "search" });
  await agent(400, "/v1/runs/r/calls?wait=soon", { callId: "b", tool: "search" });
  await agent(400, "/v1/runs/r/calls", {
    callId: "b",
    tool: "search",
    args: JSON.parse("[".repeat(200) + "]".repeat(200)),
  });
  await agent(409, "/v1/runs/r/calls", { callId: "a", tool: "search", args: { other: 1 } });
  await agent(404, "/v1/runs/absent/calls", { callId: "a", tool: "search" });
  await agent(400, "/v1/runs/r/calls/a/result", { result: 1 });
  await agent(404, "/v1/runs/r/calls/absent/result", { ok: true });
  await agent(409, "/v1/runs/r/plan", { plan: FLIGHT_PLAN });
  await agent(404, "/v1/runs/absent");
  await operator(400, "/v1/approvals/x", { verdict: "yes" });
  await operator(404, "/v1/approvals/x", { verdict: "approve" });
  await operator(404, "/v1/runs/r/rollback", { checkpoint: 99 });
  await operator(400, "/v1/runs?status=asleep");

  const statusOf = async (headers: object, body = "") => {
    const request = http.request(`${server.url}/v1/runs/r/finish`, {
      method: "POST",
      headers: { authorization: `Bearer ${TOKENS.agent}`, ...headers },
    });
    const [response] = await once(request.end(body), "response");
    request.destroy();
    return response.statusCode;
  };
  expect(await statusOf({}, "{")).toBe(400);
  expect(await statusOf({ "content-length": 2 ** 24 + 1 })).toBe(413);
  expect(await statusOf({ origin: "https://example.com" })).toBe(403);
  expect(await statusOf({ host: "example.com" })).toBe(403);
  expect(await agent(200, "/v1/runs/r")).toEqual(before);
});

test("each route takes only its own token", async () => {
  const { server, operations } = await described();
  const access: Record<string, string> = {};
  for (const { path, method, security } of operations) {
    const route = path.replace(/{\w+}/g, "x");
    const admitted = [];
    for (const [role, token] of Object.entries({ ...TOKENS, nobody: "wrong" })) {
      const { status } = await fetch(server.url + route, {
        method,
        headers: { authorization: `Bearer ${token}` },
      });
      if (status !== (role === "nobody" ? 401 : 403)) admitted.push(role);
    }
    access[`${method} ${route}`] = admitted.join();
    expect(security.flatMap(Object.keys), route).toEqual(admitted.includes("nobody") ? [] : admitted);
  }
  const only = (roles: string, method: string, ...routes: string[]) =>
    Object.fromEntries(routes.map((route) => [`${method} /v1/${route}`, roles]));
  expect(access).toMatchObject({
    "get /healthz": "agent,operator,nobody",
    ...only("agent,operator", "get", "runs/x"),
    ...only(
      "agent",
      "post",
      "runs",
      ...["events", "calls", "calls/x/result", "calls/x/cancel", "plan", "finish"].map(
        (end) => `runs/x/${end}`,
      ),
    ),
    ...only("operator", "post", "approvals/x", "runs/x/calls/x/settle", "runs/x/rollback", "runs/x/stop"),
    ...only("operator", "get", "runs", "approvals", "figures", "runs/x/journal", "runs/x/rollback"),
  });
});

test("the live feed catches up from a cursor, with other processes' entries, in order and without payloads", async () => {
  const server = await serve();
  const listen = (query: string, token = TOKENS.operator) => {
    const socket = new WebSocket(`${server.url}/v1/live${query}`, [
      "spanwarden",
      `bearer.${Buffer.from(token).toString("base64url")}`,
    ]);
    onTestFinished(() => socket.on("error", () => {}).terminate());
    const messages: any[] = [];
    socket.on("message", (data: Buffer) => messages.push(JSON.parse(data.toString())));
    const until = (count: number) => vi.waitUntil(() => messages.length >= count && messages, 60_000);
    return { socket, until };
  };
  expect(String(await once(listen("", TOKENS.agent).socket, "error"))).toContain("403");

  await server.agent("/v1/runs", { id: "earlier" });
  const first = listen("");
  await first.until(1);
  const run = await (await wardenFor({ data: server.data })).startRun();
  const [hello, started] = await first.until(2);
  expect([hello, started]).toMatchObject([{ type: "hello" }, { type: "entry", runId: run.id, position: 0 }]);
  first.socket.close();

  for (let n = 0; n < 250; n++) await run.userMessage("private");
  const second = listen(`?after=${started.cursor}`);
  await run.call("book", { card: "private" }, () => "private");
  const entries = (await second.until(253)).filter(({ type }) => type === "entry");
  expect(entries.map(({ position }) => position)).toEqual(
    [...Array(entries.length).keys()].map((n) => n + 1),
  );
  expect(JSON.stringify(entries)).not.toMatch(/private|attempt/);
});
