import { type Command, Option } from "commander";
import type { MutateFlags } from "../../testing/mutation/run-mutate.ts";
import { EXIT } from "../exit-codes.ts";
import { conversationsOption, repeatable, whereOption } from "../grading.ts";

export function register(program: Command): void {
  program
    .command("mutate")
    .description("seed faults in passing runs, and propose a rule for each that no rule catches")
    .argument("[files...]", "traces or chat transcripts (default: the suite's recorded results)")
    .option("--rules <file>", "the rules to put to the test")
    .addOption(repeatable("--scenarios <path>", "scenario files or folders (default: scenarios/)"))
    .addOption(repeatable("--filter <text>", "only scenarios whose name contains this; may be repeated"))
    .addOption(repeatable("--tag <tag>", "only scenarios with this tag; may be repeated"))
    .addOption(whereOption())
    .addOption(conversationsOption())
    .option("--sample <count>", "the most recorded runs to seed faults in", "200")
    .option("--per-kind <count>", "the most faults of one kind in one run", "5")
    .option("--seed <text>", "decides which runs and faults are drawn", "1")
    .option("--min-caught <share>", "exit 1 when less than this is caught", "100%")
    .addOption(
      new Option("--reporter <name>", "how to print").choices(["terminal", "json"]).default("terminal"),
    )
    .option("--data <dir>", "where the suite's results are recorded (default: .spanwarden)")
    .option("--config <file>", "the settings (default: spanwarden.yaml)")
    .action(async (files: string[], flags: MutateFlags) => {
      const { runMutate } = await import("../../testing/mutation/run-mutate.ts");
      process.exitCode = (await runMutate(files, flags)) ? EXIT.passed : EXIT.failed;
    });
}
