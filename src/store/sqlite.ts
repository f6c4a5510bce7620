import { setImmediate as nextTurn } from "node:timers/promises";
import { appender } from "./sqlite-append.ts";
import { openDatabase } from "./sqlite-file.ts";
import type { Entry, Mark, RunRow, Store } from "./store.ts";

const ENTRY = "run_id AS runId, position, CAST(cursor AS TEXT) AS cursor, body";
/** Small enough that a guard in another process never waits long for the lock. */
const PRUNE_BATCH = 200;

export async function openSqliteStore(folder: string): Promise<Store> {
  const database = await openDatabase(folder);
  const selectHead = database.prepare<[string], Mark>(
    "SELECT position, CAST(cursor AS TEXT) AS cursor FROM journal WHERE run_id = ? ORDER BY position DESC LIMIT 1",
  );
  const selectEntries = database.prepare<[string, number, number], Entry>(
    `SELECT ${ENTRY} FROM journal WHERE run_id = ? AND position >= ? ORDER BY position LIMIT ?`,
  );
  const selectChanges = database.prepare<[number, number], Entry>(
    `SELECT ${ENTRY} FROM journal WHERE journal.cursor > ? AND run_id <> '' ORDER BY journal.cursor LIMIT ?`,
  );

  const selectLatest = database.prepare<[], number>("SELECT coalesce(max(cursor), 0) FROM journal").pluck();

  const pruneBatch = database.transaction((endedBefore: number) => {
    // A row of no run holds the highest cursor, so none is reused. AUTOINCREMENT would cost every append a page.
    database.prepare("REPLACE INTO journal VALUES (? + 1, '', 0, '')").run(selectLatest.get());
    const ids = database
      .prepare<[number, number], string>(
        "SELECT id FROM runs WHERE started_at < ? AND ended_at < ? AND waiting = 0 LIMIT " + PRUNE_BATCH,
      )
      .pluck()
      .all(endedBefore, endedBefore);
    for (const [table, column] of [
      ["journal", "run_id"],
      ["approvals", "run_id"],
      ["runs", "id"],
    ]) {
      database
        .prepare(`DELETE FROM ${table} WHERE ${column} IN (SELECT value FROM json_each(?))`)
        .run(JSON.stringify(ids));
    }
    return ids.length;
  });

  return {
    append: appender(database),
    head: async (runId) => selectHead.get(runId),
    read: async (runId, from, limit = -1) => selectEntries.all(runId, from, limit),
    changes: async (cursor, limit) => selectChanges.all(Number(cursor), limit),
    latestCursor: async () => String(selectLatest.get()),
    async listRuns({ status, agent, waiting, after, limit }) {
      const conditions = [
        status !== undefined && "status = @status",
        // Spelt out, so that SQLite sees that it may use the partial index.
        (status === "paused" || status === "stopped") && "status IN ('paused', 'stopped')",
        agent !== undefined && "agent = @agent",
        waiting !== undefined && `waiting = ${Number(waiting)}`,
        after && "(started_at, id) < (@startedAt, @id)",
      ].filter(Boolean);
      const rows = database
        .prepare<object, RunRow>(
          `SELECT id, status, agent, started_at AS startedAt, ended_at AS endedAt, waiting, summary FROM runs
           WHERE ${conditions.join(" AND ") || "TRUE"} ORDER BY started_at DESC, id DESC LIMIT @limit`,
        )
        .all({ status, agent, startedAt: after?.startedAt, id: after?.id, limit });
      return rows.map((row) => ({ ...row, waiting: Boolean(row.waiting) }));
    },
    async runOfApproval(id) {
      return database.prepare<[string], string>("SELECT run_id FROM approvals WHERE id = ?").pluck().get(id);
    },
    async counts() {
      return new Map(database.prepare<[], [string, number]>("SELECT name, total FROM counts").raw().all());
    },
    async prune(endedBefore) {
      for (let pruned = 0; ; await nextTurn()) {
        const count = pruneBatch.immediate(endedBefore);
        pruned += count;
        if (count < PRUNE_BATCH) return pruned;
      }
    },
    close: async () => void database.close(),
  };
}
