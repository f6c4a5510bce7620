import type { Command } from "commander";
import type { CheckFlags } from "../../testing/run-check.ts";
import { grade, repeatable, reporterOption, sourceOption } from "../grading.ts";

export function register(program: Command): void {
  program
    .command("check")
    .description("apply rules or a plan to recorded runs")
    .argument("[files...]", "traces or chat transcripts")
    .option("--rules <file>", "the rules to apply")
    .option("--plan <file>", "a plan, in JSON or YAML, that each run should have followed")
    .addOption(sourceOption("read the runs from here, not from files", ["signoz"]))
    .addOption(repeatable("--service <name>", "with --source: the agent's service; may be repeated"))
    .option("--since <period>", "with --source: how far back to go, such as 30m or 7d (default: 24h)")
    .addOption(reporterOption())
    .option("--config <file>", "the settings (default: spanwarden.yaml)")
    .action(async (files: string[], flags: CheckFlags) => {
      const { runCheck } = await import("../../testing/run-check.ts");
      await grade((interrupt) => runCheck(files, flags, interrupt));
    });
}
