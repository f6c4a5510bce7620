import type { Command } from "commander";
import type { CheckFlags } from "../../testing/run-check.ts";
import {
  conversationsOption,
  grade,
  repeatable,
  reporterOption,
  sourceOption,
  whereOption,
} from "../grading.ts";

export function register(program: Command): void {
  program
    .command("check")
    .description("apply rules or a plan to recorded runs")
    .argument("[files...]", "traces or chat transcripts")
    .option("--rules <file>", "the rules to apply")
    .option("--plan <file>", "a plan, in JSON or YAML, that each run should have followed")
    .option("--compare <file>", "earlier rules, to show what changes")
    .option("--bad <field[=value]>", "the label of a bad run: true, or a list of its wrong calls")
    .option("--good <field[=value]>", "the label of a good run: true or 1")
    .option("--group-by <field>", "give pass^k over the runs that share this field, such as a task")
    .addOption(whereOption())
    .addOption(conversationsOption().conflicts("source"))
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
