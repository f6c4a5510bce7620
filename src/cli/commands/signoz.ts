import type { Command } from "commander";
import type { SetupFlags } from "../signoz-setup.ts";

export function register(program: Command): void {
  program
    .command("signoz")
    .description("work with the SigNoz at SIGNOZ_URL")
    .command("setup")
    .description("make the first user, a read-only API key, the dashboard and the alert rule")
    .option("--save <file>", "keep the credentials here (default: in ~/.config/spanwarden/)")
    .option("--channel <name>", "the notification channel for the alert (default: routing policies)")
    .option("--wait <seconds>", "wait this long for SigNoz to start", "0")
    .option("--config <file>", "the settings (default: spanwarden.yaml)")
    .action(async (flags: SetupFlags) => (await import("../signoz-setup.ts")).signozSetup(flags));
}
