// The shapes of answers, for the OpenAPI document. A test holds the server to them.
import { z } from "zod";
import { STATUS_OF_CODE } from "../guard/guard-error.ts";
import { planSchema } from "../rules/plan.ts";

const time = z.number().describe("Milliseconds since 1970.");
const ids = z.array(z.string());
const objects = z.array(z.looseObject({}));
const decision = z.enum(["allow", "pause", "rollback", "stop"]);
const undo = z
  .array(z.object({ callId: z.string(), tool: z.string(), args: z.unknown() }))
  .describe("Newest first.");

const findings = z.array(
  z.looseObject({
    rule: z.string(),
    verdict: z.enum(["fail", "inconclusive"]),
    score: z.number(),
    message: z.string(),
    call: z.number().optional().describe("The index among the run's tool calls."),
    expected: z.string().optional(),
    actual: z.string().optional(),
    cure: z.string().optional(),
  }),
);

const restored = z.object({
  checkpoint: z.number(),
  state: z.unknown(),
  plan: planSchema.nullable(),
  stepsLeft: ids,
  undo,
});

const summary = z.object({
  id: z.string(),
  agent: z.string().nullable(),
  goal: z.string().nullable(),
  status: z.enum(["running", "paused", "completed", "stopped"]),
  startedAt: time,
  endedAt: time.nullable(),
  spent: z.number(),
  budget: z.number().nullable(),
  currency: z.string().nullable(),
  recoveries: z.number(),
  highestScore: z.number(),
  waiting: z.number(),
  expiresAt: time.nullable(),
});

const approvals = z.array(
  z.looseObject({ id: z.string(), kind: z.enum(["call", "plan"]), runId: z.string(), expiresAt: time }),
);
const unsettled = z.array(
  z.looseObject({ runId: z.string(), callId: z.string(), kind: z.enum(["call", "undo"]), tool: z.string() }),
);

export const ANSWERS = {
  done: z.object({ ok: z.literal(true) }),
  error: z.object({ error: z.enum(Object.keys(STATUS_OF_CODE)), message: z.string() }),
  started: z.object({ id: z.string(), approvalId: z.string().optional().describe("For a drafted plan.") }),
  call: z.object({
    decision: z.enum([...decision.options, "duplicate"]),
    score: z.number(),
    findings,
    explanation: z.string().optional(),
    approvalId: z.string().optional(),
    shadow: decision.optional(),
    signoz: z.literal("unavailable").optional(),
    ok: z.boolean().optional(),
    result: z.unknown().optional(),
    undone: z.literal(true).optional(),
    ...restored.partial().shape,
  }),
  result: z.object({ ok: z.boolean().nullable(), undo }),
  plan: z.object({
    outcome: z.enum(["adopted", "pending", "kept"]),
    plan: planSchema.nullable(),
    approvalId: z.string().optional(),
    widens: ids.optional(),
    reason: z.string().optional(),
  }),
  finish: z.object({
    findings,
    status: z.enum(["completed", "stopped"]),
    stepsLeft: ids,
    unknown: ids,
    undo: undo.optional(),
  }),
  restored,
  effects: z.looseObject({ undoes: objects, keeps: objects }),
  suites: z.object({ suites: objects }),
  suite: z.looseObject({
    id: z.string(),
    state: z.enum(["running", "finished", "interrupted"]),
    rows: objects,
  }),
  suiteResult: z.looseObject({ name: z.string(), attempts: objects }),
  history: z.object({ history: objects }),
  setup: z.looseObject({ version: z.string(), now: time, shadow: z.boolean() }),
  summary,
  run: z.looseObject({
    ...summary.shape,
    plan: planSchema.nullable(),
    steps: objects,
    decisions: objects,
    checkpoints: objects,
    approvals,
    unsettled,
    findings,
  }),
  runs: z.object({ runs: z.array(summary), next: z.string().nullable() }),
  inbox: z.object({ approvals, unsettled }),
  journal: z.object({ entries: z.array(z.looseObject({ position: z.number(), at: time, events: objects })) }),
  pruned: z.object({ pruned: z.number() }),
  figures: z.looseObject({ recoveries: z.looseObject({}), pauses: z.looseObject({}), rules: objects }),
};
