// Random callers and operators race on one run, through two guards whose store fails now and then.
import assert from "node:assert/strict";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import type { CallAnswer } from "../../src/guard/answers.ts";
import type { JournalEntry } from "../../src/guard/events.ts";
import { GuardError } from "../../src/guard/guard-error.ts";
import { Guard } from "../../src/guard/guard.ts";
import { Policy } from "../../src/guard/policy.ts";
import { parseRuleFile } from "../../src/rules/rule-set.ts";
import { openStore } from "../../src/store/open-store.ts";
import type { Store } from "../../src/store/store.ts";
import { project } from "../support/cli.ts";
import { audit, IRREVERSIBLE } from "./audit.ts";
import { HOUR, TRAVEL_RULES } from "./bench.ts";

const BUDGET = 100;
const RULES = TRAVEL_RULES.replace("tools:", `tools:\n  pay: { price: 'result_of("search", {}).price' }`);
const policy = new Policy({ rules: parseRuleFile(RULES, "rules.yaml"), maxBudget: BUDGET });
const TOOLS = ["search", "hold", ...IRREVERSIBLE];
const PLAN = {
  steps: TOOLS.map((tool, order) => ({
    id: tool,
    order: Math.min(order, 2),
    expectedTool: tool,
    constraints: { irreversible: order > 1 },
  })),
};
const ARGS = [
  { price: 30 },
  { price: 30 },
  { price: 45 },
  { price: 60 },
  { price: 80 },
  { price: 30, ask: 1 },
  { price: 45, ask: 1 },
  {},
  { refuse: 1 },
];
const WEIGHTS = {
  call: 14,
  again: 14,
  result: 12,
  approve: 12,
  reject: 1,
  undo: 6,
  settle: 2,
  cancel: 1,
  rollBack: 1,
  expire: 0.3,
  restart: 2,
  message: 1,
  finish: 0.1,
};

const action = fc.record({
  kind: fc.oneof(
    ...Object.entries(WEIGHTS).map(([kind, weight]) => ({
      arbitrary: fc.constant(kind as keyof typeof WEIGHTS),
      weight: weight * 10,
    })),
  ),
  on: fc.nat(1),
  pick: fc.nat(999),
  how: fc.nat(999),
  fault: fc.constantFrom(...Array<undefined>(18), "before the commit", "after the commit"),
});
type Action = typeof action extends fc.Arbitrary<infer Value> ? Value : never;

/** `stores` are two connections to one file. Gives the kinds of things that happened. */
async function play(stores: Store[], planned: boolean, rounds: Action[][]) {
  let now = 0;
  const faults: Action["fault"][] = [];
  const open = (on: number) => {
    const append: Store["append"] = async (entry) => {
      const fault = faults[on];
      faults[on] = undefined;
      if (fault === "before the commit") throw new Error(fault);
      const books = (JSON.parse(entry.body) as JournalEntry).events.some(
        (event) =>
          event.type === "call_decided" && event.decision === "allow" && IRREVERSIBLE.includes(event.tool),
      );
      if (books && !entry.sync) unsynced++;
      // Syncing for real would only slow this test down.
      const mark = await stores[on]!.append({ ...entry, sync: false });
      if (fault) throw new Error(fault);
      return mark;
    };
    return new Guard({ store: { ...stores[on]!, append }, policy, clock: () => now });
  };
  let unsynced = 0;
  const guards = [open(0), open(1)];
  const { id } = await guards[0]!.startRun(planned ? { plan: PLAN } : {});

  const calls: {
    callId: string;
    tool: string;
    args: object;
    attempt: string;
    allowedTo: Set<string>;
    told?: string;
    reported?: boolean;
  }[] = [];
  const approvals: string[] = [];
  const rollbacks: Partial<CallAnswer>[] = [];
  /** Parts of events that the guard has acknowledged. */
  const acknowledged: object[] = [];
  let made = 0;

  async function ask(guard: Guard, call: (typeof calls)[number]) {
    const { callId, tool, args, attempt, reported } = call;
    const answer = await guard.decide(id, { callId, tool, args, attempt });
    call.told = answer.decision;
    if (answer.approvalId && !approvals.includes(answer.approvalId)) approvals.push(answer.approvalId);
    if (answer.decision === "rollback") rollbacks.push(answer);
    if (answer.decision !== "allow") return;
    call.allowedTo.add(attempt);
    assert(call.allowedTo.size === 1 && !reported, `${callId} was allowed twice`);
    acknowledged.push({ type: "call_decided", callId, decision: "allow" });
  }

  async function act({ kind, on, pick, how, fault }: Action) {
    const guard = guards[on]!;
    faults[on] = fault;
    const recent = <T>(items: T[]) => items.at(-1 - (pick % Math.min(items.length, 3)));
    const allowed = recent(
      calls.filter(({ allowedTo, reported }) => allowedTo.size > 0 && (!reported || how % 9 === 0)),
    );
    const call = recent(calls.filter(({ told }) => told === "pause" || how % 4 === 0));
    if (kind === "call") {
      calls.push({
        callId: `c${made++}`,
        tool: TOOLS[pick % 4]!,
        args: ARGS[how % ARGS.length]!,
        attempt: `${made}`,
        allowedTo: new Set(),
      });
      await ask(guard, calls.at(-1)!);
    } else if (kind === "again" && call) {
      if (how % 3 === 0) call.attempt = `${++made}`;
      await ask(guard, call);
    } else if (kind === "result" && allowed) {
      const { callId } = allowed;
      const ok = [true, true, true, false, null][how % 5];
      await guard.recordResult(id, callId, {
        ok,
        result: { id: callId, threw: ok === null, price: 20 + (how % 7) * 10 },
        state: { [callId]: [1], last: callId },
      });
      allowed.reported = true;
      if (ok !== null) acknowledged.push({ type: "call_ended", callId, ok });
    } else if ((kind === "approve" || kind === "reject") && approvals.length > 0) {
      const approvalId = recent(approvals)!;
      await guard.operator.answer(approvalId, { verdict: kind, by: `${++made}` });
      acknowledged.push({ type: "approval_settled", approvalId, verdict: kind });
      approvals.push(...approvals.splice(0).filter((other) => other !== approvalId));
    } else if (kind === "undo") {
      const undo = (await guard.getRun(id)).unsettled.find((open) => open.kind === "undo");
      if (undo?.status === "failed") await guard.operator.settle(id, undo.callId, { ok: true });
      else if (undo) await guard.recordResult(id, undo.callId, { ok: how % 5 > 0 });
    } else if (kind === "settle" && allowed) {
      await guard.operator.settle(id, allowed.callId, { ok: how % 2 === 0, result: { id: 0, price: 50 } });
      acknowledged.push({ type: "call_ended", callId: allowed.callId, ok: how % 2 === 0 });
    } else if (kind === "cancel" && call?.told === "pause") {
      await guard.cancel(id, call.callId, {});
    } else if (kind === "rollBack") {
      const { checkpoints } = await guard.getRun(id);
      rollbacks.push(
        await guard.operator.rollBack(id, { checkpoint: checkpoints[pick % checkpoints.length]!.id }),
      );
    } else if (kind === "message") {
      const event = { type: "user_message", text: `${++made}` };
      await guard.recordEvent(id, event);
      acknowledged.push(event);
    } else if (kind === "finish") {
      await guard.finish(id);
      acknowledged.push({ type: "run_finished" });
    } else if (kind === "expire") now += HOUR;
    else if (kind === "restart") guards[on] = open(on);
  }

  const refused = (error: unknown) => {
    if (!(error instanceof GuardError)) throw error;
  };
  for (const round of rounds) {
    now++;
    await Promise.all(round.map((each) => act(each).catch(refused)));
  }
  faults.length = 0;

  const replayed = await open(0).getRun(id);
  for (const guard of guards)
    assert.equal(
      JSON.stringify(await guard.getRun(id)),
      JSON.stringify(replayed),
      "a replay gives another state",
    );
  const events = (await guards[0]!.operator.readJournal(id)).flatMap((entry) => entry.events);
  for (const part of acknowledged) {
    const kept = events.some((event: any) =>
      Object.entries(part).every(([key, value]) => event[key] === value),
    );
    assert(kept, `${JSON.stringify(part)} was acknowledged and lost`);
  }
  const { spent, undosOwed, standingAt, seen } = audit(events, BUDGET);
  assert.equal(replayed.spent, spent, "the spend is not that of the bookings");
  assert.equal(
    replayed.unsettled.filter(({ kind }) => kind === "undo").length,
    undosOwed,
    "an undo was lost",
  );
  assert.equal(unsynced, 0, "a booking was allowed without a sync");
  for (const { checkpoint, state } of rollbacks) {
    const last = standingAt.get(checkpoint!)!.at(-1);
    assert.deepEqual(state, last ? { [last]: [1], last } : null, "a rollback gave another state");
  }
  return seen;
}

test("no call runs twice, spends unseen or is forgotten, and a replay gives the same state", async () => {
  const data = project();
  const stores = [await openStore({ data }), await openStore({ data })];
  for (const store of stores) onTestFinished(() => store.close());
  const seen = new Set<string>();
  const rounds = fc.array(fc.array(action, { minLength: 1, maxLength: 3 }), { maxLength: 80, size: "max" });
  await fc.assert(
    fc.asyncProperty(fc.boolean(), fc.noBias(rounds), async (planned, actions) => {
      for (const kind of await play(stores, planned, actions)) seen.add(kind);
    }),
    {
      seed: Number(process.env.MODEL_SEED ?? 3),
      numRuns: Number(process.env.MODEL_RUNS ?? 300),
      interruptAfterTimeLimit: 100_000,
      markInterruptAsFailure: true,
    },
  );
  // The runs have to reach the hard cases, or they would prove nothing.
  const approved = ["ask", "spend", "max-budget", "guard.unknown-outcome", "guard.repeated-call"].map(
    (what) => `approved ${what}`,
  );
  const others = [
    "reject",
    "expire",
    "cancel",
    "void",
    "rolled_back",
    "undo_ended",
    "outcome_unknown",
    "run_stopped",
    "run_finished",
  ];
  expect([...seen]).toEqual(expect.arrayContaining([...approved, ...others]));
});
