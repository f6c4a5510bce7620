import type { Command } from "commander";

export function register(program: Command): void {
  program
    .command("store")
    .description("look after the guard's store")
    .command("move")
    .description("move the embedded store into PostgreSQL, and close it to new entries")
    .option("--data <dir>", "the folder of the embedded store (default: .spanwarden)")
    .option("--store <url>", "where to move it: postgres://… (default: SPANWARDEN_STORE)")
    .option("--config <file>", "the settings file (default: spanwarden.yaml)")
    .action(async (flags: { data?: string; store?: string; config?: string }) =>
      (await import("../move-store.ts")).moveStore(flags),
    );
}
