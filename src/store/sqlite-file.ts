// Opens the SQLite file and brings its format up to date.
import { writeFileSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "better-sqlite3";
import { InputError } from "../input/input-error.ts";
import { messageOf } from "../run/values.ts";
import { makePrivateFolder } from "./private-folder.ts";

export const STORE_FILE = "guard.db";
const BUSY_TIMEOUT_MS = 10_000;

/** The format version is the number of these that a file has had. Add to the end; never edit one. */
const MIGRATIONS = [
  `CREATE TABLE journal (
     cursor INTEGER PRIMARY KEY,
     run_id TEXT NOT NULL,
     position INTEGER NOT NULL,
     body TEXT NOT NULL,
     UNIQUE (run_id, position)
   ) STRICT;
   CREATE TABLE runs (
     id TEXT PRIMARY KEY,
     status TEXT NOT NULL,
     agent TEXT,
     started_at INTEGER NOT NULL,
     ended_at INTEGER,
     waiting INTEGER NOT NULL,
     summary TEXT NOT NULL
   ) STRICT, WITHOUT ROWID;
   CREATE INDEX runs_by_start ON runs (started_at, id);
   CREATE INDEX runs_waiting ON runs (started_at, id) WHERE waiting = 1;
   CREATE INDEX runs_by_agent ON runs (agent, started_at, id) WHERE agent IS NOT NULL;
   -- Not 'running', which every run passes through: indexing that slows a short run by a quarter.
   CREATE INDEX runs_held ON runs (status, started_at, id) WHERE status IN ('paused', 'stopped');
   CREATE TABLE approvals (id TEXT PRIMARY KEY, run_id TEXT NOT NULL) STRICT, WITHOUT ROWID;
   CREATE INDEX approvals_by_run ON approvals (run_id);
   CREATE TABLE counts (name TEXT PRIMARY KEY, total REAL NOT NULL) STRICT, WITHOUT ROWID;`,
];

function migrate(database: Database.Database): void {
  const version = (): number => database.pragma("user_version", { simple: true }) as number;
  if (version() > MIGRATIONS.length) {
    throw new Error(
      `it has format ${version()}, and this Spanwarden reads up to ${MIGRATIONS.length}. Upgrade Spanwarden`,
    );
  }
  if (version() === MIGRATIONS.length) return;
  // One transaction: a crash leaves the old format whole, and a second process finds the work done.
  const upgrade = database.transaction(() => {
    for (const migration of MIGRATIONS.slice(version())) database.exec(migration);
    database.pragma(`user_version = ${MIGRATIONS.length}`);
  });
  upgrade.immediate();
}

/** SQLite does not wait for its lock when two processes switch a new file to WAL at once. */
async function switchToWal(database: Database.Database): Promise<void> {
  for (const deadline = Date.now() + BUSY_TIMEOUT_MS; ; await sleep(10)) {
    try {
      return void database.pragma("journal_mode = WAL");
    } catch (error) {
      if (!(error as { code: string }).code.startsWith("SQLITE_BUSY") || Date.now() > deadline) throw error;
    }
  }
}

export async function openDatabase(folder: string): Promise<Database.Database> {
  const file = path.join(folder, STORE_FILE);
  let database: Database.Database | undefined;
  try {
    makePrivateFolder(folder);
    // Exclusive, since closing a file that this process has open in SQLite would drop its locks.
    try {
      writeFileSync(file, "", { flag: "wx", mode: 0o600 });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    }
    database = new Database(file, { timeout: BUSY_TIMEOUT_MS });
    await switchToWal(database);
    database.pragma("synchronous = NORMAL");
    // On macOS a plain fsync stops at the drive's cache.
    database.pragma("fullfsync = ON");
    migrate(database);
    return database;
  } catch (error) {
    database?.close();
    throw new InputError([{ place: { file }, message: `The store cannot be opened: ${messageOf(error)}.` }]);
  }
}
