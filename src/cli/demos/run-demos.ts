import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { type Summary, SummaryBuilder } from "../../testing/summary.ts";
import type { Demo } from "./demos.ts";

export async function runDemos(demos: Demo[], live: boolean, interrupt: AbortSignal): Promise<Summary> {
  const scratch = mkdtempSync(path.join(tmpdir(), "spanwarden-demo-"));
  // On exit, so that an error or a second Ctrl-C leaves nothing behind either.
  process.on("exit", () => {
    process.chdir(tmpdir());
    rmSync(scratch, { recursive: true, force: true });
  });
  const sums = new SummaryBuilder();
  for (const demo of demos) {
    if (interrupt.aborted) break;
    process.chdir(mkdtempSync(path.join(scratch, demo.name)));
    console.log(`${demo === demos[0] ? "" : "\n"}${demo.summary}.`);
    const verdict = await (await demo.load()).run({ live, interrupt });
    sums.add({ name: demo.name, verdict, findings: [] });
  }
  return { ...sums.build(), interrupted: interrupt.aborted || undefined };
}
