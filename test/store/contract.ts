import { expect, onTestFinished, test } from "vitest";
import type { Append, Entry, RunRow, Store } from "../../src/store/store.ts";

const entry = (runId: string, position: number, more: Partial<Append> = {}): Append => ({
  runId,
  position,
  body: `"${runId} ${position}"`,
  sync: false,
  ...more,
});
const row = (id: string, startedAt: number, more: Partial<RunRow> = {}): RunRow => ({
  id,
  status: "running",
  agent: null,
  startedAt,
  endedAt: null,
  waiting: false,
  summary: "{}",
  ...more,
});

/** What every store must do. `newPlace` gives a way to open one new, empty store any number of times. */
export function storeContract(newPlace: () => Promise<() => Promise<Store>>) {
  const open = async (count = 1) => {
    const openOne = await newPlace();
    const stores = await Promise.all(Array.from({ length: count }, openOne));
    onTestFinished(() => Promise.all(stores.map((store) => store.close())).then(() => {}));
    return stores as [Store, ...Store[]];
  };

  test("gives back what was appended, in order, whatever the text", async () => {
    const [store] = await open();
    const id = `ü'"; --🛫`;
    const bodies = [JSON.stringify("\0 \ud800 é\\"), JSON.stringify("x".repeat(2_000_000)), "{}"];
    for (const [position, body] of bodies.entries())
      await store.append(entry(id, position, { body, sync: position === 1 }));
    const entries = await store.read(id, 0);
    expect(entries.map(({ body }) => body)).toEqual(bodies);
    expect(await store.read(id, 1, 1)).toEqual([entries[1]]);
    expect(await store.head(id)).toEqual({ position: 2, cursor: entries[2]!.cursor });
    expect([await store.head("other"), await store.head("\0"), await store.runOfApproval("\0")]).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
  });

  test("of several appends at one position one wins, and the others leave nothing", async () => {
    const stores = await open(3);
    const appends = stores.map((store, n) =>
      store.append(
        entry("r", 0, {
          body: `${n}`,
          row: row("r", 1, { summary: `${n}` }),
          approvalIds: [`a${n}`],
          counts: new Map([["c", 1.5]]),
        }),
      ),
    );
    const marks = await Promise.all(appends);
    const winner = marks.findIndex(Boolean);
    expect(marks.filter(Boolean)).toHaveLength(1);
    const [store] = stores;
    expect(await store.read("r", 0)).toMatchObject([{ body: `${winner}`, ...marks[winner] }]);
    expect(await store.listRuns({ limit: 9 })).toEqual([row("r", 1, { summary: `${winner}` })]);
    expect(await Promise.all([0, 1, 2].map((n) => store.runOfApproval(`a${n}`)))).toEqual(
      [0, 1, 2].map((n) => (n === winner ? "r" : undefined)),
    );
    expect(await store.counts()).toEqual(new Map([["c", 1.5]]));
  });

  test("an append that fails part of the way leaves nothing", async () => {
    const [store] = await open();
    await store.append(entry("r", 0, { approvalIds: ["a"] }));
    const beside = store.append(entry("other", 0));
    await expect(store.append(entry("r", 1, { approvalIds: ["a"], row: row("r", 1) }))).rejects.toThrow(
      /unique/i,
    );
    expect(await beside).toMatchObject({ position: 0 });
    expect([(await store.head("r"))?.position, await store.listRuns({ limit: 9 })]).toEqual([0, []]);
  });

  test("lists runs newest first, by filter and by page", async () => {
    const [store] = await open();
    const now = 1_800_000_000_000;
    const rows = [
      row("a", now),
      row("B", now + 1, { agent: "x" }),
      row("c", now + 1, { waiting: true }),
      row("d", now + 2),
    ];
    for (const each of rows) await store.append(entry(each.id, 0, { row: each }));
    await store.append(entry("d", 1, { row: row("d", now + 2, { status: "completed", endedAt: now + 3 }) }));
    await store.append(entry("d", 2));
    const ids = async (query: object) =>
      (await store.listRuns({ limit: 9, ...query })).map(({ id }) => id).join("");
    expect(
      await Promise.all(
        [
          {},
          { limit: 2 },
          { after: rows[2] },
          { status: "completed" },
          { agent: "x" },
          { waiting: true },
        ].map(ids),
      ),
    ).toEqual(["dcBa", "dc", "Ba", "d", "B", "c"]);
  });

  test("the feed has every entry once, in each run's order, while several writers are at work", async () => {
    const [reader, ...writers] = await open(5);
    await reader.append(entry("before", 0));
    await expect.poll(() => reader.changes("0", 9)).toHaveLength(1);
    let cursor = await reader.latestCursor();
    const writing = writers.map(async (store, n) => {
      for (let position = 0; position < 100; position++) await store.append(entry(`r${n}`, position));
    });
    const seen: Entry[] = [];
    const read = async () => {
      seen.push(...(await reader.changes(cursor, 37)));
      cursor = seen.at(-1)?.cursor ?? cursor;
      return seen.length;
    };
    await expect.poll(read, { interval: 1, timeout: 30_000 }).toBe(400);
    await Promise.all(writing);
    expect(await read()).toBe(400);
    for (const n of writers.keys()) {
      expect(seen.filter(({ runId }) => runId === `r${n}`).map(({ position }) => position)).toEqual([
        ...Array(100).keys(),
      ]);
    }
  });

  test("prunes only runs that ended in time with nothing waiting, and never reuses a cursor", async () => {
    const [store] = await open();
    const rows = [
      row("live", 1),
      row("late", 1, { endedAt: 10 }),
      row("unsettled", 1, { endedAt: 2, waiting: true }),
      row("old", 1, { endedAt: 9 }),
    ];
    for (const each of rows)
      await store.append(
        entry(each.id, 0, { row: each, approvalIds: [each.id], counts: new Map([["runs", 1]]) }),
      );
    const before = await store.head("old");
    expect(await store.prune(10)).toBe(1);
    expect([
      await store.read("old", 0),
      await store.runOfApproval("old"),
      (await store.listRuns({ limit: 9 })).length,
    ]).toEqual([[], undefined, 3]);
    const next = (after: string) => store.append(entry("old", 1, { after }));
    expect(await next(before!.cursor)).toBeUndefined();
    const { cursor } = (await store.append(entry("old", 0)))!;
    expect(cursor).not.toBe(before!.cursor);
    expect([await next(before!.cursor), await next(cursor)]).toMatchObject([undefined, { position: 1 }]);
    expect(await store.counts()).toEqual(new Map([["runs", 4]]));
  });
}
