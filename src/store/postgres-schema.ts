// Connects to PostgreSQL and brings the tables up to date.
import pg from "pg";
import { InputError } from "../input/input-error.ts";
import { messageOf } from "../run/values.ts";

const CONNECT_TIMEOUT_MS = 5000;
const QUERY_TIMEOUT_MS = 20_000;

/** The format version is the number of these that a database has had. Add to the end; never edit one. */
const MIGRATIONS = [
  `CREATE TABLE spanwarden_journal (
     run_id text COLLATE "C" NOT NULL,
     position integer NOT NULL,
     xid xid8 NOT NULL DEFAULT pg_current_xact_id(),
     serial bigint GENERATED ALWAYS AS IDENTITY,
     body text NOT NULL,
     PRIMARY KEY (run_id, position)
   );
   CREATE INDEX ON spanwarden_journal (xid, serial);
   CREATE TABLE spanwarden_runs (
     id text COLLATE "C" PRIMARY KEY,
     status text NOT NULL,
     agent text,
     started_at bigint NOT NULL,
     ended_at bigint,
     waiting boolean NOT NULL,
     summary text NOT NULL
   );
   CREATE INDEX ON spanwarden_runs (started_at, id);
   CREATE INDEX ON spanwarden_runs (started_at, id) WHERE waiting;
   CREATE INDEX ON spanwarden_runs (agent, started_at, id) WHERE agent IS NOT NULL;
   CREATE INDEX ON spanwarden_runs (status, started_at, id) WHERE status <> 'completed';
   CREATE TABLE spanwarden_approvals (id text PRIMARY KEY, run_id text COLLATE "C" NOT NULL);
   CREATE INDEX ON spanwarden_approvals (run_id);
   CREATE TABLE spanwarden_counts (name text PRIMARY KEY, total double precision NOT NULL);`,
];

export async function inTransaction<T>(
  pool: pg.Pool,
  work: (client: pg.PoolClient) => Promise<T>,
): Promise<T> {
  const client = await pool.connect();
  // A lost connection also fails the next query, which is where it is dealt with.
  client.on("error", () => {});
  try {
    await client.query("BEGIN");
    const result = await work(client);
    await client.query("COMMIT");
    return result;
  } finally {
    // Closing the connection rolls back whatever was not committed.
    client.release(true);
  }
}

async function formatOf(client: pg.Pool | pg.PoolClient): Promise<number> {
  const { rows } = await client.query<{ found: boolean }>(
    "SELECT to_regclass('spanwarden_format') IS NOT NULL AS found",
  );
  if (!rows[0]!.found) return 0;
  const version = (
    await client.query<{ version: number }>("SELECT max(version) AS version FROM spanwarden_format")
  ).rows[0]!.version;
  if (version > MIGRATIONS.length) {
    throw new Error(
      `it has format ${version}, and this Spanwarden reads up to ${MIGRATIONS.length}. Upgrade Spanwarden`,
    );
  }
  return version ?? 0;
}

async function migrate(client: pg.PoolClient): Promise<void> {
  // Replicas that start together take turns, and the later ones find the work done.
  await client.query("SELECT pg_advisory_xact_lock(hashtext('spanwarden_format'))");
  await client.query("CREATE TABLE IF NOT EXISTS spanwarden_format (version integer PRIMARY KEY)");
  for (let version = await formatOf(client); version < MIGRATIONS.length; version++) {
    await client.query(MIGRATIONS[version]!);
    await client.query("INSERT INTO spanwarden_format VALUES ($1)", [version + 1]);
  }
}

export async function openPool(url: string): Promise<pg.Pool> {
  // The address may hold a password, so no message repeats it.
  if (!/^postgres(?:ql)?:\/\//.test(url))
    throw new InputError("The store's address must start with postgres://.");
  const pool = new pg.Pool({
    connectionString: url,
    application_name: "spanwarden",
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    query_timeout: QUERY_TIMEOUT_MS,
    keepAlive: true,
  });
  // The pool drops an idle connection that breaks, and makes a new one when it needs to.
  pool.on("error", () => {});
  try {
    if ((await formatOf(pool)) < MIGRATIONS.length) await inTransaction(pool, migrate);
    return pool;
  } catch (error) {
    await pool.end();
    throw new InputError(
      `The PostgreSQL store cannot be opened: ${messageOf(error) || (error as NodeJS.ErrnoException).code}.`,
    );
  }
}
