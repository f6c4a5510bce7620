import { execFile, execFileSync } from "node:child_process";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { freePort } from "./free-port.ts";

/** Debian keeps the server's programs off the PATH. */
function program(name: string) {
  const root = "/usr/lib/postgresql";
  return existsSync(root) ? path.join(root, readdirSync(root).sort().at(-1)!, "bin", name) : name;
}

/** A real PostgreSQL of its own, on loopback, which a test may crash. */
export async function startPostgres(settings = "") {
  const folder = mkdtempSync(path.join(tmpdir(), "spanwarden-pg-"));
  // PostgreSQL refuses to run as root.
  const idOf = (flag: string) => Number(execFileSync("id", [flag, "postgres"]));
  const user = process.getuid?.() === 0 ? { uid: idOf("-u"), gid: idOf("-g") } : undefined;
  if (user) chownSync(folder, user.uid, user.gid);
  const run = (name: string, ...args: string[]) =>
    promisify(execFile)(program(name), ["-D", path.join(folder, "data"), ...args], { ...user, cwd: folder });

  const port = await freePort();
  const start = () =>
    run("pg_ctl", "start", "-w", "-l", "log", "-o", `-h 127.0.0.1 -p ${port} -k ${folder} ${settings}`);
  const crash = () => run("pg_ctl", "stop", "-m", "immediate");
  await run("initdb", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-sync");
  await start();

  const urlOf = (database: string) => `postgres://test@127.0.0.1:${port}/${database}`;
  const query = async (url: string, text: string) => {
    const client = new pg.Client(url);
    await client.connect();
    return client.query(text).finally(() => client.end());
  };
  let databases = 0;
  return {
    start,
    crash,
    query,
    async newDatabase() {
      const name = `test_${++databases}`;
      await query(urlOf("postgres"), `CREATE DATABASE ${name}`);
      return urlOf(name);
    },
    async stop() {
      await crash().finally(() => rmSync(folder, { recursive: true, force: true }));
    },
  };
}
