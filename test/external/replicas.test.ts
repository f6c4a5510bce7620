import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { freePort } from "../support/free-port.ts";
import { guardApi, serve } from "../support/guard.ts";
import { startPostgres } from "../support/postgres.ts";

const [RUNS, RACERS, LEAST_CALLS, KILLS, KILLS_PER_CRASH] = [4, 3, 1000, 100, 20];

/** Seeded, so that a failure can be run again with the same choices. */
function randomFrom(seed: number) {
  return (below: number) => (seed = (seed * 48_271) % 2_147_483_647) % below;
}

test(
  "three replicas that race, die and lose their database run no call twice and lose no event",
  { timeout: 900_000 },
  async () => {
    // The store has to sync its commits even where the server is set not to.
    const postgres = await startPostgres("-c synchronous_commit=off -c wal_writer_delay=5s");
    onTestFinished(() => postgres.stop());
    const args = ["--store", await postgres.newDatabase()];
    const ports = [await freePort(), await freePort(), await freePort()];
    const replicas = await Promise.all(ports.map((port) => serve({ port, args })));
    const apis = ports.map((port) => guardApi(`http://127.0.0.1:${port}`));
    const random = randomFrom(8);

    let outages = 0;
    const tryAny = async (route: string, body?: object) => {
      const answer = await apis[random(3)]!.agent(route, body).catch(() => undefined);
      if (answer && answer.status < 500) return answer;
      outages++;
      await sleep(20);
      return undefined;
    };
    const insist = async (route: string, body?: object): Promise<any> => {
      const answer = await tryAny(route, body);
      if (!answer) return insist(route, body);
      expect(answer.status, JSON.stringify(answer.body)).toBeLessThan(300);
      return answer.body;
    };

    const executed: string[] = [];
    const acknowledged: string[] = [];
    let killing = true;
    const race = async (run: string, racer: number) => {
      for (let n = 0; killing || executed.length < LEAST_CALLS; n++) {
        const call = { callId: `c${n}`, tool: "book", args: { n, price: 1 }, attempt: `${racer}` };
        let answer = await insist(`/v1/runs/${run}/calls`, call);
        // It waits for the outcome of the call before, which another racer is still reporting.
        while (answer.decision === "pause") answer = await insist(`/v1/runs/${run}/calls?wait=1`, call);
        if (answer.decision === "duplicate") continue;
        expect(answer.decision).toBe("allow");
        executed.push(`${run} ${call.callId}`);
        await insist(`/v1/runs/${run}/calls/${call.callId}/result`, { ok: true, result: n });
        const text = `${run} said ${n}`;
        if (await tryAny(`/v1/runs/${run}/events`, { type: "user_message", text })) acknowledged.push(text);
      }
    };
    const kill = async () => {
      for (let kills = 1; kills <= KILLS; kills++) {
        const victim = random(3);
        replicas[victim]!.process.child.kill("SIGKILL");
        await replicas[victim]!.process.exited;
        replicas[victim] = await serve({ port: ports[victim]!, args });
        if (kills % KILLS_PER_CRASH === 0) await postgres.crash().then(postgres.start);
        await sleep(random(60));
      }
      killing = false;
    };

    const runs = Array.from({ length: RUNS }, (_, n) => `run${n}`);
    for (const id of runs) await insist("/v1/runs", { id });
    await Promise.all([
      kill(),
      ...runs.flatMap((run) => Array.from({ length: RACERS }, (_, racer) => race(run, racer))),
    ]);

    const { rows } = await postgres.query(args[1]!, "SELECT run_id, body FROM spanwarden_journal");
    const events = rows.flatMap(({ run_id: run, body }) =>
      JSON.parse(body).events.map((event: object) => ({ run, ...event })),
    );
    const callsWith = (matches: (event: any) => boolean) =>
      events
        .filter(matches)
        .map(({ run, callId }) => `${run} ${callId}`)
        .sort();
    expect(new Set(executed).size).toBe(executed.length);
    expect(callsWith((event) => event.decision === "allow")).toEqual(executed.toSorted());
    expect(callsWith((event) => event.type === "call_ended")).toEqual(executed.toSorted());
    const texts = new Set(events.map((event) => event.text));
    expect(acknowledged.filter((text) => !texts.has(text))).toEqual([]);
    const spent = await Promise.all(runs.map(async (run) => (await insist(`/v1/runs/${run}`)).spent));
    expect(spent.reduce((a, b) => a + b)).toBe(executed.length);
    expect(outages).toBeGreaterThan(KILLS);
    console.log(
      `${executed.length} irreversible calls, ${KILLS} kills, ${KILLS / KILLS_PER_CRASH} database crashes, ${outages} failed requests`,
    );
  },
);
