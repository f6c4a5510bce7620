// Times `spanwarden serve` beside a bare Fastify route that commits one row to SQLite.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { PLAN, RULES, STEPS } from "./flight.mjs";
import { folder } from "./scratch.mjs";
import { serve, startServer } from "./servers.mjs";
import { median, ms, race, times } from "./timing.mjs";

const cwd = folder();
const AT_ONCE = 64;

const FLOOR = `
import Database from "better-sqlite3";
import Fastify from "fastify";
const database = new Database("floor.db");
database.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; CREATE TABLE journal (body TEXT)");
const insert = database.prepare("INSERT INTO journal VALUES (?)");
const app = Fastify().post("/*", async ({ body }) => ({ id: insert.run(JSON.stringify(body)).lastInsertRowid, decision: "allow" }));
console.log(await app.listen({ host: "127.0.0.1", port: 0 }));`;

/** Ten requests. Only the guard syncs one of them to disk. */
async function flight(post, onDecision = () => {}) {
  const run = `/v1/runs/${(await post("/v1/runs", { plan: PLAN })).id}`;
  for (const { tool, args, result } of STEPS) {
    const began = performance.now();
    assert.equal((await post(`${run}/calls`, { callId: tool, tool, args })).decision, "allow");
    onDecision(tool, performance.now() - began);
    await post(`${run}/calls/${tool}/result`, { ok: true, result });
  }
  await post(`${run}/finish`, {});
}

writeFileSync(path.join(cwd, "floor.mjs"), FLOOR);
const servers = {
  ours: (await serve(cwd, RULES)).post,
  floor: (await startServer(cwd, ["floor.mjs"])).post,
};
const forEach = (make) =>
  Object.fromEntries(Object.entries(servers).map(([name, post]) => [name, make(post, name)]));

const crowd = (post) => () =>
  Promise.all(
    Array.from({ length: AT_ONCE }, async () => {
      for (let run = 0; run < 4; run++) await flight(post);
    }),
  );
const { ours, floor } = await race(forEach(crowd), { repeats: 1 });
const rate = (total) => `${Math.round((AT_ONCE * 4 * 10 * 1000) / total)} requests a second`;
console.log(
  `${AT_ONCE} runs at once: ${rate(ours)}; the bare route ${rate(floor)} (${times(floor / ours)} its rate)`,
);

const decisions = forEach(() => ({ plain: [], synced: [] }));
const note = (name) => (tool, took) =>
  decisions[name][tool === "book_flight" ? "synced" : "plain"].push(took);
await race(
  forEach((post, name) => () => flight(post, note(name))),
  { repeats: 30 },
);
console.log(
  `One decision over HTTP: ${ms(median(decisions.ours.plain))}, ${ms(median(decisions.ours.synced))} when synced;` +
    ` the bare route ${ms(median(decisions.floor.plain))}`,
);
process.exit();
