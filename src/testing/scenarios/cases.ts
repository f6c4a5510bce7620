// One scenario for each row of a table of variables.
import path from "node:path";
import { Field } from "../../input/field.ts";
import { InputError } from "../../input/input-error.ts";
import { readText } from "../../input/read-text.ts";
import { isRecord, messageOf, shorten } from "../../run/values.ts";
import { fillVariables, PLACEHOLDER, type Variable, type Variables } from "./variables.ts";
import type { TextReader } from "./written-text.ts";

const MOST_CASES = 100_000;

async function readTable(file: string): Promise<Variables[]> {
  const text = readText(file);
  const { parse } = await import("csv-parse/sync");
  const fault = (message: string): InputError => new InputError([{ place: { file }, message }]);
  let rows: string[][];
  try {
    rows = parse(text, {
      // Spreadsheets separate with semicolons wherever the comma is the decimal mark.
      delimiter: /^\s*(?:"[^"]*"|[^"\r\n,;\t])*([,;\t])/.exec(text)?.[1] ?? ",",
      record_delimiter: ["\r\n", "\n", "\r"],
      skip_empty_lines: true,
      skip_records_with_empty_values: true,
    });
  } catch (error) {
    throw fault(`${messageOf(error)}. Put a cell in double quotes if it holds a separator or a quote.`);
  }
  const names = (rows.shift() ?? []).map((name) => name.trim());
  const twice = names.find((name, column) => name !== "" && names.indexOf(name) < column);
  if (twice) throw fault(`Two columns are named "${twice}".`);
  return rows.map(
    (row) =>
      new Map(
        row.flatMap((cell, column) => (names[column] ? [[names[column], { text: cell, value: cell }]] : [])),
      ),
  );
}

function readRow(row: Field, textOf: TextReader): Variables {
  const variableOf = (field: Field): Variable => {
    const { value } = field;
    if (value === null) return { text: "", value: "" };
    if (typeof value === "object") return { text: JSON.stringify(value), value };
    const text = textOf(field);
    return { text, value: text === `${value as string}` ? value : text };
  };
  return new Map(
    Object.keys(isRecord(row.value) ? row.value : {}).map((name) => [name, variableOf(row.at(name))]),
  );
}

/** The CSV file that a scenario's `cases` names, if it names one. */
export function tableOf(scenario: Field): string | undefined {
  const { value } = scenario.at("cases");
  if (typeof value !== "string") return undefined;
  return path.isAbsolute(value) ? value : path.join(path.dirname(scenario.place!.file), value);
}

/** Names that stay the same when rows are added, wherever the first column tells the cases apart. */
function labelsFor(rows: readonly Variables[]): string[] {
  const firsts = rows.map(([first]) => shorten(first?.[1].text ?? "", 60));
  return new Set(firsts).size === rows.length ? firsts : rows.map((_row, index) => `case ${index + 1}`);
}

/** Each case as a scenario that is written in the template's place, and has its own list of problems. */
export async function expandCases(template: Field, textOf: TextReader): Promise<Field[]> {
  const cases = template.at("cases");
  const table = tableOf(template);
  const rows = table ? await readTable(table) : cases.items().map((row) => readRow(row, textOf));
  if (rows.length === 0)
    cases.report("There are no cases here. Give a list of mappings, or a CSV file with a header and rows.");
  if (rows.length > MOST_CASES) cases.report(`There are more than ${MOST_CASES} cases. Split them.`);
  template.throwProblems();

  const { cases: _cases, ...body } = template.value as Record<string, unknown>;
  const named = String(body.scenario).search(PLACEHOLDER) >= 0;
  const labels = labelsFor(rows);
  const inPlace = (value: unknown): Field =>
    new Field(value, { problems: [], locate: (at) => template.at(...at).place! });
  return rows.map((variables, index) => {
    const unfilled = inPlace(body);
    const filled = fillVariables(unfilled, variables) as Record<string, unknown>;
    unfilled.throwProblems();
    if (!named && body.scenario !== undefined)
      filled.scenario = `${textOf(template.at("scenario"))} (${labels[index]})`;
    return inPlace(filled);
  });
}
