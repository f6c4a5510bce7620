import type { Check } from "../testing/doctor/check.ts";
import { diagnose, type DoctorFlags } from "../testing/doctor/run-doctor.ts";
import { printable } from "../testing/reporters/text.ts";
import { withoutSecrets } from "../testing/secrets.ts";
import { EXIT } from "./exit-codes.ts";
import { waitMsOf } from "./signoz-setup.ts";

export interface DoctorOptions extends DoctorFlags {
  wait: string;
  json?: boolean;
}

const MARKS = { ok: "✓", limited: "!", broken: "✗" };
const NAME_WIDTH = 14;

function print({ name, status, detail, cure }: Check): void {
  const lines = [...detail.split("\n"), ...(cure ? [`→ ${cure}`] : [])].map(printable);
  console.log(`${MARKS[status]} ${name.padEnd(NAME_WIDTH)}${lines.join(`\n  ${" ".repeat(NAME_WIDTH)}`)}`);
}

export async function doctor(options: DoctorOptions): Promise<void> {
  // Exiting, unlike dying of the signal, ends an agent that we started.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"])
    process.on(signal, () => process.exit(EXIT.inconclusive));
  const checks: Check[] = [];
  for await (const check of diagnose(options, waitMsOf(options.wait))) {
    checks.push(withoutSecrets(check));
    if (!options.json) print(checks.at(-1)!);
  }
  if (options.json) console.log(JSON.stringify({ checks }));
  process.exitCode = checks.some(({ status }) => status === "broken") ? EXIT.failed : EXIT.passed;
  // A stray process that holds an agent's pipe open must not keep us waiting.
  process.stdout.write("", () => process.exit());
}
