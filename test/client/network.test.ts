import { expect, test, vi } from "vitest";
import { lossyProxy } from "../support/lossy-proxy.ts";
import { failureOf, site } from "./sites.ts";

test("with every other reply lost, each tool and undo runs once", async () => {
  const { server, open, answer, operator } = await site("remote");
  let replies = 0;
  const url = await lossyProxy(server.url, () => replies++ % 2 === 0);
  const [book, release] = [vi.fn(() => "booked"), vi.fn()];
  const run = await (await open({ url, tools: { release }, retryFor: 60 })).startRun();
  await run.call("hold", {}, () => ({ id: 1 }));
  await operator.rollBack(run.id, { checkpoint: 0 });
  await Promise.all([run.call("book", { price: 9, ask: 1 }, book), answer("approve")]);
  expect((await failureOf(run.call("book", { refuse: 1 }, book))).decision).toBe("rollback");
  await run.finish();
  for (const tool of [book, release]) expect(tool).toHaveBeenCalledOnce();
  expect((await operator.listRuns({})).runs).toMatchObject([
    { status: "completed", spent: 9, recoveries: 2, waiting: 0 },
  ]);
});

test("an allow that is never heard runs nothing, and is withdrawn later", async () => {
  const { server, open } = await site("remote");
  const url = await lossyProxy(server.url, (request) => request.includes('"callId":"lost"'));
  const run = await (await open({ url, retryFor: 0.1 })).startRun();
  const book = vi.fn();
  expect((await failureOf(run.call("book", { price: 9 }, book, { callId: "lost" }))).code).toBe(
    "unavailable",
  );
  expect(book).not.toHaveBeenCalled();
  await run.call("book", { price: 9 }, book);
  expect(await run.view()).toMatchObject({ spent: 9, unsettled: [] });
});

test("an event whose reply is lost is not counted twice", async () => {
  const { server, open, operator } = await site("remote");
  const url = await lossyProxy(server.url, (request) => request.includes("/events"));
  const run = await (await open({ url })).startRun();
  expect((await failureOf(run.modelCall({ inputTokens: 5 }))).code).toBe("unavailable");
  expect(await operator.readJournal(run.id, 1)).toHaveLength(1);
});

test("without the guard no call runs, but a booking under way returns, and is reported later", async () => {
  const { server, open } = await site("remote");
  const run = await (await open({ retryFor: 0.1 })).startRun();
  expect(await run.call("book", {}, () => server.stop().then(() => "booked"))).toBe("booked");
  const search = vi.fn();
  expect(await failureOf(run.call("search", {}, search))).toMatchObject({
    code: "unavailable",
    message: expect.stringContaining(server.url),
  });
  expect(search).not.toHaveBeenCalled();
  await server.restart();
  expect((await run.finish()).unknown).toEqual([]);
});

test("a paused call outlives a restart of the guard", async () => {
  const { server, open, answer } = await site("remote");
  const run = await (await open({ retryFor: 0 })).startRun();
  const [book, onPause] = [vi.fn(), vi.fn()];
  const call = run.call("book", { ask: 1 }, book, { onPause });
  await vi.waitUntil(() => onPause.mock.calls.length, 60_000);
  await server.stop();
  await answer("approve");
  await server.restart();
  await call;
  for (const called of [book, onPause]) expect(called).toHaveBeenCalledOnce();
});
