import { InputError } from "../input/input-error.ts";
import { readText } from "../input/read-text.ts";
import { parseYaml } from "../input/yaml.ts";
import { verdictOf } from "../rules/finding.ts";
import { gradeRun } from "../rules/grade.ts";
import { parsePlan } from "../rules/plan.ts";
import { type RuleSet, withPlan } from "../rules/rule-set.ts";
import type { Run } from "../run/run.ts";
import { priceRun } from "../settings/prices.ts";
import { loadSettings, type Settings } from "../settings/settings.ts";
import { BackTest, type BackTestFlags, type Rival } from "./back-test/back-test.ts";
import { describeBackTest } from "./back-test/describe.ts";
import { RunFilter } from "./back-test/fields.ts";
import { recordedRuns, type RecordingFlags } from "./back-test/recorded-runs.ts";
import { outlineOf } from "./outline.ts";
import { chooseReporters, Report } from "./reporters/report.ts";
import { inconclusive, type Result } from "./result.ts";
import { loadSharedRules } from "./shared-rules.ts";
import type { Summary } from "./summary.ts";

/** The flags of `spanwarden check`, as they were typed. */
export interface CheckFlags extends BackTestFlags, RecordingFlags {
  config?: string;
  rules?: string;
  plan?: string;
  compare?: string;
  source?: "signoz";
  service?: string[];
  since?: string;
  reporter?: string[];
}

/** Grades recorded runs one at a time, and keeps none of them. */
export async function runCheck(files: string[], flags: CheckFlags, interrupt: AbortSignal): Promise<Summary> {
  const reporters = chooseReporters(flags.reporter, [
    ...files,
    flags.rules,
    flags.plan,
    flags.compare,
    flags.config,
  ]);
  requireOneSource(files, flags);
  const settings = loadSettings(flags.config);
  const rules = rulesOf(flags.rules, flags, settings);
  const byLabelAlone = flags.groupBy && flags.good && !flags.bad && !flags.compare;
  if (rules.rules.length === 0 && !byLabelAlone)
    throw new InputError("There are no rules to check. Give --rules with a file that has some, or --plan.");
  const filter = new RunFilter(flags.where);
  const backTest = new BackTest(rules, await rivalOf(flags, settings), flags, settings);
  const results = flags.source
    ? (await import("./signoz/back-test.ts")).backTest(rules, settings, flags, interrupt)
    : gradeRuns(await recordedRuns(files, flags), filter, rules, settings);
  const report = await Report.open(reporters, { command: "check" });
  const end = (interrupted: boolean): Promise<Summary> => {
    const fields = backTest.summary();
    return report.end(interrupted, { fields, blocks: describeBackTest(fields) });
  };
  let found = false;
  try {
    for await (const { result, run } of results) {
      if (flags.source && run && !filter.admits(run)) continue;
      report.result(run ? backTest.add(run, result) : result, run ? [{ run }] : []);
      found = true;
      await report.drained();
      if (interrupt.aborted) break;
    }
  } catch (error) {
    if (!found) throw error;
    // The results so far are kept, in reports that are well formed and do not look like a pass.
    if (error instanceof InputError) {
      const finding = inconclusive("input", {
        cause: error.message,
        cure: "Mend the file, or leave it out.",
      });
      report.result({ name: "Unread runs", verdict: "inconclusive", findings: [finding] });
    }
    await end(true);
    throw error;
  }
  if (!found) throw filter.explainNone(files);
  const summary = await end(interrupt.aborted);
  backTest.requireFields();
  return summary;
}

function requireOneSource(files: string[], { source, service, since }: CheckFlags): void {
  if (source && files.length > 0) throw new InputError("Give files or --source signoz, not both.");
  if (source) return;
  if (service ?? since) throw new InputError("--service and --since need --source signoz.");
  if (files.length === 0) throw new InputError("Name the files to check, or give --source signoz.");
}

async function* gradeRuns(
  runs: AsyncIterable<Run>,
  filter: RunFilter,
  rules: RuleSet,
  { prices }: Settings,
): AsyncGenerator<{ result: Result; run: Run }> {
  for await (const run of runs)
    if (filter.admits(run)) yield { result: resultOf(priceRun(run, prices), rules), run };
}

function rulesOf(file: string | undefined, { plan }: CheckFlags, settings: Settings): RuleSet {
  const rules = loadSharedRules(file, settings);
  if (plan === undefined) return rules;
  const field = parseYaml(readText(plan), plan);
  return withPlan(rules, parsePlan(field), field);
}

async function rivalOf(flags: CheckFlags, settings: Settings): Promise<Rival | undefined> {
  const { compare: file, source } = flags;
  if (file === undefined) return undefined;
  const rules = rulesOf(file, flags, settings);
  const grade = source ? (await import("./signoz/grade-stored.ts")).gradeStored : gradeRun;
  return { file, rules, grade: (run) => grade(rules, run) };
}

function resultOf(run: Run, rules: RuleSet): Result {
  const findings = gradeRun(rules, run);
  const outline = findings.length > 0 ? outlineOf(run, findings) : undefined;
  return { name: run.id, verdict: verdictOf(findings), findings, outline };
}
