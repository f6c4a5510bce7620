// What the guard takes, from the library and over HTTP alike.
import { z } from "zod";
import { Field } from "../input/field.ts";
import { InputError } from "../input/input-error.ts";
import { quotable } from "../input/schemas.ts";
import { planSchema } from "../rules/plan.ts";
import { nestsDeeperThan } from "../run/values.ts";
import { GuardError } from "./guard-error.ts";

export const MAX_REQUEST_BYTES = 16 * 1024 * 1024;
export const MAX_NESTING = 100;
export const MAX_ID_LENGTH = 200;

// An id is one segment of a URL, and "." or ".." would be taken out of it.
const id = z
  .string()
  .min(1)
  .max(MAX_ID_LENGTH)
  .regex(/^(?!\.\.?$)[^\p{Cc}\p{Cs}]+$/u, 'An id cannot be "." or "..", or hold control characters.');
const tokens = quotable(z.number().int().min(0)).nullish();
const signature = {
  by: z.string().max(200).optional().describe("Who decided."),
  note: z.string().max(2000).optional(),
};

export const startRequest = z.strictObject({
  id: id.optional(),
  agent: id.optional().describe("The agent's name."),
  plan: planSchema.optional().describe("Approved as given."),
  goal: z
    .string()
    .min(1)
    .max(10_000)
    .optional()
    .describe("Without a plan, a model drafts one for a person to approve."),
  title: z.string().min(1).max(10_000).optional().describe("Shown to people when there is no goal."),
  tools: z
    .array(z.union([id, z.strictObject({ name: id, description: z.string().max(10_000).optional() })]))
    .optional()
    .describe("What a drafted plan may use. The default is the rule file's tools."),
  traceparent: z
    .string()
    .optional()
    .describe("Joins the guard's spans to this trace. The header does the same."),
});

export const eventRequest = z.discriminatedUnion(
  "type",
  [
    z.strictObject({ type: z.literal("user_message"), text: z.string() }),
    z.strictObject({
      type: z.literal("model_call"),
      inputTokens: tokens,
      outputTokens: tokens,
      model: z.string().max(200).optional(),
      cost: z.number().min(0).optional(),
    }),
  ],
  { error: '"type" must be user_message or model_call.' },
);

export const callRequest = z.strictObject({
  callId: id,
  tool: id,
  args: z.unknown().optional(),
  attempt: z
    .preprocess((value) => (typeof value === "number" ? `${value}` : value), id)
    .optional()
    .describe("A random value, kept only in memory, that makes it safe to ask again after a lost reply."),
});

export const resultRequest = z.strictObject({
  ok: z
    .boolean()
    .nullable()
    .describe("false only if the call is known to have had no effect; null if it threw or timed out."),
  result: z.unknown().optional(),
  state: z.unknown().optional().describe("The caller's own state, given back by a rollback to this point."),
  unrecorded: z
    .boolean()
    .optional()
    .describe("The result exists but could not be sent. Rules that need it are inconclusive."),
});

export const cancelRequest = callRequest.pick({ attempt: true });
export const replanRequest = z.strictObject({
  plan: planSchema.optional().describe("Left out, the model re-plans."),
});
export const approvalRequest = z.strictObject({ verdict: z.enum(["approve", "reject"]), ...signature });
export const settleRequest = z.strictObject({
  ok: z.boolean(),
  result: z.unknown().optional(),
  ...signature,
});
export const stopRequest = z.strictObject(signature);
export const rollbackRequest = z.strictObject({
  checkpoint: quotable(z.number().int().min(0))
    .optional()
    .describe("A checkpoint's id. The default is the latest."),
  ...signature,
});

export const runsQuery = z.strictObject({
  status: z.enum(["running", "paused", "completed", "stopped"]).optional(),
  agent: id.optional(),
  after: z
    .string()
    .regex(/^\d{1,16}:/, "This must be the `next` of an earlier page.")
    .optional()
    .describe("The `next` of the page before."),
  limit: quotable(z.number().int().min(1).max(1000)).optional(),
});

export const journalQuery = z.strictObject({
  from: quotable(z.number().int().min(0)).optional().describe("The first position."),
  limit: quotable(z.number().int().min(1).max(1000)).optional(),
});

export const waitQuery = z.strictObject({
  wait: quotable(z.number().min(0))
    .optional()
    .describe("Seconds to hold back a pause, in case it ends. More than 300 counts as 300."),
});

export type StartRequest = z.input<typeof startRequest>;
export type EventRequest = z.infer<typeof eventRequest>;
export type CallRequest = z.infer<typeof callRequest>;
export type ResultRequest = z.infer<typeof resultRequest>;
export type CancelRequest = z.infer<typeof cancelRequest>;
export type ReplanRequest = z.infer<typeof replanRequest>;
export type ApprovalRequest = z.infer<typeof approvalRequest>;
export type RollbackRequest = z.infer<typeof rollbackRequest>;
export type Signature = z.infer<typeof stopRequest>;

/** Runs something that checks a request, and turns its complaints into a 400. */
export function checked<T>(check: () => T): T {
  try {
    return check();
  } catch (error) {
    throw error instanceof InputError ? new GuardError("bad_request", error.message) : error;
  }
}

export function requireShallow(body: unknown): void {
  if (nestsDeeperThan(body, MAX_NESTING + 1)) {
    throw new GuardError("bad_request", `The request is nested more than ${MAX_NESTING} levels deep.`);
  }
}

export function parseRequest<T>(schema: z.ZodType<T>, body: unknown): T {
  requireShallow(body);
  const parsed = schema.safeParse(body ?? {});
  return parsed.success ? parsed.data : checked(() => new Field(body ?? {}).parseOrThrow(schema));
}
