import { Option } from "commander";
import type { Summary } from "../testing/summary.ts";
import { EXIT } from "./exit-codes.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** `npm run` passes on the signal that the terminal has already sent us, which is not a second Ctrl-C. */
const ECHO_MS = 500;

export function repeatable(flags: string, description: string): Option {
  return new Option(flags, description).argParser((value, earlier?: string[]) => [...(earlier ?? []), value]);
}

export function reporterOption(): Option {
  return repeatable(
    "--reporter <name[=file]>",
    "terminal, summary, json, junit, markdown, html or github; may be repeated",
  );
}

export function whereOption(): Option {
  return repeatable("--where <field=value>", "only runs that have this value; may be repeated");
}

export function conversationsOption(): Option {
  return new Option("--conversations [attribute]", "join the traces of each conversation into one run");
}

export function sourceOption(description: string, choices = ["receiver", "signoz"]): Option {
  return new Option("--source <name>", description).choices(choices);
}

function exitCodeOf({ failed, inconclusive, interrupted }: Summary): number {
  if (failed > 0) return EXIT.failed;
  return inconclusive > 0 || interrupted ? EXIT.inconclusive : EXIT.passed;
}

/** Runs `test` or `check`. One Ctrl-C asks it to report what it has; a second ends it at once. */
export async function grade(work: (interrupt: AbortSignal) => Promise<Summary>): Promise<void> {
  const interrupt = new AbortController();
  let interruptedAt = Infinity;
  const onSignal = (): void => {
    if (performance.now() - interruptedAt > ECHO_MS) process.exit(EXIT.inconclusive);
    interruptedAt = Math.min(interruptedAt, performance.now());
    interrupt.abort();
  };
  for (const signal of SIGNALS) process.on(signal, onSignal);
  process.exitCode = exitCodeOf(await work(interrupt.signal));
  // A judge's request, or a stray process that holds an agent's pipe open, must not keep us waiting.
  process.stdout.write("", () => process.stderr.write("", () => process.exit()));
}
