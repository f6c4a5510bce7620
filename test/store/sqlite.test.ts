import { statSync } from "node:fs";
import path from "node:path";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { openSqliteStore } from "../../src/store/sqlite.ts";
import { project } from "../support/cli.ts";
import { storeContract } from "./contract.ts";

storeContract(async () => {
  const folder = project();
  return () => openSqliteStore(folder);
});

test("the store is private to its user", async () => {
  const folder = path.join(project(), "data");
  await (await openSqliteStore(folder)).close();
  expect([folder, path.join(folder, "guard.db")].map((file) => statSync(file).mode & 0o777)).toEqual([
    0o700, 0o600,
  ]);
});

test("a newer format, and a file that is no store, are refused by name", async () => {
  const newer = project();
  new Database(path.join(newer, "guard.db")).exec("PRAGMA user_version = 99").close();
  await expect(openSqliteStore(newer)).rejects.toThrow(/guard\.db: .*format 99.*Upgrade/);
  await expect(openSqliteStore(project({ "guard.db": "notes ".repeat(99) }))).rejects.toThrow(
    /guard\.db: .*not a database/,
  );
});
