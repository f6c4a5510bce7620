import { Argument, type Command } from "commander";
import { DEMOS } from "../demos/demos.ts";
import { grade } from "../grading.ts";

export function register(program: Command): void {
  const list = DEMOS.map(({ name, summary }) => `\n  ${name.padEnd(10)}${summary}`);
  program
    .command("demo")
    .description("see Spanwarden at work on example agents; needs no key and no server")
    .addArgument(new Argument("[name]", "one demo (default: all)").choices(DEMOS.map(({ name }) => name)))
    .option("--live", "use a real model, with a provider's key from the environment")
    .addHelpText("after", `\nDemos:${list.join("")}`)
    .action(async (name: string | undefined, { live = false }: { live?: boolean }) => {
      const { runDemos } = await import("../demos/run-demos.ts");
      const chosen = DEMOS.filter((demo) => name === undefined || demo.name === name);
      await grade((interrupt) => runDemos(chosen, live, interrupt));
    });
}
