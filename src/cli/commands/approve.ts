import type { Command } from "commander";
import type { ApproveFlags } from "../operating/approve.ts";
import { withGuardOptions, withReporter, withSignature } from "../operating/options.ts";

export function register(program: Command): void {
  const command = program
    .command("approve")
    .description("approve or reject paused calls and plans; with no id, show what waits")
    .argument("[id]", "the approval to answer")
    .option("--reject", "reject it, which rolls the run back")
    .option("--watch", "keep waiting for more");
  withGuardOptions(withReporter(withSignature(command))).action(
    async (id: string | undefined, flags: ApproveFlags) =>
      (await import("../operating/approve.ts")).approve(id, flags),
  );
}
