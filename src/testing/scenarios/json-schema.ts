import path from "node:path";
import { Ajv, type ErrorObject, type Options, type ValidateFunction } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import { z } from "zod";
import type { Field } from "../../input/field.ts";
import { readText } from "../../input/read-text.ts";
import { parseYaml } from "../../input/yaml.ts";
import { compilePattern } from "../../rules/pattern.ts";
import { messageOf } from "../../run/values.ts";
import type { ReplyTest } from "./output-checks.ts";

const SHOWN_ERRORS = 10;

const FORMATS = {
  "date-time": z.iso.datetime({ offset: true }),
  date: z.iso.date(),
  duration: z.iso.duration(),
  email: z.email(),
  hostname: z.hostname(),
  ipv4: z.ipv4(),
  ipv6: z.ipv6(),
  uri: z.url(),
  uuid: z.guid(),
};

// Ajv tells patterns apart by their `toString`.
const linearRegExp = (source: string): { test: (text: string) => boolean; toString: () => string } => {
  const pattern = compilePattern(source);
  return { test: (text) => pattern.test(text), toString: () => source };
};

// Unknown keywords and formats stay errors, so that a misspelt one cannot pass everything.
const options: Options = {
  allErrors: true,
  strictTypes: false,
  strictTuples: false,
  addUsedSchema: false,
  code: { regExp: Object.assign(linearRegExp, { code: "linearRegExp" }) },
  formats: Object.fromEntries(
    Object.entries(FORMATS).map(([name, schema]) => [name, (text: string) => schema.safeParse(text).success]),
  ),
};
const current = new Ajv2020(options);
const draft7 = new Ajv(options);
const compiled = new Map<string, ValidateFunction>();

/** The field holds a schema, or the name of a file beside the scenario. Faults are reported on it. */
export function compileJsonSchema(field: Field): ReplyTest | undefined {
  try {
    const validate = validatorFor(field);
    return (reply) => faultIn(reply, validate);
  } catch (error) {
    field.report(`This JSON Schema cannot be used: ${messageOf(error).replace("strict mode: ", "")}`);
    return undefined;
  }
}

function validatorFor({ value, place }: Field): ValidateFunction {
  const file = typeof value === "string" && path.resolve(path.dirname(place?.file ?? ""), value);
  // By content, because a file may change under --watch.
  const key = file ? readText(file) : JSON.stringify(value);
  const known = compiled.get(key);
  if (known) return known;
  const schema = (file ? parseYaml(key, file).value : value) as Record<string, unknown>;
  if (schema.$async) throw new Error("$async is not supported");
  const validate = (String(schema.$schema).includes("draft-07") ? draft7 : current).compile(schema);
  compiled.set(key, validate);
  return validate;
}

function faultIn(reply: string, validate: ValidateFunction): string | undefined {
  let value: unknown;
  try {
    value = JSON.parse(reply);
  } catch {
    return "The reply is not JSON.";
  }
  if (validate(value)) return undefined;
  const errors = validate.errors ?? [];
  const more = errors.length > SHOWN_ERRORS ? `; and ${errors.length - SHOWN_ERRORS} more` : "";
  return `The reply does not fit the schema: ${errors.slice(0, SHOWN_ERRORS).map(describe).join("; ")}${more}.`;
}

function describe({ instancePath, message, params }: ErrorObject): string {
  const detail: unknown = params.additionalProperty ?? params.allowedValues ?? params.allowedValue;
  return `${instancePath || "it"} ${message}${detail === undefined ? "" : ` (${JSON.stringify(detail)})`}`;
}
