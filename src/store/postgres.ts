import type { QueryResultRow } from "pg";
import { openPool } from "./postgres-schema.ts";
import type { Entry, Mark, RunRow, Store } from "./store.ts";

/**
 * Serials are handed out before commit, so a reader that followed them would skip a slow writer's entry.
 * It follows transaction ids instead, and only as far as the oldest one that is still running.
 */
const CURSOR = "xid || ':' || serial";
const MARK = `position, ${CURSOR} AS cursor`;
const SETTLED = "pg_snapshot_xmin(pg_current_snapshot())";
const PRUNE_BATCH = 1000;

/** One statement, so one round trip. It is always synced: a replica's answer must outlive a database crash. */
const APPEND = `
  WITH entry AS (
    INSERT INTO spanwarden_journal (run_id, position, body) SELECT $1::text, $2::integer, $3::text
    WHERE $13::text IS NULL OR $13 = (SELECT ${CURSOR} FROM spanwarden_journal WHERE run_id = $1 AND position = $2 - 1)
    ON CONFLICT DO NOTHING RETURNING ${MARK}
  ), run AS (
    INSERT INTO spanwarden_runs SELECT $1, $4, $5, $6, $7, $8, $9 FROM entry WHERE $4::text IS NOT NULL
    ON CONFLICT (id) DO UPDATE SET status = $4, ended_at = $7, waiting = $8, summary = $9
  ), approvals AS (
    INSERT INTO spanwarden_approvals SELECT id, $1 FROM entry, unnest($10::text[]) AS id
  ), counts AS (
    INSERT INTO spanwarden_counts SELECT name, amount FROM entry, unnest($11::text[], $12::float8[]) AS added (name, amount)
    ORDER BY name ON CONFLICT (name) DO UPDATE SET total = spanwarden_counts.total + excluded.total
  )
  SELECT entry.*, CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END
  FROM entry`;

const PRUNE = `
  WITH pruned AS (
    DELETE FROM spanwarden_runs WHERE id IN (
      SELECT id FROM spanwarden_runs WHERE started_at < $1 AND ended_at < $1 AND NOT waiting LIMIT ${PRUNE_BATCH} FOR UPDATE
    ) RETURNING id
  ), entries AS (
    DELETE FROM spanwarden_journal WHERE run_id IN (SELECT id FROM pruned)
  ), approvals AS (
    DELETE FROM spanwarden_approvals WHERE run_id IN (SELECT id FROM pruned)
  )
  SELECT count(*)::integer AS count FROM pruned`;

export async function openPostgresStore(url: string): Promise<Store> {
  const pool = await openPool(url);
  /** A query with a name is planned once for each connection. */
  const select = async <Row extends QueryResultRow>(
    name: string | undefined,
    text: string,
    ...values: unknown[]
  ): Promise<Row[]> => {
    // PostgreSQL's text cannot hold NUL, and no id has one.
    if (typeof values[0] === "string" && values[0].includes("\0")) return [];
    return (await pool.query<Row>({ name, text, values })).rows;
  };

  return {
    async append({ runId, position, after, body, row, approvalIds = [], counts = new Map() }) {
      const run = [row?.status, row?.agent, row?.startedAt, row?.endedAt, row?.waiting, row?.summary];
      const [mark] = await select<Mark>(
        "append",
        APPEND,
        runId,
        position,
        body,
        ...run,
        approvalIds,
        [...counts.keys()],
        [...counts.values()],
        after,
      );
      return mark && { position, cursor: mark.cursor };
    },
    async head(runId) {
      return (
        await select<Mark>(
          "head",
          `SELECT ${MARK} FROM spanwarden_journal WHERE run_id = $1 ORDER BY position DESC LIMIT 1`,
          runId,
        )
      )[0];
    },
    read: (runId, from, limit) =>
      select<Entry>(
        "read",
        `SELECT run_id AS "runId", ${MARK}, body FROM spanwarden_journal WHERE run_id = $1 AND position >= $2::bigint ORDER BY position LIMIT $3`,
        runId,
        from,
        limit,
      ),
    changes: (cursor, limit) =>
      select<Entry>(
        "changes",
        `SELECT run_id AS "runId", ${MARK}, body FROM spanwarden_journal
         WHERE (xid, serial) > ($1::xid8, $2::bigint) AND xid < ${SETTLED} ORDER BY xid, serial LIMIT $3`,
        cursor.split(":")[0],
        cursor.split(":")[1] ?? 0,
        limit,
      ),
    async latestCursor() {
      return (await select<Mark>("latest", `SELECT ${SETTLED} || ':0' AS cursor`))[0]!.cursor;
    },
    listRuns: ({ status, agent, waiting, after, limit }) =>
      select<RunRow>(
        undefined,
        `SELECT id, status, agent, started_at::float8 AS "startedAt", ended_at::float8 AS "endedAt", waiting, summary
         FROM spanwarden_runs
         WHERE ($1::text IS NULL OR status = $1) AND ($2::text IS NULL OR agent = $2) AND ($3::boolean IS NULL OR waiting = $3)
           AND ($4::bigint IS NULL OR (started_at, id) < ($4, $5))
         ORDER BY started_at DESC, id DESC LIMIT $6`,
        status,
        agent,
        waiting,
        after?.startedAt,
        after?.id,
        limit,
      ),
    async runOfApproval(id) {
      return (
        await select<{ run_id: string }>(
          "approval",
          "SELECT run_id FROM spanwarden_approvals WHERE id = $1",
          id,
        )
      )[0]?.run_id;
    },
    async counts() {
      const rows = await select<{ name: string; total: number }>(
        "counts",
        "SELECT name, total FROM spanwarden_counts",
      );
      return new Map(rows.map(({ name, total }) => [name, total]));
    },
    async prune(endedBefore) {
      for (let pruned = 0; ;) {
        const { count } = (await select<{ count: number }>(undefined, PRUNE, Math.floor(endedBefore)))[0]!;
        pruned += count;
        if (count < PRUNE_BATCH) return pruned;
      }
    },
    close: () => pool.end(),
  };
}
