import { once } from "node:events";
import { readdirSync, rmSync, statSync } from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import WebSocket from "ws";
import { project, spanwarden, startSpanwarden } from "../support/cli.ts";
import { serve, TOKENS } from "../support/guard.ts";
import { httpAgent, NO_REFUND, scenario, suite } from "../testing/support.ts";
import { FLIGHT_RULES, flightRun, suiteFolders } from "./support.ts";

test("the page comes with a strict policy, and its data needs the operator's token", async () => {
  const { url, agent, operator } = await serve();
  const page = await fetch(url);
  const policy = page.headers.get("content-security-policy");
  expect(policy).toMatch(/default-src 'none'.*frame-ancestors 'none'/);
  expect(policy).not.toContain("unsafe");
  const files = [...(await page.text()).matchAll(/(?:src|href)="([^"]+)"/g)].map(([, file]) => file!);
  expect(files.sort()).toEqual(["./app.css", "./app.js", "./icon.svg"]);
  for (const file of files) expect((await fetch(new URL(file, url))).status).toBe(200);

  for (const route of [
    "/v1/setup",
    "/v1/suites",
    "/v1/suites/a",
    "/v1/suites/a/results/0",
    "/v1/runs/a/rollback",
  ]) {
    expect([(await fetch(url + route)).status, (await agent(route)).status]).toEqual([401, 403]);
  }
  expect((await operator("/v1/setup")).body).toMatchObject({
    scenes: [],
    traceLink: null,
    thresholds: { pause: 40 },
  });
  expect((await operator("/v1/demo/drift", {})).status).toBe(404);
});

test("a browser that stops reading holds no run up, and later gets every entry once", async () => {
  const { url, agent } = await serve();
  const socket = new WebSocket(`${url}/v1/live`, { headers: { authorization: `Bearer ${TOKENS.operator}` } });
  onTestFinished(() => socket.terminate());
  await once(socket, "message");
  socket.pause();
  const heard: string[] = [];
  socket.on("message", (data: Buffer) => heard.push(JSON.parse(data.toString()).runId));
  // 15 MB in all, which is more than the sockets' buffers hold.
  const [ids, title] = [Array.from({ length: 500 }, (_, index) => `run-${index}`), "漢".repeat(10_000)];
  for (const id of ids) expect((await agent("/v1/runs", { id, title })).status).toBe(201);
  socket.resume();
  await expect.poll(() => heard.filter(Boolean), { timeout: 60_000 }).toEqual(ids);
});

test("a rollback can be looked at before it is made", async () => {
  const guard = await serve({ rules: FLIGHT_RULES });
  const flight = await flightRun(guard, "trip");
  await flight.upToBooking();
  const preview = () => guard.operator(`${flight.route}/rollback?checkpoint=0`);
  expect((await preview()).body.undoes.map(({ tool, undoTool }: any) => [tool, undoTool])).toEqual([
    ["confirm_details", null],
    ["select_flight", "release_seat"],
    ["search_flights", null],
  ]);
  expect((await guard.operator(flight.route)).body.recoveries).toBe(0);
  await flight.run("book", "book_flight", { price: 189 });
  expect((await preview()).status).toBe(409);
});

test("a result has its waterfall, with tokens counted once and the offender marked, and its history", async () => {
  const { operator, data } = await serve();
  const { flags } = await httpAgent();
  for (const input of ["lookup_order", "rollup delegate:issue_refund"]) {
    await spanwarden(["test", ...flags, "--data", data], {
      cwd: suite([scenario("refund", input, [NO_REFUND])]),
    });
  }
  const { suites } = (await operator("/v1/suites")).body;
  expect(suites.map(({ counts }: any) => counts.fail)).toEqual([1, 0]);
  const route = `/v1/suites/${suites[0].id}`;
  expect((await operator(route)).body.rows).toMatchObject([{ tokens: 240, trend: ["pass", "fail"] }]);

  const { attempts } = (await operator(`${route}/results/0`)).body;
  const { history } = (await operator(`${route}/results/0/history`)).body;
  expect(history.map(({ verdict }: any) => verdict)).toEqual(["fail", "pass"]);
  expect(
    attempts[0].trace
      .slice(1)
      .map(({ depth, name, inputTokens, findings }: any) => [depth, name, inputTokens, findings]),
  ).toEqual([
    [1, "invoke_agent", undefined, undefined],
    [2, "chat", 100, undefined],
    [2, "chat", 100, undefined],
    [1, "specialist", undefined, undefined],
    [2, "invoke_agent", undefined, undefined],
    [3, "issue_refund", undefined, [0]],
  ]);

  rmSync(path.join(suiteFolders(data)[1]!, "results.jsonl"));
  for (const gone of [`${route}/results/0`, `${route}/results/1`, "/v1/suites/none"])
    expect((await operator(gone)).status).toBe(404);
});

test("a large result, which another thread lays out, is served like a small one", async () => {
  const { operator, data } = await serve();
  const { flags } = await httpAgent();
  const input = `${"lookup_order ".repeat(400)}issue_refund`;
  await spanwarden(["test", ...flags, "--data", data], {
    cwd: suite([scenario("long", input, [NO_REFUND])]),
  });
  const results = path.join(suiteFolders(data)[0]!, "results.jsonl");
  expect(statSync(results).size).toBeGreaterThan(128 * 1024);
  const route = `/v1/suites/${(await operator("/v1/suites")).body.suites[0].id}/results/0`;
  const [{ toolCalls, trace }] = (await operator(route)).body.attempts;
  expect(toolCalls).toBe(401);
  expect(trace.filter(({ findings }: any) => findings)).toMatchObject([{ name: "issue_refund" }]);
  rmSync(results);
  expect((await operator(route)).status).toBe(404);
});

test("demo --ui serves the demos' data, ends cleanly at a pause, and leaves nothing behind", async () => {
  const [cwd, scratch] = [project(), project()];
  const demo = startSpanwarden(["demo", "--ui"], { cwd, env: { TMPDIR: scratch, XDG_CONFIG_HOME: cwd } });
  const [, url, token] = await demo.printed(/Dashboard: (\S+)\/#token=(\S+)\n/);
  const ask = async (route: string, method = "GET"): Promise<any> =>
    (await fetch(url + route, { method, headers: { authorization: `Bearer ${token}` } })).json();
  expect((await ask("/v1/suites")).suites.length).toBeGreaterThan(1);
  expect((await ask("/v1/figures")).recoveries.recoveredRuns).toBeGreaterThan(1);
  const { id } = await ask("/v1/demo/drift", "POST");
  await expect.poll(async () => (await ask(`/v1/runs/${id}`)).status, { timeout: 60_000 }).toBe("paused");
  demo.child.kill("SIGINT");
  expect(await demo.exited).toMatchObject({ code: 0, stderr: "" });
  expect([...readdirSync(cwd), ...readdirSync(scratch)]).toEqual([]);
});
