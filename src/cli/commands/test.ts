import { type Command, Option } from "commander";
import type { TestFlags } from "../../testing/run-tests.ts";
import { grade, repeatable, reporterOption, sourceOption } from "../grading.ts";

export function register(program: Command): void {
  program
    .command("test")
    .description("run scenarios against an agent, and grade what its trace shows it did")
    .argument("[paths...]", "scenario files or folders (default: scenarios/)")
    .option("--agent-url <url>", "POST each input to this address")
    .option("--agent-command <command>", "run this command for each input")
    .option("--rules <file>", "rules that apply to every scenario")
    .addOption(repeatable("--filter <text>", "only scenarios whose name contains this; may be repeated"))
    .addOption(repeatable("--tag <tag>", "only scenarios with this tag; may be repeated"))
    .option("--shard <i/n>", "only the i-th of n equal parts")
    .option("--repeat <count>", "attempts for each scenario; all must pass, unless it has a min_pass_rate")
    .option("--baseline <file>", "compare with this baseline")
    .option("--save-baseline <file>", "save the results as a baseline")
    .addOption(
      new Option("--regrade", "grade the recorded results again, without calling the agent").conflicts(
        "repeat",
      ),
    )
    .option("--watch", "run again when a scenario, the rules or the settings change")
    .addOption(
      repeatable("--watch-path <path>", "also watch this file or folder; may be repeated").implies({
        watch: true,
      }),
    )
    .option("--concurrency <count>", "agent calls at once (default: 4)")
    .option("--timeout <seconds>", "wait this long for the reply, and again for the trace (default: 60)")
    .option("--settle <seconds>", "wait this long for more spans once a trace is complete")
    .addOption(sourceOption("where the agent's spans come from (default: receiver)"))
    .option("--otlp-port <port>", "receive spans here (default: 4318; any free port for a command)")
    .option("--otlp-grpc-port <port>", "also receive gRPC here (default: 4317, beside 4318)")
    .option("--no-judge", "skip judge checks")
    .addOption(reporterOption())
    .option("--data <dir>", "record the results here, for the dashboard (default: .spanwarden)")
    .option("--config <file>", "the settings (default: spanwarden.yaml)")
    .action(async (paths: string[], flags: TestFlags) => {
      const run = flags.watch
        ? (await import("../../testing/watch.ts")).watchTests
        : (await import("../../testing/run-tests.ts")).runTests;
      await grade((interrupt) => run(paths, flags, interrupt));
    });
}
