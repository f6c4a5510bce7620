// What operators do with a store, by command and through the dashboard's routes, on SQLite and PostgreSQL.
import { once } from "node:events";
import path from "node:path";
import { createWarden } from "spanwarden";
import WebSocket from "ws";
import { guardedFlight, RULES } from "../flight.mjs";
import { atExit, folder } from "../scratch.mjs";
import { serve } from "../servers.mjs";
import { count, repeat } from "../timing.mjs";
import { command, tenfold, testSupport } from "./tenfold.mjs";

const AT_ONCE = 20;
const ENTRIES_IN_A_FLIGHT = 10;
const LOOKUPS = {
  tools: { lookup: { effect: "read" } },
  rules: [{ id: "ask", require: "!has(args.ask)", score: 40 }],
};

const postgres = await (await testSupport("postgres")).startPostgres().catch((error) => {
  console.log(`  PostgreSQL is skipped: ${error.message}`);
});
// PostgreSQL runs detached, so Ctrl-C would not reach it.
let stopped;
const stopPostgres = () => (stopped ??= postgres?.stop());
atExit(stopPostgres);

const inCrowds = (total, work) =>
  repeat(total / AT_ONCE, () => Promise.all(Array.from({ length: AT_ONCE }, work)));

async function using(options, work) {
  const warden = await createWarden(options);
  await work(warden);
  await warden.close();
}

async function readFeed(url, entries) {
  const socket = new WebSocket(`${url}/v1/live?after=0`, { headers: { authorization: "Bearer operator" } });
  socket.on("message", (text) => JSON.parse(text).type === "entry" && --entries === 0 && socket.close());
  await once(socket, "close");
}

/** A served store. `options` opens it in the library, and `run` gives a command on it. */
async function place(rules, store) {
  const cwd = folder();
  const flags = store ? ["--store", store] : [];
  const run = (line, prints) => command([line, ...flags].join(" "), { cwd, prints });
  const server = await serve(cwd, rules, flags);
  await server.get("/healthz");
  return { ...server, run, options: { rules, data: path.join(cwd, ".spanwarden"), store } };
}

async function measure(name, newStore) {
  await tenfold(200, `four-step runs in ${name}`, async (runs) => {
    const { options, run, get, url, stop } = await place(RULES, await newStore());
    return {
      "library, one at a time, a tenth as many": () =>
        using(options, (warden) => repeat(runs / 10, () => guardedFlight(warden))),
      [`library, ${AT_ONCE} at once`]: () =>
        using(options, (warden) => inCrowds(runs, () => guardedFlight(warden))),
      "GET /v1/runs": () => get("/v1/runs"),
      "GET /v1/runs, with a filter that nothing passes": () => get("/v1/runs?status=stopped"),
      "GET /v1/figures": () => get("/v1/figures"),
      "/v1/live, from the beginning": () => readFeed(url, runs * ENTRIES_IN_A_FLIGHT),
      "runs list, all of them": run(`runs list --limit ${runs * 2}`),
      "runs prune": run("runs prune --older-than 0s", new RegExp(count(runs + runs / 10))),
      after: stop,
    };
  });

  await tenfold(500, `calls in one run in ${name}`, async (calls) => {
    const { options, run, get, stop } = await place(LOOKUPS, await newStore());
    const lookUp = (long, id) => long.call("lookup", { id }, () => ({ id, total: 40, note: "A blue mug" }));
    return {
      library: () =>
        using(options, async (warden) => {
          const long = await warden.startRun({ id: "long" });
          await repeat(calls, (id) => lookUp(long, id));
        }),
      "library, resuming it for one call": () =>
        using(options, async (warden) => lookUp(await warden.resumeRun("long"), calls)),
      "GET /v1/runs/:id, first time": () => get("/v1/runs/long"),
      "GET /v1/runs/:id, again": () => get("/v1/runs/long"),
      "GET /v1/runs/:id/journal, last page": () => get(`/v1/runs/long/journal?from=${calls * 2 - 200}`),
      "runs show": run("runs show long"),
      "runs export": run("runs export long"),
      "runs rollback, to the start": run("runs rollback long --checkpoint 0"),
      after: stop,
    };
  });

  await tenfold(100, `paused runs in ${name}`, async (runs) => {
    const { run, get, post, stop } = await place(LOOKUPS, await newStore());
    const pause = async () =>
      post(`/v1/runs/${(await post("/v1/runs", {})).id}/calls`, {
        callId: "1",
        tool: "lookup",
        args: { ask: 1 },
      });
    await inCrowds(runs, pause);
    return { "GET /v1/approvals": () => get("/v1/approvals"), approve: run("approve"), after: stop };
  });
}

try {
  await measure("SQLite", () => undefined);
  if (postgres) {
    await measure("PostgreSQL", postgres.newDatabase);
    await tenfold(200, "four-step runs", async (runs) => {
      const cwd = folder();
      await using({ rules: RULES, data: cwd }, (warden) => inCrowds(runs, () => guardedFlight(warden)));
      return {
        "store move": command(`store move --data . --store ${await postgres.newDatabase()}`, { cwd }),
      };
    });
  }
} finally {
  await stopPostgres();
}
