import { type Command, Option } from "commander";

export function register(program: Command): void {
  program
    .command("inspect")
    .description("show recorded runs as they are understood, and the span behind each call and token")
    .argument("<files...>", "traces or chat transcripts, or folders of them")
    .addOption(
      new Option("--reporter <name>", "how to print the runs")
        .choices(["terminal", "json"])
        .default("terminal"),
    )
    .action(async (files: string[], { reporter }: { reporter: "terminal" | "json" }) => {
      const { inspect } = await import("../inspect.ts");
      await inspect(files, reporter);
    });
}
