import type { Command } from "commander";

export function register(program: Command): void {
  program
    .command("init")
    .description("write a working setup: settings, rules, a scenario, a starter agent and editor schemas")
    .argument("[folder]", "where to write it", ".")
    .action(async (folder: string) => {
      const { init } = await import("../init.ts");
      init(folder);
    });
}
