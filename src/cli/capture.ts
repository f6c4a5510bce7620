import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import type { JournalEntry } from "../guard/events.ts";
import { recordedRun } from "../guard/recorded-run.ts";
import { InputError } from "../input/input-error.ts";
import { readText, unreadable } from "../input/read-text.ts";
import { didYouMean } from "../input/spelling.ts";
import { parseYaml } from "../input/yaml.ts";
import { compileRuleFile } from "../rules/rule-set.ts";
import type { Run } from "../run/run.ts";
import { priceRun } from "../settings/prices.ts";
import { loadSettings } from "../settings/settings.ts";
import { recordedRuns, type RecordingFlags } from "../testing/back-test/recorded-runs.ts";
import { type Incident, scenarioText, type Wishes } from "../testing/capture/scenario-text.ts";
import { listOf } from "../testing/reporters/explain.ts";
import { printable } from "../testing/reporters/text.ts";
import { sharedRulesFile } from "../testing/shared-rules.ts";
import type { GuardFlags } from "./operating/options.ts";

const PAGE = 1000;

export interface CaptureFlags extends GuardFlags, RecordingFlags, Wishes {
  run?: string;
  rules?: string;
  out?: string;
}

async function runInFiles(files: string[], flags: CaptureFlags): Promise<Run> {
  const ids: string[] = [];
  let first: Run | undefined;
  for await (const run of await recordedRuns(files, flags)) {
    if (run.id === flags.run) return run;
    first ??= run;
    ids.push(run.id);
  }
  if (first && ids.length === 1 && flags.run === undefined) return first;
  const advice = (flags.run && didYouMean(flags.run, ids)) || ` There are: ${listOf(ids, 5) || "none"}.`;
  throw new InputError(
    printable((flags.run ? `There is no run "${flags.run}".` : "Choose a run with --run.") + advice),
  );
}

function save(text: string, file: string): void {
  try {
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, text, { flag: "wx" });
  } catch (error) {
    const exists = (error as NodeJS.ErrnoException).code === "EEXIST";
    throw exists ? new InputError(`${file} exists. Name another file.`) : unreadable(file, error);
  }
  console.log(printable(`Wrote ${file}. It holds the user's own words, so read it before you commit it.`));
}

export async function capture(files: string[], flags: CaptureFlags): Promise<void> {
  const settings = loadSettings(flags.config);
  const rulesFile = sharedRulesFile(flags.rules, settings);
  const written = parseYaml(rulesFile === undefined ? "" : readText(rulesFile), rulesFile ?? "");
  const ruleFile = { written, rules: compileRuleFile(written) };
  const write = async (incident: Incident): Promise<void> => {
    priceRun(incident.run, settings.prices);
    const text = await scenarioText(incident, ruleFile, flags);
    if (flags.out === undefined) process.stdout.write(text);
    else save(text, flags.out);
  };
  if (files.length > 0) return write({ run: await runInFiles(files, flags) });

  const { run: id } = flags;
  if (id === undefined) throw new InputError("Name a trace or a transcript, or a guarded run with --run.");
  const { atDesk } = await import("./operating/desk.ts");
  await atDesk(flags, async ({ operator }) => {
    const entries: JournalEntry[] = [];
    for (let from = 0; from === entries.length; from += PAGE)
      entries.push(...(await operator.readJournal(id, from, PAGE)));
    const recorded = recordedRun(id, entries);
    // A run that the guard let through may still break rules that were written since.
    await write({ ...recorded, offences: recorded.offences.length > 0 ? recorded.offences : undefined });
  });
}
