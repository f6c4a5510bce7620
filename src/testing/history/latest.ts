import { InputError } from "../../input/input-error.ts";
import { canonicalJson } from "../../run/values.ts";
import { type Prices, priceRun } from "../../settings/prices.ts";
import type { Material } from "../material.ts";
import type { Doubt } from "../result.ts";
import type { Scenario } from "../scenarios/load.ts";
import { withoutSecrets } from "../secrets.ts";
import type { Graded } from "./format.ts";
import { SuiteHistory } from "./reader.ts";

const RUN_IT = 'Run "spanwarden test" on it.';

/** The newest recording of a scenario, or why there is none that fits it. */
export type Recordings = (scenario: Scenario) => Promise<Graded | Doubt>;

function wasAsked({ input, turns: planned }: Scenario, { input: recorded, turns, doubt }: Material): boolean {
  // A conversation that broke off has only its first turns.
  const asked = planned ? planned.slice(0, doubt && turns?.length).map((turn) => turn.input) : input;
  return !planned === !turns && canonicalJson(withoutSecrets(asked)) === canonicalJson(recorded);
}

/** Each scenario is looked for from the newest suite back, so that a filtered run hides no other result. */
export async function latestRecordings(data: string, prices: Prices | undefined): Promise<Recordings> {
  const suites = await new SuiteHistory(data).list();
  const finished = suites.filter(({ state, start }) => state === "finished" && start?.command === "test");
  if (finished.length === 0)
    throw new InputError(`No results are recorded in ${data}. Run "spanwarden test" first.`);
  return async (scenario) => {
    const name = withoutSecrets(scenario.name);
    const suite = finished.find(({ results }) => results.has(name));
    if (!suite) return { cause: "No result of this scenario is recorded.", cure: RUN_IT };
    const graded = await suite.read(suite.results.get(name)!);
    if (!graded.materials.every((material) => wasAsked(scenario, material)))
      return { cause: "The scenario's input has changed since its result was recorded.", cure: RUN_IT };
    for (const { run } of graded.materials) priceRun(run, prices);
    return graded;
  };
}
