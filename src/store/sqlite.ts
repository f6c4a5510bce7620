import { setImmediate as nextTurn } from "node:timers/promises";
import { openDatabase } from "./sqlite-file.ts";
import type { Append, Entry, Mark, RunRow, Store } from "./store.ts";

const ENTRY = "run_id AS runId, position, CAST(cursor AS TEXT) AS cursor, body";
/** Small enough that a guard in another process never waits long for the lock. */
const PRUNE_BATCH = 200;

export async function openSqliteStore(folder: string): Promise<Store> {
  const database = await openDatabase(folder);
  const insertEntry = database.prepare(
    "INSERT INTO journal (run_id, position, body) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
  );
  const saveRun = database.prepare(
    `INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
     SET status = excluded.status, ended_at = excluded.ended_at, waiting = excluded.waiting, summary = excluded.summary`,
  );
  const insertApproval = database.prepare("INSERT INTO approvals VALUES (?, ?)");
  const addCount = database.prepare(
    "INSERT INTO counts VALUES (?, ?) ON CONFLICT DO UPDATE SET total = total + excluded.total",
  );
  const selectHead = database.prepare<[string], Mark>(
    "SELECT position, CAST(cursor AS TEXT) AS cursor FROM journal WHERE run_id = ? ORDER BY position DESC LIMIT 1",
  );
  const selectEntries = database.prepare<[string, number, number], Entry>(
    `SELECT ${ENTRY} FROM journal WHERE run_id = ? AND position >= ? ORDER BY position LIMIT ?`,
  );
  const selectChanges = database.prepare<[number, number], Entry>(
    `SELECT ${ENTRY} FROM journal WHERE journal.cursor > ? ORDER BY journal.cursor LIMIT ?`,
  );

  const write = database.transaction(({ runId, position, body, row, approvalIds = [], counts }: Append) => {
    const { changes, lastInsertRowid } = insertEntry.run(runId, position, body);
    if (changes === 0) return undefined;
    if (row)
      saveRun.run(
        row.id,
        row.status,
        row.agent,
        row.startedAt,
        row.endedAt,
        Number(row.waiting),
        row.summary,
      );
    for (const id of approvalIds) insertApproval.run(id, runId);
    for (const [name, amount] of counts ?? []) addCount.run(name, amount);
    return { position, cursor: String(lastInsertRowid) };
  });

  const pruneBatch = database.transaction((endedBefore: number) => {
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
    async append(entry) {
      if (!entry.sync) return write.immediate(entry);
      database.exec("PRAGMA synchronous = FULL");
      try {
        return write.immediate(entry);
      } finally {
        database.exec("PRAGMA synchronous = NORMAL");
      }
    },
    head: async (runId) => selectHead.get(runId),
    read: async (runId, from, limit = -1) => selectEntries.all(runId, from, limit),
    changes: async (cursor, limit) => selectChanges.all(Number(cursor), limit),
    async latestCursor() {
      return String(
        database
          .prepare<[], number>("SELECT seq FROM sqlite_sequence WHERE name = 'journal'")
          .pluck()
          .get() ?? 0,
      );
    },
    async listRuns({ status, agent, waiting, after, limit }) {
      const conditions = [
        status !== undefined && "status = @status",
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
