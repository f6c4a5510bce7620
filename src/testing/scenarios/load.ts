import { z } from "zod";
import type { Field } from "../../input/field.ts";
import { formatPlace, InputError, type Place, type Problem } from "../../input/input-error.ts";
import { readText } from "../../input/read-text.ts";
import { parseYamlDocuments } from "../../input/yaml.ts";
import { type RuleSet, withRules } from "../../rules/rule-set.ts";
import { isRecord } from "../../run/values.ts";
import { findFiles } from "../../traces/files/find-files.ts";
import { type OutputCheck, parseOutputCheck } from "./output-checks.ts";
import { scenarioSchema, shareSchema } from "./schema.ts";
import { type TextReader, textReader } from "./written-text.ts";

/** What the user says, and what must then hold. */
export interface Exchange {
  place: Place;
  /** Text, or a JSON value. */
  input: unknown;
  rules: RuleSet;
  outputChecks: OutputCheck[];
}

/** Its rules are the shared ones, then its own. With `turns`, they are for the whole, and `input` is the first turn's. */
export interface Scenario extends Exchange {
  name: string;
  tags: string[];
  turns: Exchange[] | undefined;
  minPassRate: number | undefined;
  /** The CSV file that it is a row of. */
  table?: string | undefined;
}

/** Everything in a scenario that has assertions. */
export function partsOf(scenario: Scenario): Exchange[] {
  return [...(scenario.turns ?? []), scenario];
}

const frameSchema = scenarioSchema(z.unknown(), z.unknown());

const LARGE_SUITE_BYTES = 100_000;

/** Parsing a large suite makes Node 24 grow its young heap by 100 MB, and be no quicker for it. */
async function keepYoungHeapSmall(): Promise<void> {
  (await import("node:v8")).setFlagsFromString("--semi-space-growth-factor=1");
}

/** Reads every scenario under the paths, or throws with the faults of all the files. */
export async function loadScenarios(paths: readonly string[], sharedRules: RuleSet): Promise<Scenario[]> {
  const byName = new Map<string, Scenario>();
  const problems: Problem[] = [];
  const files = findFiles(paths).filter(
    ({ path, foundIn }) => foundIn === undefined || /\.ya?ml$/i.test(path),
  );
  if (files.reduce((bytes, { size = 0 }) => bytes + size, 0) > LARGE_SUITE_BYTES) await keepYoungHeapSmall();
  for (const { path: file, foundIn } of files) {
    const named = foundIn === undefined;
    try {
      for (const scenario of await parseScenarios(readText(file), file, named, sharedRules)) {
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
export async function parseScenarios(
  written: string,
  file: string,
  named: boolean,
  sharedRules: RuleSet,
): Promise<Scenario[]> {
  // The parser does not end a line at a lone CR, so a first comment would swallow such a file.
  const text = written.replace(/\r(?!\n)/g, "\n");
  const documents = parseYamlDocuments(text, file);
  const fields = documents.flatMap((document) =>
    Array.isArray(document.value) ? document.items() : document,
  );
  if (!named && !fields.some(resemblesScenario)) return [];
  if (fields.length === 0)
    throw new InputError([{ place: { file }, message: "There are no scenarios here." }]);
  const textOf = textReader(text);
  const scenarios: Scenario[] = [];
  for (const field of fields) {
    if (field.at("cases").value === undefined)
      scenarios.push(await parseScenario(field, sharedRules, textOf));
    else for (const scenario of await parseCases(field, sharedRules, textOf)) scenarios.push(scenario);
  }
  fields[0]!.throwProblems();
  return scenarios;
}

/** Any one key will do, so that a typo is reported rather than taken for another sort of file. */
function resemblesScenario({ value }: Field): boolean {
  if (!isRecord(value)) return false;
  const wrapped = Object.values(value).flat().filter(isRecord);
  const hasKey = (mapping: object): boolean =>
    ["scenario", "input", "turns", "assertions"].some((key) => key in mapping);
  return hasKey(value) || wrapped.some((inner) => "scenario" in inner || "assertions" in inner);
}

/** Stops at the first case with a fault, since the others most likely share it. */
async function parseCases(template: Field, sharedRules: RuleSet, textOf: TextReader): Promise<Scenario[]> {
  const { expandCases, tableOf } = await import("./cases.ts");
  const table = tableOf(template);
  const scenarios: Scenario[] = [];
  for (const field of await expandCases(template, textOf)) {
    scenarios.push({ ...(await parseScenario(field, sharedRules, textOf)), table });
    try {
      field.throwProblems();
    } catch (error) {
      const inCase = ({ place, message }: Problem): Problem => ({
        place,
        message: `Case ${scenarios.length}: ${message}`,
      });
      throw new InputError((error as InputError).problems.map(inCase));
    }
  }
  return scenarios;
}

async function parseExchange(field: Field, base: RuleSet, textOf: TextReader): Promise<Exchange> {
  const outputChecks: OutputCheck[] = [];
  for (const item of field.at("assertions", "output").items())
    outputChecks.push(...(await parseOutputCheck(item, textOf)));
  const input = field.at("input");
  return {
    place: field.place!,
    input: typeof input.value === "object" ? input.value : textOf(input),
    rules: withRules(base, field.at("assertions", "trace").items()),
    outputChecks,
  };
}

/** What the schema cannot say. */
function checkShape(field: Field): void {
  const turns = field.at("turns").items();
  const hasInput = field.at("input").value !== undefined;
  if (hasInput && turns.length > 0) field.at("turns").report('Give "input" or "turns", not both.', "key");
  if (!hasInput && turns.length === 0) field.report('"input" is required.');
  const assertionsIn = (part: Field): Field[] =>
    ["trace", "output"].flatMap((key) => part.at("assertions", key).items());
  if ([field, ...turns].flatMap(assertionsIn).length === 0)
    field.at("assertions").report("A scenario needs at least one assertion, under trace or output.", "key");
  for (const check of turns.length > 0 ? field.at("assertions", "output").items() : []) {
    if (check.at("equals").value !== undefined || check.at("json_schema").value !== undefined)
      check.report("This check is for one reply. Put it in the assertions of a turn.");
  }
}

/** Goes on after a fault, to report the others too; the caller then throws. */
async function parseScenario(field: Field, sharedRules: RuleSet, textOf: TextReader): Promise<Scenario> {
  if (field.parse(frameSchema) !== undefined) checkShape(field);
  const turns: Exchange[] = [];
  // The shared rules are for the whole, but a turn's rules may use their names.
  for (const turn of field.at("turns").items())
    turns.push(await parseExchange(turn, sharedRules.with({ rules: [] }), textOf));
  const tags = field.at("tags");
  return {
    ...(await parseExchange(field, sharedRules, textOf)),
    ...(turns[0] && { input: turns[0].input }),
    name: textOf(field.at("scenario")),
    tags: (tags.value === undefined || Array.isArray(tags.value) ? tags.items() : [tags]).map(textOf),
    turns: turns.length > 0 ? turns : undefined,
    minPassRate: shareSchema.optional().safeParse(field.at("min_pass_rate").value).data,
  };
}
