import { Argument, type Command } from "commander";
import { type Demo, DEMOS } from "../demos/demos.ts";
import { grade } from "../grading.ts";

const UI: Demo = {
  name: "ui",
  summary: "First some tests, to fill the dashboard",
  load: () => import("../demos/ui.ts"),
};

export function register(program: Command): void {
  const list = DEMOS.map(({ name, summary }) => `\n  ${name.padEnd(10)}${summary}`);
  program
    .command("demo")
    .description("see Spanwarden at work on example agents; needs no key and no server")
    .addArgument(new Argument("[name]", "one demo (default: all)").choices(DEMOS.map(({ name }) => name)))
    .option("--live", "use a real model, with a provider's key from the environment")
    .option("--ui", "open the dashboard, with every demo loaded")
    .addHelpText("after", `\nDemos:${list.join("")}`)
    .action(async (name: string | undefined, { live = false, ui }: { live?: boolean; ui?: boolean }) => {
      const { runDemos } = await import("../demos/run-demos.ts");
      // Ctrl-C is the ordinary way to leave the dashboard.
      if (ui)
        return grade(async (interrupt) => ({
          ...(await runDemos([UI], live, interrupt)),
          interrupted: undefined,
        }));
      const chosen = DEMOS.filter((demo) => name === undefined || demo.name === name);
      await grade((interrupt) => runDemos(chosen, live, interrupt));
    });
}
