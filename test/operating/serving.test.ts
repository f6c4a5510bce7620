import { once } from "node:events";
import { connect } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import WebSocket from "ws";
import { project, spanwarden } from "../support/cli.ts";
import { fakeEndpoint } from "../support/fake-collector.ts";
import { FLIGHT_PLAN, serve, TOKEN_ENV, TOKENS } from "../support/guard.ts";

const HOTEL = { callId: "hotel", tool: "book_hotel", args: { price: 90 } };

async function socketTo(url: string) {
  const socket = connect(Number(new URL(url).port), "127.0.0.1").on("error", () => {});
  onTestFinished(() => void socket.destroy());
  await once(socket, "connect");
  return socket.resume();
}

async function feedOf(url: string) {
  const feed = new WebSocket(`${url}/v1/live`, { headers: { authorization: `Bearer ${TOKENS.operator}` } });
  onTestFinished(() => feed.terminate());
  await once(feed, "message");
  return feed;
}

describe("at SIGTERM, serve", () => {
  test("finishes a request under way, and does not wait for a silent connection or a stalled feed", async () => {
    const { url, process } = await serve();
    const [silent, slow] = [await socketTo(url), await socketTo(url)];
    const [feed, stalled] = [await feedOf(url), await feedOf(url)];
    stalled.pause();
    const head = ["POST /v1/runs HTTP/1.1", "host: localhost", `authorization: Bearer ${TOKENS.agent}`];
    slow.write([...head, "expect: 100-continue", "content-length: 2", "", ""].join("\r\n"));
    await once(slow, "data");

    process.child.kill("SIGTERM");
    const [[code]] = await Promise.all([once(feed, "close"), once(silent, "close")]);
    expect(code).toBe(1001);
    slow.write("{}");
    expect(`${(await once(slow, "data"))[0]}`).toMatch(/^HTTP\/1.1 201/);
    expect(await process.exited).toMatchObject({ code: 0, stderr: "" });
  });
});

test("the webhook links to the server that announces the pause", async () => {
  const hook = await fakeEndpoint();
  const { url, agent } = await serve({ env: { SPANWARDEN_WEBHOOK_URL: `${hook.url}/hook` } });
  await agent("/v1/runs", { id: "trip", plan: FLIGHT_PLAN });
  await agent("/v1/runs/trip/calls", HOTEL);
  await expect.poll(() => hook.bodies("/hook"), { timeout: 60_000 }).toMatchObject([{ url: `${url}/` }]);
});

test("an operator prunes through the server, and an agent cannot", async () => {
  const { url, agent, operator } = await serve();
  for (const id of ["ended", "open"]) await agent("/v1/runs", { id });
  await agent("/v1/runs/ended/finish", {});
  expect((await agent("/v1/prune", { olderThanSeconds: 0 })).status).toBe(403);
  expect((await operator("/v1/prune", {})).status).toBe(400);
  const prune = async (age: string) =>
    (
      await spanwarden(["runs", "prune", "--older-than", age, "--url", url], {
        cwd: project(),
        env: TOKEN_ENV,
      })
    ).stdout;
  expect([await prune("1h"), await prune("0s")]).toEqual(["Deleted 0 runs.\n", "Deleted 1 run.\n"]);
  expect((await operator("/v1/runs")).body.runs).toMatchObject([{ id: "open" }]);
});
