import { z } from "zod";
import { nameSchema } from "../input/schemas.ts";
import { runLimits } from "./kinds/consumption.ts";
import { maxToolDuration, noToolErrors } from "./kinds/outcomes.ts";
import { toolCalled, toolNotCalled } from "./kinds/presence.ts";
import { callLimits } from "./kinds/repeats.ts";
import { requirement } from "./kinds/requirement.ts";
import { toolSequence } from "./kinds/sequence.ts";
import { spanEventRule, spanRule } from "./kinds/spans.ts";
import { expressionSchema, letSchema, type RuleKind } from "./rule.ts";

/** The general rule comes last, because other kinds also take its key, `tool`. */
export const RULE_KINDS: readonly RuleKind[] = [
  toolCalled,
  toolNotCalled,
  toolSequence,
  noToolErrors,
  maxToolDuration,
  ...callLimits,
  ...runLimits,
  spanRule,
  spanEventRule,
  requirement,
];

const toolSchema = z.strictObject({
  effect: z
    .enum(["read", "reversible", "irreversible"])
    .optional()
    .describe("A tool that declares none is irreversible."),
  undo: z
    .strictObject({
      tool: nameSchema,
      args: expressionSchema.optional().describe("Sees args, result and text. The default is args."),
    })
    .optional()
    .describe("The call that takes a reversible one back."),
  price: expressionSchema.optional().describe("The default is args.price."),
  target: expressionSchema.optional().describe("The default is args.target."),
  failed_when: expressionSchema.optional().describe("Replaces the file's failed_when for this tool."),
});

function fileSchema<Rule extends z.ZodType>(rule: Rule) {
  return z.strictObject({
    tools: z.record(z.string(), toolSchema).optional(),
    failed_when: expressionSchema.optional().describe("For tools that report failure in their result."),
    now: z.string().optional().describe("A fixed time for `now`. The default is each call's own."),
    let: letSchema.optional(),
    rules: z.array(rule).optional(),
  });
}

/** For loading, where each rule is checked by its own kind: that gives better messages than a union. */
export const ruleFileFrame = fileSchema(z.unknown());

/** For editors. */
export const ruleSchema = z.union(RULE_KINDS.map((kind) => kind.schema));
export const ruleFileSchema = fileSchema(ruleSchema);
