import type { Field } from "../input/field.ts";
import { didYouMean } from "../input/spelling.ts";
import { isRecord } from "../run/values.ts";
import type { Scope } from "./expression/scope.ts";
import { compileTemplate } from "./expression/wording.ts";
import { DEFAULT_SCORE } from "./finding.ts";
import { requirement } from "./kinds/requirement.ts";
import { Moment } from "./moment.ts";
import { RULE_KINDS } from "./rule-schema.ts";
import type { Check, Rule, RuleKind } from "./rule.ts";

const ALL_KEYS = new Set(RULE_KINDS.flatMap((kind) => Object.keys(kind.schema.shape)));

function kindOf(field: Field): RuleKind | undefined {
  if (!isRecord(field.value)) {
    field.report(`A rule must be a mapping, such as "max_tool_repeats: 2".`);
    return undefined;
  }
  const keys = Object.keys(field.value);
  const [kind, second] = RULE_KINDS.filter((each) => each !== requirement && keys.includes(each.key));
  if (second) {
    field
      .at(second.key)
      .report(`"${kind!.key}" and "${second.key}" are two rules. Start each with its own "-".`, "key");
    return undefined;
  }
  const unknown = kind ? [] : keys.filter((key) => !ALL_KEYS.has(key));
  for (const key of unknown) field.at(key).report(`Unknown key "${key}".${didYouMean(key, ALL_KEYS)}`, "key");
  return unknown.length > 0 ? undefined : (kind ?? requirement);
}

/** The check with the user's own message on each breach. */
function reworded({ atCall, atEnd }: Check, field: Field, scope: Scope): Check {
  const wording = compileTemplate(field, scope);
  return {
    atCall:
      atCall &&
      ((moment) => {
        const breach = atCall(moment);
        return breach && { ...breach, message: wording(moment) };
      }),
    *atEnd(ending) {
      for (const breach of atEnd?.(ending) ?? []) {
        const call = ending.history.calls[breach.call ?? -1]?.begun ?? { tool: "", args: undefined };
        yield { ...breach, message: wording(new Moment(ending.history, call)) };
      }
    },
  };
}

/** Compiles written rules. Faults are reported on their fields. `taken` holds the ids already in use. */
export function compileRules(fields: readonly Field[], outer: Scope, taken: Set<string>): Rule[] {
  const rules: Rule[] = [];
  const copies = new Map<string, number>();
  for (const field of fields) {
    const kind = kindOf(field);
    const compiled = kind?.compile(field, outer);
    if (!kind || !compiled) continue;
    const { defaultId = kind.key, scope = outer, ...check } = compiled;
    const written = field.value as { id?: string; message?: string; score?: number | string };

    let id = written.id ?? defaultId;
    if (written.id !== undefined && taken.has(id)) field.at("id").report(`Another rule has the id "${id}".`);
    while (taken.has(id)) {
      copies.set(defaultId, (copies.get(defaultId) ?? 1) + 1);
      id = `${defaultId}#${copies.get(defaultId)}`;
    }
    taken.add(id);

    rules.push({
      ...check,
      ...(written.message !== undefined && reworded(check, field.at("message"), scope)),
      id,
      score: Number(written.score ?? DEFAULT_SCORE),
      place: field.place,
      mentions: new Set(check.mentions),
    });
  }
  return rules;
}
