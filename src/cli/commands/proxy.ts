import type { Command } from "commander";
import type { ProxyFlags } from "../proxy.ts";

export function register(program: Command): void {
  program
    .command("proxy")
    .description("guard an MCP server, with no change to the agent; one connection is one run")
    .usage("[options] -- <command...>")
    .argument("[command...]", "the server to start, with its arguments")
    .option("--rules <file>", "the rule file")
    .option("--plan <file>", "a plan that each run is held to")
    .option("--data <dir>", "the folder of the store (default: .spanwarden)")
    .option("--store <url>", "a postgres:// address (default: SPANWARDEN_STORE)")
    .option("--upstream <url>", "a Streamable HTTP server, in place of a command")
    .option(
      "--header <header>",
      "a header for it, such as 'Authorization: Bearer ${TOKEN}'; may be repeated",
      (header: string, earlier?: string[]) => [...(earlier ?? []), header],
    )
    .option("--port <port>", "serve agents by Streamable HTTP on 127.0.0.1, not stdio; 0 takes any free port")
    .option("--max-budget <amount>", "the most that any run may spend without an approval")
    .option("--approval-timeout <seconds>", "when an unanswered approval counts as rejected (default: 3600)")
    .option("--shadow", "record decisions, and block nothing")
    .option("--config <file>", "the settings file (default: spanwarden.yaml)")
    .action(async (command: string[], flags: ProxyFlags) =>
      (await import("../proxy.ts")).proxy(command, flags),
    );
}
