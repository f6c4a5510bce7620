import type { Command } from "commander";
import type { ServeFlags } from "../serve.ts";

export function register(program: Command): void {
  program
    .command("serve")
    .description("run the guard's API and the dashboard")
    .option("--port <port>", "the port; 0 takes any free one", "4700")
    .option("--host <address>", "the address to bind", "127.0.0.1")
    .option("--data <dir>", "the folder of the store (default: .spanwarden)")
    .option("--store <url>", "share runs between replicas: postgres://… (default: SPANWARDEN_STORE)")
    .option("--rules <file>", "the rule file")
    .option("--max-budget <amount>", "the most that any run may spend without an approval")
    .option("--approval-timeout <seconds>", "when an unanswered approval counts as rejected (default: 3600)")
    .option("--shadow", "record decisions, and block nothing")
    .option("--config <file>", "the settings file (default: spanwarden.yaml)")
    .action(async (flags: ServeFlags) => (await import("../serve.ts")).serve(flags));
}
