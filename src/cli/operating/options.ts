// Options that `approve` and `runs` share.
import { type Command, Option } from "commander";

export interface GuardFlags {
  data?: string;
  store?: string;
  url?: string;
  config?: string;
}

export interface ReporterFlags {
  reporter?: "terminal" | "json";
}

export function withGuardOptions(command: Command): Command {
  return command
    .option("--data <dir>", "the folder of the store (default: .spanwarden)")
    .addOption(
      new Option("--store <url>", "a postgres:// address (default: SPANWARDEN_STORE)").conflicts("data"),
    )
    .addOption(
      new Option("--url <url>", "a running guard; its token is SPANWARDEN_OPERATOR_TOKEN").conflicts([
        "data",
        "store",
      ]),
    )
    .option("--config <file>", "the settings file (default: spanwarden.yaml)");
}

export function withReporter(command: Command): Command {
  return command.addOption(new Option("--reporter <name>", "how to print").choices(["terminal", "json"]));
}

export function withSignature(command: Command): Command {
  return command
    .option("--note <text>", "a note for the record")
    .option("--by <name>", "who decided (default: your user name)");
}
