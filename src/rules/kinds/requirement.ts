// The general rule: for calls of some tools, under a condition, something must hold.
import type { Field } from "../../input/field.ts";
import { withLet } from "../expression/let.ts";
import type { Scope } from "../expression/scope.ts";
import { compileValues } from "../expression/wording.ts";
import type { Moment } from "../moment.ts";
import {
  type Breach,
  defineKind,
  expressionSchema,
  letSchema,
  listOf,
  mentionsOfTools,
  noneUnseen,
  toolsSchema,
} from "../rule.ts";
import { CallPattern } from "./matching.ts";
import { requireEarlier } from "./order.ts";

export interface Requirement {
  mentions: Iterable<string>;
  breachAt: (moment: Moment) => Breach | undefined;
}

/** A `require` expression, if the field has one. Plan steps have them too. */
export function compileRequirement(field: Field, scope: Scope): Requirement | undefined {
  const condition = scope.condition(field);
  if (!condition) return undefined;
  const values = compileValues(condition, scope);
  const expected = condition.source.trim().replace(/\s*\n\s*/g, " ");
  return {
    mentions: condition.mentions,
    breachAt: (moment) => {
      if (condition.holds(moment)) return undefined;
      return {
        message: `${moment.call.tool} requires ${expected}.`,
        expected,
        actual: values(moment) || "false",
      };
    },
  };
}

export const requirement = defineKind(
  {
    tool: toolsSchema.optional().describe("The tools that this rule is for. Left out, it is for all."),
    let: letSchema.optional(),
    when: expressionSchema.optional().describe("The rule applies only to calls for which this holds."),
    after: toolsSchema.optional().describe("A successful call of each of these tools must have ended."),
    require: expressionSchema.optional().describe("An expression that must hold before the call."),
  },
  (spec, field, outer) => {
    if (spec.after === undefined && spec.require === undefined) {
      field.report(`This rule checks nothing: add "require" or "after".`);
    }
    const scope = withLet(outer, field.at("let"));
    const tools = listOf(spec.tool);
    const when = scope.condition(field.at("when"));
    const required = compileRequirement(field.at("require"), scope);
    const earlier = (listOf(spec.after) ?? []).map((tool) => new CallPattern(tool));
    return {
      defaultId: [spec.require === undefined ? "after" : "require", ...(tools ? [tools.join(",")] : [])].join(
        ":",
      ),
      scope,
      tools,
      mentions: [
        ...mentionsOfTools([...(tools ?? []), ...earlier.map(({ tool }) => tool)]),
        ...(when?.mentions ?? []),
        ...(required?.mentions ?? []),
      ],
      atCall: (moment) => {
        if (when && !when.holds(moment)) return undefined;
        for (const pattern of earlier) {
          // With no `tool`, the rule is for every other tool.
          const breach =
            tools || pattern.tool !== moment.call.tool ? requireEarlier(pattern, moment) : undefined;
          if (breach) return breach;
        }
        return required?.breachAt(moment);
      },
      atEnd: noneUnseen(tools),
    };
  },
);
