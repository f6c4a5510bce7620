import { InputError } from "../input/input-error.ts";
import { readText } from "../input/read-text.ts";
import { parseYaml } from "../input/yaml.ts";
import { verdictOf } from "../rules/finding.ts";
import { gradeRun } from "../rules/grade.ts";
import { parsePlan } from "../rules/plan.ts";
import { type RuleSet, withPlan } from "../rules/rule-set.ts";
import type { Run } from "../run/run.ts";
import { loadSettings, type Settings } from "../settings/settings.ts";
import { readRuns } from "../traces/read-runs.ts";
import { outlineOf } from "./outline.ts";
import { chooseReporters, Report } from "./reporters/report.ts";
import { inconclusive, type Result } from "./result.ts";
import { loadSharedRules } from "./shared-rules.ts";
import type { Summary } from "./summary.ts";

/** The flags of `spanwarden check`, as they were typed. */
export interface CheckFlags {
  config?: string;
  rules?: string;
  plan?: string;
  source?: "signoz";
  service?: string[];
  since?: string;
  reporter?: string[];
}

/** Grades recorded runs one at a time, and keeps none of them. */
export async function runCheck(files: string[], flags: CheckFlags, interrupt: AbortSignal): Promise<Summary> {
  const reporters = chooseReporters(flags.reporter, [...files, flags.rules, flags.plan, flags.config]);
  requireOneSource(files, flags);
  const settings = loadSettings(flags.config);
  const rules = rulesOf(flags, settings);
  const results = flags.source
    ? (await import("./signoz/back-test.ts")).backTest(rules, settings, flags, interrupt)
    : gradeFiles(files, rules);
  const report = await Report.open(reporters, { command: "check" });
  let found = false;
  try {
    for await (const { result, run } of results) {
      found = true;
      report.result(result, run ? [{ run }] : []);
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
    await report.end(true);
    throw error;
  }
  if (!found) throw new InputError(`There are no runs in ${files.join(", ")}.`);
  return report.end(interrupt.aborted);
}

function requireOneSource(files: string[], { source, service, since }: CheckFlags): void {
  if (source && files.length > 0) throw new InputError("Give files or --source signoz, not both.");
  if (source) return;
  if (service ?? since) throw new InputError("--service and --since need --source signoz.");
  if (files.length === 0) throw new InputError("Name the files to check, or give --source signoz.");
}

async function* gradeFiles(files: string[], rules: RuleSet): AsyncGenerator<{ result: Result; run: Run }> {
  for await (const run of readRuns(files)) yield { result: resultOf(run, rules), run };
}

function rulesOf({ rules, plan }: CheckFlags, settings: Settings): RuleSet {
  let ruleSet = loadSharedRules(rules, settings);
  if (plan !== undefined) {
    const field = parseYaml(readText(plan), plan);
    ruleSet = withPlan(ruleSet, parsePlan(field), field);
  }
  if (ruleSet.rules.length > 0) return ruleSet;
  throw new InputError("There are no rules to check. Give --rules with a file that has some, or --plan.");
}

function resultOf(run: Run, rules: RuleSet): Result {
  const findings = gradeRun(rules, run);
  const outline = findings.length > 0 ? outlineOf(run, findings) : undefined;
  return { name: run.id, verdict: verdictOf(findings), findings, outline };
}
