// Rules that we write for a person to read and commit.
import { Document, isCollection, isScalar, visit } from "yaml";
import { Field } from "../input/field.ts";
import type { Problem } from "../input/input-error.ts";
import { type RuleSet, withRules } from "../rules/rule-set.ts";
import type { Run } from "../run/run.ts";
import { usageOf } from "../run/usage.ts";
import { UNPRINTABLE, unicodeEscape } from "./reporters/text.ts";

export type WrittenRule = Record<string, unknown>;

/** The rule with the names and tools of `base`, but none of its rules. `undefined` if it does not compile. */
export function compileAlone(rule: WrittenRule, base: RuleSet): RuleSet | undefined {
  const problems: Problem[] = [];
  const alone = withRules(base.with({ rules: [] }), [new Field(rule, { problems })]);
  return problems.length > 0 ? undefined : alone;
}

/** Half as much again, to two digits, since models do not use the same tokens twice. */
export function tokenLimitFor(run: Run): number {
  const { inputTokens, outputTokens } = usageOf(run);
  const roomy = 1.5 * (inputTokens.atLeast + outputTokens.atLeast);
  const step = 10 ** Math.max(0, Math.floor(Math.log10(roomy)) - 1);
  return Math.ceil(roomy / step) * step;
}

/** YAML as a person would lay it out, in which a terminal finds nothing to act on. */
export function toYaml(value: unknown, annotate?: (document: Document) => void): string {
  const document = new Document(value, { aliasDuplicateObjects: false });
  visit(document, {
    Pair(_key, { key, value: inner }) {
      const isShort = isCollection(inner) && JSON.stringify(inner).length < 80;
      const name = isScalar(key) ? key.value : undefined;
      if (isShort && ["args", "tool", "after", "tool_sequence"].includes(name as string)) inner.flow = true;
    },
    Scalar(_key, scalar) {
      const text = typeof scalar.value === "string" ? scalar.value : "";
      if (text.replaceAll("\n", "").search(UNPRINTABLE) >= 0 || /##(?:vso)?\[|^\s*::/m.test(text))
        scalar.type = "QUOTE_DOUBLE";
    },
  });
  annotate?.(document);
  return document
    .toString({ lineWidth: 0, doubleQuotedAsJSON: true })
    .replace(UNPRINTABLE, (character) => (character === "\n" ? character : unicodeEscape(character)))
    .replace(/##(vso)?\[/g, "##$1\\u005b");
}
