import { z } from "zod";
import { nameSchema } from "../../input/schemas.ts";

/** `contains: 123` means the text as it is written, which the loader reads back from the file. */
const scalarSchema = z.union([nameSchema, z.number(), z.boolean()]);
const mappingSchema = z.record(z.string(), z.unknown());
const structureSchema = z.union([mappingSchema, z.array(z.unknown())]);
const textsSchema = z.union([scalarSchema, z.array(scalarSchema).min(1)]);

const SHARE = 'This must be a share above 0, such as 0.8 or "80%".';

export const shareSchema = z
  .union([z.number(), z.string().regex(/^\s*\d*\.?\d+\s*%?\s*$/, SHARE)], SHARE)
  .transform((written) =>
    Number(`${Number.parseFloat(`${written}`)}${`${written}`.includes("%") ? "e-2" : ""}`),
  )
  .refine((share) => share > 0 && share <= 1, SHARE);

export const outputCheckSchema = z.strictObject({
  contains: textsSchema.optional().describe("The reply holds this text, or each of these."),
  not_contains: textsSchema.optional().describe("The reply holds none of these."),
  equals: z
    .union([z.string(), scalarSchema, structureSchema])
    .optional()
    .describe("The reply is this text, or this JSON value."),
  regex: scalarSchema.optional().describe("This RE2 pattern matches somewhere in the reply."),
  not_regex: scalarSchema.optional().describe("This RE2 pattern matches nowhere in the reply."),
  json_schema: z
    .union([mappingSchema, nameSchema])
    .optional()
    .describe("The reply is JSON that fits this schema, or the schema in this file."),
  judge: z.string().trim().min(1).optional().describe("A model finds that the reply meets this criterion."),
  ignore_case: z.boolean().optional().describe("For contains, equals and regex checks."),
});

/** A scenario. Editors get the real schemas of its assertions; the loader reads each one on its own. */
export function scenarioSchema(ruleSchema: z.ZodType, checkSchema: z.ZodType = outputCheckSchema): z.ZodType {
  const input = z
    .union([z.string(), scalarSchema, structureSchema])
    .describe("What the user says to the agent.");
  const assertions = z.strictObject({
    trace: z.array(ruleSchema).nullish().describe("Rules for what the agent does."),
    output: z.array(checkSchema).nullish().describe("Checks on its reply."),
  });
  return z.strictObject({
    scenario: scalarSchema.describe("Its name, which no other scenario has."),
    description: z.string().optional(),
    tags: textsSchema.optional().describe("For --tag."),
    cases: z
      .union([nameSchema, z.array(mappingSchema)])
      .optional()
      .describe("Variables for {{name}}: a list of mappings, or a CSV file. Each row makes a scenario."),
    min_pass_rate: shareSchema
      .optional()
      .describe("With --repeat: the share of attempts that must pass, as 0.8 or 80%."),
    input: input.optional(),
    turns: z
      .array(z.strictObject({ input, assertions: assertions.optional() }))
      .min(1)
      .optional()
      .describe("A conversation, in place of input. The scenario's own assertions are then on the whole."),
    assertions: assertions.optional(),
  });
}
