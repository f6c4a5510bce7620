import { type Command, Option } from "commander";
import { withGuardOptions, withReporter, withSignature } from "../operating/options.ts";
import type { RunsAction, RunsFlags } from "../operating/runs.ts";

export function register(program: Command): void {
  const runs = program.command("runs").description("look at, steer and tidy the guard's runs");
  const add = (name: RunsAction, description: string): Command =>
    runs
      .command(name)
      .description(description)
      .action(async function (this: Command) {
        await (await import("../operating/runs.ts")).runs(name, this.args, this.opts<RunsFlags>());
      });

  add("list", "list runs, newest first")
    .addOption(
      new Option("--status <status>", "only these").choices(["running", "paused", "completed", "stopped"]),
    )
    .option("--agent <name>", "only this agent's")
    .option("--limit <count>", "how many", "20");
  add("show", "show a run's decisions and checkpoints").argument("<run>");
  add("export", "print a run's journal as JSON Lines").argument("<run>");
  add("figures", "show figures on recoveries, pauses and rules");
  withSignature(add("settle", "say how a call of unknown outcome, or an undo, ended"))
    .argument("<run>")
    .argument("<call>")
    .addOption(new Option("--succeeded", "it took effect").conflicts("failed"))
    .option("--failed", "it had no effect, so it may be tried again")
    .option("--result <json>", "what it returned, for rules that read it");
  withSignature(add("rollback", "roll a run back"))
    .argument("<run>")
    .requiredOption("--checkpoint <id>", 'a checkpoint from "runs show"');
  withSignature(add("stop", "end a run")).argument("<run>");
  add("prune", "delete old runs that have ended and have nothing to settle").requiredOption(
    "--older-than <age>",
    "how long ago they ended, such as 30d, 12h, 45m or 0s",
  );
  for (const command of runs.commands)
    withGuardOptions(command.name() === "export" ? command : withReporter(command));
}
