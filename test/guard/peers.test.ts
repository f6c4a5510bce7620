// Cases that other durable-execution and approval systems get wrong. Their kill -9 case is in crash.test.ts.
import { expect, test } from "vitest";
import { FLIGHT_PLAN } from "../support/guard.ts";
import { bench, HOUR, TRAVEL_RULES } from "./bench.ts";

const ASK = { ask: 1 };

test("two approvals at once, on two guards, release one call once", async () => {
  const { guard, open, id, report } = await bench({ rules: TRAVEL_RULES });
  const guards = [guard, await open()];
  for (let round = 0; round < 40; round++) {
    const call = { callId: `c${round}`, tool: "book", args: { ask: round } };
    const { approvalId } = await guard.decide(id, call);
    const answers = await Promise.allSettled(
      guards.map(({ operator }) => operator.answer(approvalId!, { verdict: "approve" })),
    );
    expect(answers.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
    const decided = await Promise.all(guards.map((each, n) => each.decide(id, { ...call, attempt: `${n}` })));
    expect(decided.map(({ decision }) => decision).sort()).toEqual(["allow", "duplicate"]);
    await report(call.callId);
  }
});

test("when approve races reject, what happens is what the winner was told", async () => {
  const { guard, open } = await bench({ rules: TRAVEL_RULES });
  const guards = [guard, await open()];
  const outcomes = new Set();
  for (let round = 0; round < 40; round++) {
    const { id } = await guard.startRun({});
    const call = { callId: "c", tool: "book", args: ASK };
    const { approvalId } = await guard.decide(id, call);
    const verdicts = round % 2 ? ["approve", "reject"] : ["reject", "approve"];
    const answers = await Promise.allSettled(
      verdicts.map((verdict, n) => guards[n]!.operator.answer(approvalId!, { verdict })),
    );
    const won = verdicts.filter((_, n) => answers[n]!.status === "fulfilled");
    outcomes.add(`${won.join()} ${(await guard.decide(id, call)).decision}`);
  }
  expect(outcomes).toEqual(new Set(["approve allow", "reject rollback"]));
});

test("a price that changes during the pause is shown before it is paid", async () => {
  const rules = TRAVEL_RULES.replace(
    "book: { effect: irreversible }",
    `book: { price: 'result_of("search", {}).price' }`,
  );
  const { run, ask, approve, view } = await bench({ rules });
  await run("s1", "search", {}, { price: 189 });
  const first = await ask("b", "book", ASK);
  expect((await view()).approvals).toMatchObject([{ price: 189 }]);
  await run("s2", "search", {}, { price: 1200 });
  await approve(first);
  expect((await ask("b", "book", ASK)).decision).toBe("pause");
  expect(await view()).toMatchObject({ spent: 0, approvals: [{ price: 1200 }] });
});

test("a missing price is not a low one", async () => {
  const { run, ask } = await bench({ plan: FLIGHT_PLAN });
  for (const tool of ["search_flights", "select_flight", "confirm_details"]) await run(tool, tool);
  expect(await ask("b", "book_flight")).toMatchObject({
    decision: "pause",
    findings: [{ verdict: "inconclusive" }],
  });
});

test("a slow tool is never taken for dead", async () => {
  const { ask, report, open, clock, id } = await bench();
  await ask("b", "book", {}, "first");
  clock.now += 1000 * HOUR;
  const restarted = await open();
  expect(
    (await restarted.decide(id, { callId: "b", tool: "book", args: {}, attempt: "second" })).decision,
  ).toBe("duplicate");
  expect((await restarted.decide(id, { callId: "c", tool: "book", args: {} })).decision).toBe("pause");
  expect((await report("b")).ok).toBe(true);
});

test("parallel pauses have approvals of their own", async () => {
  const { ask, approve } = await bench({ rules: TRAVEL_RULES });
  const askBoth = () => Promise.all(["a", "b"].map((callId) => ask(callId, "search", ASK)));
  const [first, second] = await askBoth();
  await approve(first!);
  expect(await askBoth()).toMatchObject([
    { decision: "allow" },
    { decision: "pause", approvalId: second!.approvalId },
  ]);
});

test("resuming repeats no finished work", async () => {
  const { run, open, id } = await bench({ rules: TRAVEL_RULES });
  await run("s", "search", {}, { fares: 3 });
  expect(await (await open()).decide(id, { callId: "s", tool: "search", args: {} })).toMatchObject({
    decision: "duplicate",
    result: { fares: 3 },
  });
});

test("a rejected call never runs, reads as final, and cannot be looped on", async () => {
  const { ask, reject, report, view } = await bench({ rules: TRAVEL_RULES });
  await reject(await ask("a", "book", ASK));
  const answers = [];
  for (const callId of ["a", "a", "b", "c", "d"]) answers.push(await ask(callId, "book", ASK));
  expect(answers.map(({ decision }) => decision)).toEqual([
    "rollback",
    "rollback",
    "rollback",
    "rollback",
    "stop",
  ]);
  expect(answers[0]!.explanation).toMatch(/A person rejected the call.*Do not repeat the call/);
  await expect(report("a")).rejects.toMatchObject({ code: "conflict" });
  expect((await view()).decisions.filter(({ approval }) => approval)).toHaveLength(1);
});

test("a caller cannot make up an approval", async () => {
  const { ask, approve, guard, id } = await bench({ rules: TRAVEL_RULES });
  const { approvalId } = await ask("a", "book", ASK);
  for (const claim of [{ approvalId }, { approved: true }, { decision: "allow" }]) {
    await expect(guard.decide(id, { callId: "a", tool: "book", args: ASK, ...claim })).rejects.toMatchObject({
      code: "bad_request",
    });
  }
  await expect(
    guard.recordEvent(id, { type: "approval_settled", approvalId, verdict: "approve" }),
  ).rejects.toMatchObject({ code: "bad_request" });
  await expect(approve({ approvalId: "made-up" })).rejects.toMatchObject({ code: "not_found" });
  expect((await ask("a", "book", ASK)).decision).toBe("pause");
});

test("nobody is asked about a call that a rule refuses anyway", async () => {
  const { ask, guard } = await bench({ rules: TRAVEL_RULES });
  expect((await ask("a", "book", { ask: 1, refuse: 1 })).decision).toBe("rollback");
  expect((await guard.operator.figures()).pauses.asked).toBe(0);
});

test.each([
  [{ rules: "rules: [{ tool: book, requier: 'false' }]" }, /"require"/],
  [{ rules: "rules: [{ require: 'calls.all(c, c.okk)' }]" }, /okk/],
  [{ plan: { maxbudget: 1, steps: [{ id: "a", expectedTool: "a" }] } }, /"maxBudget"/],
  [{ plan: { steps: [{ id: "a", expectedTool: "a", constraints: { maxPrize: 1 } }] } }, /"maxPrice"/],
])("a misspelling is refused: %j", async (options, hint) => {
  await expect(bench(options)).rejects.toThrow(hint);
});
