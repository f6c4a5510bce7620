import { z } from "zod";
import type { Field } from "../input/field.ts";
import type { Place } from "../input/input-error.ts";
import { nameSchema, quotable } from "../input/schemas.ts";
import type { Span } from "../run/span.ts";
import type { Scope } from "./expression/scope.ts";
import type { Finding } from "./finding.ts";
import type { History } from "./history.ts";
import type { Moment } from "./moment.ts";

export type Breach = Pick<Finding, "message" | "expected" | "actual" | "call" | "spanIds">;

/** A run that is over. */
export interface Ending {
  history: History;
  elapsedMs: number | undefined;
  spans: readonly Span[] | undefined;
}

/** What a rule tests. Either part throws `MissingEvidence` when it cannot tell. */
export interface Check {
  /** The tools whose calls `atCall` is for. Left out, it is for every call. */
  tools?: readonly string[] | undefined;
  atCall?: ((moment: Moment) => Breach | undefined) | undefined;
  atEnd?: (ending: Ending) => Iterable<Breach>;
  /** As in `Expression.mentions`, and also `usage` and `spans` for rules that need those. */
  mentions?: Iterable<string>;
}

export interface Rule extends Check {
  id: string;
  score: number;
  place?: Place | undefined;
  mentions: ReadonlySet<string>;
}

export interface CompiledCheck extends Check {
  /** Left out, the kind's key. */
  defaultId?: string;
  /** The names that the rule's `message` may use, where the rule adds its own. */
  scope?: Scope;
}

/** One way to write a rule, told from the others by its `key`. */
export interface RuleKind {
  key: string;
  schema: z.ZodObject;
  compile: (field: Field, scope: Scope) => CompiledCheck | undefined;
}

const sharedKeys = {
  id: nameSchema.optional().describe("The rule's name in findings."),
  message: z.string().optional().describe("Replaces the finding's text. {{expression}} puts in a value."),
  score: quotable(z.number().min(0).max(100))
    .optional()
    .describe("40 pauses, 70 (the default) rolls back, 90 stops."),
};

export const toolsSchema = z.union([nameSchema, z.array(nameSchema).min(1)], {
  error: "This must be a tool's name or a list of names.",
});

export const expressionSchema = z.union([z.string().min(1), z.boolean(), z.number()], {
  error: "This must be an expression. Put one that starts with { or [ in quotes.",
});

export const letSchema = z
  .record(z.string(), expressionSchema)
  .describe("Names for expressions, worked out when used.");

export function listOf(tools: string | string[]): string[];
export function listOf(tools: string | string[] | undefined): string[] | undefined;
export function listOf(tools: string | string[] | undefined): string[] | undefined {
  return typeof tools === "string" ? [tools] : tools;
}

/** The `atEnd` of a rule that is judged call by call: it passes only if no call can have gone unseen. */
export function noneUnseen(tools: readonly string[] | undefined): Check["atEnd"] {
  return ({ history }) => {
    history.requireAllCalls(tools);
    return [];
  };
}

export function mentionsOfTools(tools: readonly string[] = []): string[] {
  return tools.map((tool) => `tool ${tool}`);
}

export function times(count: number): string {
  return count === 1 ? "once" : `${count} times`;
}

/** `compile` gets the keys as the schema read them. The first key of the shape names the kind. */
export function defineKind<Shape extends z.ZodRawShape>(
  shape: Shape,
  compile: (spec: z.infer<z.ZodObject<Shape>>, field: Field, scope: Scope) => CompiledCheck,
): RuleKind {
  const schema = z.strictObject({ ...shape, ...sharedKeys });
  return {
    key: Object.keys(shape)[0]!,
    schema,
    compile: (field, scope) => {
      const spec = field.parse(schema);
      return spec && compile(spec as z.infer<z.ZodObject<Shape>>, field, scope);
    },
  };
}
