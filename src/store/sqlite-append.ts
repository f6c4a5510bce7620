// Appends that come in one turn of the event loop share a commit, and so a sync.
import { setImmediate } from "node:timers";
import type Database from "better-sqlite3";
import type { Append, Mark, Store } from "./store.ts";

interface Queued {
  entry: Append;
  resolve: (mark: Mark | undefined) => void;
  reject: (error: unknown) => void;
}

export function appender(database: Database.Database): Store["append"] {
  const selectEntry = database.prepare("SELECT 1 FROM journal WHERE cursor = ?").pluck();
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

  function write({ runId, position, after, body, row, approvalIds = [], counts }: Append): Mark | undefined {
    if (after !== undefined && !selectEntry.get(Number(after))) return undefined;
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
  }
  const writeAll = database.transaction((batch: Queued[]) => batch.map(({ entry }) => write(entry)));

  function commit(batch: Queued[]): (Mark | undefined)[] {
    if (!batch.some(({ entry }) => entry.sync)) return writeAll.immediate(batch);
    database.exec("PRAGMA synchronous = FULL");
    try {
      return writeAll.immediate(batch);
    } finally {
      database.exec("PRAGMA synchronous = NORMAL");
    }
  }

  function settle(batch: Queued[]): void {
    try {
      commit(batch).forEach((mark, index) => batch[index]!.resolve(mark));
    } catch (error) {
      // A fault of the store itself fails them all. Only one entry's own fault is worth finding.
      const ownFault =
        batch.length > 1 && /^SQLITE_(?:CONSTRAINT|TOOBIG)/.test(`${(error as { code?: string }).code}`);
      for (const queued of batch) {
        if (ownFault) settle([queued]);
        else queued.reject(error);
      }
    }
  }

  const queue: Queued[] = [];
  return (entry) =>
    new Promise((resolve, reject) => {
      if (queue.push({ entry, resolve, reject }) === 1) setImmediate(() => settle(queue.splice(0)));
    });
}
