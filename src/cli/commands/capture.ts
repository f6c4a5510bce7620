import { type Command, Option } from "commander";
import type { CaptureFlags } from "../capture.ts";
import { conversationsOption, repeatable } from "../grading.ts";
import { withGuardOptions } from "../operating/options.ts";

export function register(program: Command): void {
  const command = program
    .command("capture")
    .description("turn a trace, a transcript or a guarded run into a scenario that fails on it")
    .argument("[files...]", "traces or chat transcripts (default: the guard's store)")
    .option("--run <id>", "which run")
    .option("--rules <file>", "the rules that it broke")
    .addOption(repeatable("--call <index>", "a call that was wrong, from 0; may be repeated"))
    .addOption(
      new Option("--good", "the run was right: write a scenario that passes on it").conflicts("call"),
    )
    .option("--name <name>", "the scenario's name")
    .option("--input <text>", "what the user said, in place of what was recorded")
    .addOption(conversationsOption())
    .option("--out <file>", "write the scenario to this new file");
  withGuardOptions(command).action(async (files: string[], flags: CaptureFlags) => {
    await (await import("../capture.ts")).capture(files, flags);
  });
}
