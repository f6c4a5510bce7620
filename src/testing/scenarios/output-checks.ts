import type { Field } from "../../input/field.ts";
import type { Place } from "../../input/input-error.ts";
import { compilePattern } from "../../rules/pattern.ts";
import { canonicalJson, messageOf, parseResult } from "../../run/values.ts";
import { outputCheckSchema } from "./schema.ts";
import type { TextReader } from "./written-text.ts";

interface Described {
  rule: string;
  expected: string;
  place: Place | undefined;
}

/** What is wrong with a reply, if anything. */
export type ReplyTest = (reply: string) => string | undefined;

export type OutputCheck = Described & ({ faultIn: ReplyTest } | { criterion: string });

const KINDS = Object.keys(outputCheckSchema.shape).filter((key) => key !== "ignore_case");

/** One item of `assertions.output`. Faults are reported on the field. */
export async function parseOutputCheck(item: Field, textOf: TextReader): Promise<OutputCheck[]> {
  const parsed = item.parse(outputCheckSchema);
  if (!parsed) return [];
  const { ignore_case: ignoreCase, ...checks } = parsed;
  const [rule, second] = Object.keys(checks) as (keyof typeof checks)[];
  if (rule === undefined || second !== undefined) {
    item.report(`Each output check is one of: ${KINDS.join(", ")}. Start each on its own line with "- ".`);
    return [];
  }
  const field = item.at(rule);
  const { place } = item;
  const fold = (text: string): string => (ignoreCase ? text.toLowerCase() : text).normalize();
  const caseNote = ignoreCase ? ", in any case" : "";
  const check = (expected: string, faultIn: ReplyTest): OutputCheck => ({ rule, expected, place, faultIn });

  switch (rule) {
    case "contains":
    case "not_contains": {
      const wanted = rule === "contains";
      return (Array.isArray(field.value) ? field.items() : [field]).map(textOf).map((text) => {
        const quoted = JSON.stringify(text);
        return check(`a reply ${wanted ? "with" : "without"} ${quoted}${caseNote}`, (reply) => {
          if (fold(reply).includes(fold(text)) === wanted) return undefined;
          return `The reply ${wanted ? "does not contain" : "contains"} ${quoted}.`;
        });
      });
    }
    case "equals": {
      const fault = "The reply is not the expected one.";
      if (typeof field.value === "object") {
        const json = canonicalJson(field.value);
        const same = (reply: string): boolean => fold(canonicalJson(parseResult(reply))) === fold(json);
        return [check(json + caseNote, (reply) => (same(reply) ? undefined : fault))];
      }
      const tidy = (text: string): string => fold(text.trim().replaceAll("\r\n", "\n"));
      const text = textOf(field);
      return [check(text + caseNote, (reply) => (tidy(reply) === tidy(text) ? undefined : fault))];
    }
    case "regex":
    case "not_regex": {
      const wanted = rule === "regex";
      const source = textOf(field);
      try {
        const pattern = compilePattern(ignoreCase ? `(?i)${source}` : source);
        const fault = `The reply ${wanted ? "does not match" : "matches"} /${source}/.`;
        const expected = `${wanted ? "a" : "no"} match for /${source}/${caseNote}`;
        return [check(expected, (reply) => (pattern.test(reply) === wanted ? undefined : fault))];
      } catch (error) {
        field.report(messageOf(error));
        return [];
      }
    }
    case "json_schema": {
      const { compileJsonSchema } = await import("./json-schema.ts");
      const faultIn = compileJsonSchema(field);
      return faultIn ? [check("JSON that fits the schema", faultIn)] : [];
    }
    case "judge": {
      const criterion = textOf(field);
      return [{ rule, expected: criterion, place, criterion }];
    }
  }
}
