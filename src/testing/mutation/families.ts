// Where mutate finds passing runs: in recordings, or among a suite's recorded results.
import { InputError } from "../../input/input-error.ts";
import { gradeRun } from "../../rules/grade.ts";
import type { RuleSet } from "../../rules/rule-set.ts";
import type { Run } from "../../run/run.ts";
import { type Prices, priceRun } from "../../settings/prices.ts";
import { RunFilter } from "../back-test/fields.ts";
import { recordedRuns, type RecordingFlags } from "../back-test/recorded-runs.ts";
import { joinRuns } from "../conversation/join-runs.ts";
import type { Recordings } from "../history/latest.ts";
import type { Material } from "../material.ts";
import { regradeAttempt } from "../regrade.ts";
import type { Scenario } from "../scenarios/load.ts";
import type { Family } from "./mutants.ts";
import { draw, lotOf } from "./random.ts";

export interface Found {
  families: Family[];
  /** Runs, or scenarios, that gave nothing to start from. */
  leftOut: number;
}

export interface Sampling {
  seed: string;
  /** The most runs to keep. */
  sample: number;
}

export async function fromRecordings(
  files: string[],
  flags: RecordingFlags,
  { rules, prices, rulesFile }: { rules: RuleSet; prices: Prices | undefined; rulesFile: string },
  { seed, sample }: Sampling,
): Promise<Found> {
  const filter = new RunFilter(flags.where);
  const thin = (runs: Run[]): Run[] => draw(runs, sample, ({ id }) => lotOf(seed, id));
  let passing: Run[] = [];
  let leftOut = 0;
  for await (const run of await recordedRuns(files, flags)) {
    if (!filter.admits(run)) continue;
    if (gradeRun(rules, priceRun(run, prices)).length > 0) leftOut++;
    else if (passing.push(run) > 2 * sample) passing = thin(passing);
  }
  if (passing.length + leftOut === 0) throw filter.explainNone(files);
  if (passing.length === 0)
    throw new InputError(
      'No run passes the rules, so there is none to seed faults in. "spanwarden check" says why.',
    );
  const peers = thin(passing);
  const subjects = peers.map((run) => ({
    name: run.id,
    run,
    grade: (mutant: Run) => gradeRun(rules, mutant),
  }));
  return { families: [{ rules, subjects, peers, place: { file: rulesFile } }], leftOut };
}

/** One attempt for each sequence of tools, since the others would give the same mutants. */
function distinct(attempts: readonly Material[], runOf: (attempt: Material) => Run): Material[] {
  const keyOf = (attempt: Material): string =>
    JSON.stringify(runOf(attempt).toolCalls.map(({ tool }) => tool));
  return [...new Map(attempts.toReversed().map((attempt) => [keyOf(attempt), attempt])).values()].reverse();
}

/** In a conversation, faults go into one turn at a time, and meet that turn's rules and those on the whole. */
function familiesOf(scenario: Scenario, passing: readonly Material[]): Family[] {
  const { name, rules, turns } = scenario;
  return (turns ?? [scenario]).map((part, at) => {
    const runOf = (attempt: Material): Run => (attempt.turns?.[at] ?? attempt).run;
    const subjects = distinct(passing, runOf).map((attempt) => ({
      name: turns ? `${name}, turn ${at + 1}` : name,
      run: runOf(attempt),
      grade(mutant: Run) {
        const runs = attempt.turns?.map(({ run }) => run).with(at, mutant);
        return [...gradeRun(part.rules, mutant), ...(runs ? gradeRun(rules, joinRuns(name, runs)) : [])];
      },
    }));
    return { rules: part.rules, subjects, peers: passing.map(runOf), place: part.place };
  });
}

export async function fromSuite(scenarios: readonly Scenario[], recordings: Recordings): Promise<Found> {
  const families: Family[] = [];
  let leftOut = 0;
  for (const scenario of scenarios) {
    const found = await recordings(scenario);
    const passing: Material[] = [];
    for (const material of "cause" in found ? [] : found.materials) {
      if (!material.doubt && (await regradeAttempt(scenario, material, undefined)).verdict === "pass")
        passing.push(material);
    }
    if (passing.length === 0) leftOut++;
    else families.push(...familiesOf(scenario, passing));
  }
  if (families.length === 0)
    throw new InputError(
      'No scenario has a recorded attempt that passes, with its trace. Run "spanwarden test" first.',
    );
  return { families, leftOut };
}
