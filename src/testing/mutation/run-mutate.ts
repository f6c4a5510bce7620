import { z } from "zod";
import { InputError } from "../../input/input-error.ts";
import { quotable } from "../../input/schemas.ts";
import { dataFolder } from "../../settings/data-folder.ts";
import { loadSettings, type Settings } from "../../settings/settings.ts";
import type { RecordingFlags } from "../back-test/recorded-runs.ts";
import { latestRecordings } from "../history/latest.ts";
import { inertJson } from "../reporters/json.ts";
import { layoutFor } from "../reporters/layout.ts";
import { streamOutput } from "../reporters/report.ts";
import { parseFlag, scenarioPaths } from "../run-tests.ts";
import { loadScenarios } from "../scenarios/load.ts";
import { shareSchema } from "../scenarios/schema.ts";
import { type Selection, selectScenarios } from "../scenarios/select.ts";
import { withoutSecrets } from "../secrets.ts";
import { loadSharedRules, sharedRulesFile } from "../shared-rules.ts";
import { type Found, fromRecordings, fromSuite } from "./families.ts";
import { mutantsOf } from "./mutants.ts";
import { drawMutation, summarise } from "./report.ts";

/** The flags of `spanwarden mutate`, as they were typed. */
export interface MutateFlags extends RecordingFlags, Selection {
  config?: string;
  data?: string;
  rules?: string;
  scenarios?: string[];
  seed: string;
  sample: string;
  perKind: string;
  minCaught: string;
  reporter: "terminal" | "json";
}

const countSchema = quotable(z.number().int().min(1));

async function findRuns(files: string[], flags: MutateFlags, settings: Settings): Promise<Found> {
  const { prices } = settings;
  const rules = loadSharedRules(flags.rules, settings);
  if (files.length === 0) {
    if (flags.where ?? flags.conversations)
      throw new InputError("--where and --conversations need recorded runs.");
    const all = await loadScenarios(scenarioPaths(flags.scenarios ?? [], settings), rules);
    return fromSuite(
      selectScenarios(all, flags),
      await latestRecordings(dataFolder(flags.data, settings), prices),
    );
  }
  if (flags.scenarios ?? flags.filter ?? flags.tag)
    throw new InputError("Give recorded runs or scenarios, not both.");
  const yaml = files.find((file) => /\.ya?ml$/i.test(file));
  if (yaml) throw new InputError(`${yaml} is not a recorded run. Give it as --scenarios or --rules.`);
  const rulesFile = sharedRulesFile(flags.rules, settings);
  if (rulesFile === undefined) throw new InputError("Name the rules to put to the test with --rules.");
  const sample = parseFlag("--sample", flags.sample, countSchema);
  return fromRecordings(files, flags, { rules, prices, rulesFile }, { seed: flags.seed, sample });
}

/** Whether the rules caught as many of the faults as they must. */
export async function runMutate(files: string[], flags: MutateFlags): Promise<boolean> {
  const perKind = parseFlag("--per-kind", flags.perKind, countSchema);
  const required = parseFlag("--min-caught", flags.minCaught, shareSchema);
  const { families, leftOut } = await findRuns(files, flags, loadSettings(flags.config));
  const mutants = withoutSecrets(families.flatMap((family) => mutantsOf(family, flags.seed, perKind)));
  if (mutants.length === 0)
    throw new InputError("The passing runs have no tool call and no tokens to seed a fault in.");

  const runs = families.reduce((sum, { subjects }) => sum + subjects.length, 0);
  const summary = summarise(mutants, { seed: flags.seed, runs, leftOut });
  const output = streamOutput(process.stdout);
  output.write(
    flags.reporter === "json"
      ? `{"mutants":[\n${mutants.map(inertJson).join(",\n")}\n],"summary":${inertJson(summary)}}\n`
      : drawMutation(mutants, summary, files.length > 0 ? "run" : "scenario", layoutFor(output, 2)),
  );
  return summary.caught / summary.total >= required;
}
