import { afterAll, expect, test } from "vitest";
import WebSocket from "ws";
import { openPostgresStore } from "../../src/store/postgres.ts";
import { storeContract } from "../store/contract.ts";
import { spanwarden } from "../support/cli.ts";
import { FLIGHT_PLAN, serve, TOKENS } from "../support/guard.ts";
import { startPostgres } from "../support/postgres.ts";

const postgres = await startPostgres();
afterAll(() => postgres.stop());

storeContract(async () => {
  const url = await postgres.newDatabase();
  return () => openPostgresStore(url);
});

const hotel = { callId: "c", tool: "book_hotel", args: { price: 90 }, attempt: "x" };

test("a pause on one replica is seen live on a second and approved on a third", async () => {
  const args = ["--store", await postgres.newDatabase()];
  const [first, second, third] = await Promise.all([serve({ args }), serve({ args }), serve({ args })]);
  const socket = new WebSocket(`${second.url}/v1/live`, {
    headers: { authorization: `Bearer ${TOKENS.operator}` },
  });
  const messages: any[] = [];
  socket.on("message", (data: Buffer) => messages.push(JSON.parse(data.toString()))).on("error", () => {});
  await expect.poll(() => messages.length, { timeout: 20_000 }).toBe(1);

  await first.agent("/v1/runs", { id: "r", plan: FLIGHT_PLAN });
  const { approvalId } = (await first.agent("/v1/runs/r/calls", hotel)).body;
  const waiting = first.agent("/v1/runs/r/calls?wait=60", hotel);
  await expect.poll(() => JSON.stringify(messages), { timeout: 20_000 }).toContain(approvalId);
  expect((await third.operator(`/v1/approvals/${approvalId}`, { verdict: "approve" })).status).toBe(200);
  expect((await waiting).body.decision).toBe("allow");
  expect((await second.agent("/v1/runs/r")).body.spent).toBe(90);
  socket.terminate();
});

test("a moved store goes on in PostgreSQL, and the old one allows nothing more", async () => {
  const store = await postgres.newDatabase();
  const old = await serve();
  await old.agent("/v1/runs", { id: "r", plan: FLIGHT_PLAN });
  const { approvalId } = (await old.agent("/v1/runs/r/calls", hotel)).body;
  const views = (guard: typeof old) =>
    Promise.all(
      ["/v1/runs/r", "/v1/runs", "/v1/approvals", "/v1/figures"].map((route) => guard.operator(route)),
    );
  const before = await views(old);

  const move = () => spanwarden(["store", "move", "--data", old.data, "--store", store]);
  expect(await move()).toMatchObject({ code: 0, stdout: expect.stringContaining("Moved 1 run ") });
  expect(await move()).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/already has one of these runs.*closed to new entries/),
  });
  const refused = await old.operator(`/v1/approvals/${approvalId}`, { verdict: "approve" });
  expect(refused).toMatchObject({
    status: 503,
    body: { message: expect.stringContaining("moved to PostgreSQL") },
  });

  const moved = await serve({ env: { SPANWARDEN_STORE: store } });
  expect(await views(moved)).toEqual(before);
  await moved.operator(`/v1/approvals/${approvalId}`, { verdict: "approve" });
  expect((await moved.agent("/v1/runs/r/calls", hotel)).body.decision).toBe("allow");
});

test("a move that fails leaves the old store in use", async () => {
  const store = await postgres.newDatabase();
  const [old, other] = await Promise.all([serve(), serve({ args: ["--store", store] })]);
  for (const guard of [old, other]) await guard.agent("/v1/runs", { id: "same" });
  expect(await spanwarden(["store", "move", "--data", old.data, "--store", store])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("unchanged"),
  });
  expect((await old.agent("/v1/runs/same/calls", hotel)).body.decision).toBe("allow");
});

test("a store that cannot be opened is named, and its password is not", async () => {
  const url = await postgres.newDatabase();
  for (const store of [
    url.replace("test@", "nobody:s3cret@"),
    "postgres://a:s3cret@[",
    "mysql://a:s3cret@127.0.0.1/x",
  ]) {
    await expect(openPostgresStore(store)).rejects.toSatisfy(
      (error: Error) => error.name === "InputError" && !error.message.includes("s3cret"),
    );
  }
  await (await openPostgresStore(url)).close();
  await postgres.query(url, "INSERT INTO spanwarden_format VALUES (99)");
  await expect(openPostgresStore(url)).rejects.toThrow(/format 99.*Upgrade/);
});
