// Times the embedded guard beside LangGraph, through createWarden.
import assert from "node:assert/strict";
import path from "node:path";
import Database from "better-sqlite3";
import { createWarden } from "spanwarden";
import { guardedFlight, RULES, STEPS } from "./flight.mjs";
import { installPeer } from "./peers.mjs";
import { folder, megabytesIn } from "./scratch.mjs";
import { median, millisecondsFor, ms, race, times } from "./timing.mjs";

process.env.LANGSMITH_TRACING = process.env.LANGCHAIN_TRACING_V2 = "false";
const langgraph = await import(path.join(installPeer("langgraph"), "graphs.mjs"));

/** The least that a journal must do: ten commits, one of them synced. */
function bareCommits() {
  const database = new Database(path.join(folder(), "floor.db"));
  database.exec("PRAGMA journal_mode = WAL; CREATE TABLE journal (body TEXT)");
  const insert = database.prepare("INSERT INTO journal VALUES (?)");
  return () => {
    for (let commit = 0; commit < 10; commit++) {
      if (commit === 7 || commit === 8)
        database.exec(`PRAGMA synchronous = ${commit === 7 ? "FULL" : "NORMAL"}`);
      insert.run(JSON.stringify(STEPS[commit % 4]));
    }
  };
}

async function fourSteps() {
  const warden = await createWarden({ rules: RULES, data: folder() });
  const contestants = {
    ours: () => guardedFlight(warden),
    peer: langgraph.fourSteps(path.join(folder(), "graph.db"), STEPS),
    floor: bareCommits(),
  };
  // V8 goes on compiling for about a thousand runs.
  for (const runs of ["201 to 1,100", "1,301 to 2,200"]) {
    const { ours, peer, floor } = await race(contestants);
    console.log(
      `Four-step run, synced, runs ${runs}: ${ms(ours)}; LangGraph unsynced ${ms(peer)} (${times(peer / ours)}); floor ${ms(floor)}`,
    );
  }
  await warden.close();
}

async function rollback(count = 1000) {
  const noteAt = (step) => `${step} `.padEnd(500, "x");
  const [data, peerData] = [folder(), folder()];
  const rules = { tools: { step: { effect: "read" } }, rules: [{ tool_not_called: "drift" }] };
  const warden = await createWarden({ rules, data });
  const run = await warden.startRun();
  const notes = [];
  for (let step = 0; step < count; step++) {
    await run.call("step", { step }, () => notes.push(noteAt(step)), { state: () => ({ notes }) });
  }
  const peer = await langgraph.longRun(path.join(peerData, "graph.db"), count, noteAt);

  const samples = { ours: [], rollBack: [], rollBackById: [] };
  for (let round = 0; round < 9; round++) {
    const refused = () =>
      run.call("drift", { round }, assert.fail).catch(({ state }) => assert.equal(state.notes.length, count));
    samples.ours.push(await millisecondsFor(refused));
    // An allowed call, or the fourth recovery in a row would stop the run.
    await run.call("step", {}, () => {});
    for (const way of ["rollBack", "rollBackById"]) {
      samples[way].push(
        await millisecondsFor(async () => assert.equal((await peer[way]()).length, count - 1)),
      );
    }
  }
  await warden.close();
  peer.close();
  const [ours, byHistory, byId] = Object.values(samples).map(median);
  const text = JSON.stringify({ notes });
  const { floor } = await race({ floor: () => JSON.parse(text) }, { repeats: 5 });
  console.log(
    `Rollback at step ${count}: ${ms(ours)}; LangGraph by its history ${ms(byHistory)} (${times(byHistory / ours)}),` +
      ` by a kept id ${ms(byId)} (${times(byId / ours)}); parsing the state ${ms(floor)}`,
  );
  const sizes = [megabytesIn(data), megabytesIn(peerData), text.length / 1e6].map(
    (size) => `${size.toFixed(1)} MB`,
  );
  console.log(`Storage of that run: ${sizes[0]}; LangGraph ${sizes[1]}; the state itself ${sizes[2]}`);
}

async function longRuns() {
  const rules = {
    tools: { lookup: { effect: "read" }, update: { effect: "reversible" } },
    rules: [
      { tool: "update", after: "lookup" },
      { tool: "update", require: 'latest("id", args.id).total >= args.amount && seen(args.id)' },
      { tool: "update", require: 'result_of("lookup", {"id": args.id}) != null' },
    ],
  };
  const warden = await createWarden({ rules, data: folder() });
  const costPerCall = async (count) => {
    const run = await warden.startRun();
    await run.userMessage("Update all my orders.");
    const total = await millisecondsFor(async () => {
      for (let pair = 0; pair < count / 2; pair++) {
        await run.call("lookup", { id: `order-${pair}` }, ({ id }) => ({
          order: { id, total: 40, note: "A blue mug" },
        }));
        // The oldest orders are the furthest to look back for.
        await run.call("update", { id: `order-${pair >> 3}`, amount: 5 }, () => "updated");
      }
    });
    await run.finish();
    return total / count;
  };
  const [short, long] = [[], []];
  for (let round = 0; round < 5; round++)
    [short[round], long[round]] = [await costPerCall(1000), await costPerCall(10_000)];
  await warden.close();
  console.log(
    `Cost per call: ${ms(median(short))} in a run of 1,000, ${ms(median(long))} in one of 10,000 (${times(median(long) / median(short))})`,
  );
}

await fourSteps();
await rollback();
await longRuns();
