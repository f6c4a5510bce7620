#!/usr/bin/env node
import { readdirSync } from "node:fs";
import { Command, CommanderError } from "commander";
import { InputError } from "../input/input-error.ts";
import { VERSION } from "../settings/version.ts";
import { EXIT } from "./exit-codes.ts";

const program = new Command("spanwarden")
  .description("Test, back-test and guard what AI agents do.")
  .version(VERSION)
  .exitOverride();

// Each file declares one command, and imports what does the work only once it is run.
const commands = new URL("commands/", import.meta.url);
for (const file of readdirSync(commands).filter((name) => name.endsWith(".js"))) {
  const { register } = (await import(new URL(file, commands).href)) as { register: (to: Command) => void };
  register(program);
}

// A reader such as `head` may close the pipe early; the exit code must still tell the verdict.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? EXIT.passed : EXIT.badInput;
  } else {
    // A fault of ours proves nothing about the agent, so it must not look like a failed test.
    console.error(error instanceof InputError ? error.message : error);
    process.exitCode = error instanceof InputError ? EXIT.badInput : EXIT.inconclusive;
  }
}
