import { z } from "zod";
import type { Field } from "../../input/field.ts";
import { formatPlace, InputError, type Place, type Problem } from "../../input/input-error.ts";
import { readText } from "../../input/read-text.ts";
import { parseYamlDocuments } from "../../input/yaml.ts";
import { type RuleSet, withRules } from "../../rules/rule-set.ts";
import { isRecord } from "../../run/values.ts";
import { findFiles } from "../../traces/files/find-files.ts";
import { type OutputCheck, parseOutputCheck } from "./output-checks.ts";
import { scenarioSchema } from "./schema.ts";
import { type TextReader, textReader } from "./written-text.ts";

export interface Scenario {
  name: string;
  tags: string[];
  place: Place;
  /** Text, or a JSON value. */
  input: unknown;
  /** The shared rules, then its own. */
  rules: RuleSet;
  outputChecks: OutputCheck[];
}

const frameSchema = scenarioSchema(z.unknown(), z.unknown());

/** Reads every scenario under the paths, or throws with the faults of all the files. */
export async function loadScenarios(paths: readonly string[], sharedRules: RuleSet): Promise<Scenario[]> {
  const byName = new Map<string, Scenario>();
  const problems: Problem[] = [];
  for (const { path: file, foundIn } of findFiles(paths)) {
    const named = foundIn === undefined;
    if (!named && !/\.ya?ml$/i.test(file)) continue;
    try {
      for (const scenario of await readScenarioFile(file, named, sharedRules)) {
        const { name, place } = scenario;
        const first = byName.get(name);
        if (!first) byName.set(name, scenario);
        else problems.push({ place, message: `The name "${name}" is taken by ${formatPlace(first.place)}.` });
      }
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      problems.push(...error.problems);
    }
  }
  if (problems.length > 0) throw new InputError(problems);
  if (byName.size === 0) throw new InputError(`There are no scenarios in ${paths.join(", ")}.`);
  return [...byName.values()];
}

/** A file that was only met in a folder, and not `named`, may be YAML of another sort. */
async function readScenarioFile(file: string, named: boolean, sharedRules: RuleSet): Promise<Scenario[]> {
  // The parser does not end a line at a lone CR, so a first comment would swallow such a file.
  const text = readText(file).replace(/\r(?!\n)/g, "\n");
  const documents = parseYamlDocuments(text, file);
  const fields = documents.flatMap((document) =>
    Array.isArray(document.value) ? document.items() : document,
  );
  if (!named && !fields.some(resemblesScenario)) return [];
  if (fields.length === 0)
    throw new InputError([{ place: { file }, message: "There are no scenarios here." }]);
  const textOf = textReader(text);
  const scenarios: Scenario[] = [];
  for (const field of fields) scenarios.push(await parseScenario(field, sharedRules, textOf));
  fields[0]!.throwProblems();
  return scenarios;
}

/** Any one key will do, so that a typo is reported rather than taken for another sort of file. */
function resemblesScenario({ value }: Field): boolean {
  if (!isRecord(value)) return false;
  const wrapped = Object.values(value).flat().filter(isRecord);
  const hasKey = (mapping: object): boolean =>
    ["scenario", "input", "assertions"].some((key) => key in mapping);
  return hasKey(value) || wrapped.some((inner) => "scenario" in inner || "assertions" in inner);
}

/** Goes on after a fault, to report the others too; the caller then throws. */
async function parseScenario(field: Field, sharedRules: RuleSet, textOf: TextReader): Promise<Scenario> {
  const wellFormed = field.parse(frameSchema) !== undefined;
  const trace = field.at("assertions", "trace").items();
  const output = field.at("assertions", "output").items();
  if (wellFormed && trace.length + output.length === 0) {
    field.at("assertions").report("A scenario needs at least one assertion, under trace or output.", "key");
  }
  const outputChecks: OutputCheck[] = [];
  for (const item of output) outputChecks.push(...(await parseOutputCheck(item, textOf)));
  const [tags, input] = [field.at("tags"), field.at("input")];
  return {
    name: textOf(field.at("scenario")),
    tags: (tags.value === undefined || Array.isArray(tags.value) ? tags.items() : [tags]).map(textOf),
    place: field.place!,
    input: typeof input.value === "object" ? input.value : textOf(input),
    rules: withRules(sharedRules, trace),
    outputChecks,
  };
}
