import type { Command } from "commander";
import type { DoctorOptions } from "../doctor.ts";
import { sourceOption } from "../grading.ts";

export function register(program: Command): void {
  program
    .command("doctor")
    .description("prove that an agent's spans arrive, and say which hop is broken")
    .addOption(sourceOption("the path to prove (default: signoz if one is named, else receiver)"))
    .option("--wait <seconds>", "wait this long for SigNoz to return a probe span", "60")
    .option("--agent-url <url>", "POST one input to this address")
    .option("--agent-command <command>", "run this command once")
    .option("--no-agent", "do not run the agent")
    .option("--input <text>", "what to ask the agent (default: the first scenario's input)")
    .option("--timeout <seconds>", "wait this long for the reply, and again for the trace (default: 60)")
    .option("--otlp-port <port>", "receive spans here (default: 4318; any free port for a command)")
    .option("--otlp-grpc-port <port>", "also receive gRPC here (default: 4317, beside 4318)")
    .option("--json", "print the checks as JSON")
    .option("--config <file>", "the settings (default: spanwarden.yaml)")
    .action(async (flags: DoctorOptions) => (await import("../doctor.ts")).doctor(flags));
}
