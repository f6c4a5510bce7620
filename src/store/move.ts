// Moves an embedded store into PostgreSQL.
import { existsSync } from "node:fs";
import path from "node:path";
import type Database from "better-sqlite3";
import type { PoolClient } from "pg";
import { InputError } from "../input/input-error.ts";
import { messageOf } from "../run/values.ts";
import { inTransaction, openPool } from "./postgres-schema.ts";
import { openDatabase, STORE_FILE } from "./sqlite-file.ts";

const BATCH_ROWS = 2000;
const BATCH_CHARACTERS = 8_000_000;
const UNIQUE_VIOLATION = "23505";

/** A run that went on in both stores could make the same irreversible call in each. */
const CLOSE_TO_WRITES = `CREATE TRIGGER IF NOT EXISTS moved BEFORE INSERT ON journal
  BEGIN SELECT RAISE(ABORT, 'this store has been moved to PostgreSQL; use --store or SPANWARDEN_STORE'); END`;

const TABLES = [
  {
    select: "SELECT id, status, agent, started_at, ended_at, waiting, summary FROM runs",
    insert:
      "INSERT INTO spanwarden_runs SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::bigint[], $5::bigint[], $6::boolean[], $7::text[])",
  },
  {
    select: "SELECT run_id, position, body FROM journal WHERE run_id <> '' ORDER BY cursor",
    insert:
      "INSERT INTO spanwarden_journal (run_id, position, body) SELECT * FROM unnest($1::text[], $2::integer[], $3::text[])",
  },
  {
    select: "SELECT id, run_id FROM approvals",
    insert: "INSERT INTO spanwarden_approvals SELECT * FROM unnest($1::text[], $2::text[])",
  },
  {
    select: "SELECT name, total FROM counts ORDER BY name",
    insert: `INSERT INTO spanwarden_counts SELECT * FROM unnest($1::text[], $2::float8[])
             ON CONFLICT (name) DO UPDATE SET total = spanwarden_counts.total + excluded.total`,
  },
];

async function copyTable(
  from: Database.Database,
  to: PoolClient,
  { select, insert }: (typeof TABLES)[number],
): Promise<number> {
  let batch: unknown[][] = [];
  let [copied, characters] = [0, 0];
  const flush = async (): Promise<void> => {
    if (batch[0])
      await to.query(
        insert,
        batch[0].map((_, column) => batch.map((row) => row[column])),
      );
    [batch, characters] = [[], 0];
  };
  for (const row of from.prepare<[], unknown[]>(select).raw().iterate()) {
    copied++;
    characters += String(row.at(-1)).length;
    if (batch.push(row) >= BATCH_ROWS || characters > BATCH_CHARACTERS) await flush();
  }
  await flush();
  return copied;
}

/** All or nothing. The SQLite file stays readable, but takes no more entries. Gives the number of runs. */
export async function moveToPostgres(folder: string, url: string): Promise<number> {
  const file = path.join(folder, STORE_FILE);
  if (!existsSync(file)) throw new InputError([{ place: { file }, message: "There is no store here." }]);
  const pool = await openPool(url);
  const database = await openDatabase(folder);
  // Once the commit has been sent it may have happened, and a store that was closed before stays closed.
  let mayReopen = !database.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'moved'").get();
  try {
    database.pragma("synchronous = FULL");
    database.exec(CLOSE_TO_WRITES);
    return await inTransaction(pool, async (client) => {
      const counts: number[] = [];
      for (const table of TABLES) counts.push(await copyTable(database, client, table));
      mayReopen = false;
      return counts[0]!;
    });
  } catch (error) {
    if (mayReopen) database.exec("DROP TRIGGER IF EXISTS moved");
    const { code, detail } = error as { code?: string; detail?: string };
    const cause =
      code === UNIQUE_VIOLATION
        ? `PostgreSQL already has one of these runs. ${detail}`
        : `${messageOf(error)}.`;
    throw new InputError(
      `The store was not moved: ${cause} ${file} is ${mayReopen ? "unchanged" : "whole, and closed to new entries"}.`,
    );
  } finally {
    database.close();
    await pool.end();
  }
}
