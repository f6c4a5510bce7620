import { describe, expect, test } from "vitest";
import { FLIGHT_PLAN } from "../support/guard.ts";
import { bench, HOUR, rulesOf, TRAVEL_RULES } from "./bench.ts";

const CONFLICT = { code: "conflict" };

describe("scores", () => {
  test.each([
    [{}, "allow", 0],
    [{ ask: 1 }, "pause", 40],
    [{ ask: 1, refuse: 1 }, "rollback", 70],
    [{ refuse: 1, halt: 1 }, "stop", 90],
  ])("%j gets %s", async (args, decision, score) => {
    const { ask } = await bench({ rules: TRAVEL_RULES });
    expect(await ask("a", "search", args)).toMatchObject({ decision, score });
  });

  test("thresholds move the decisions, but never let through what could not be evaluated", async () => {
    const rules = `${TRAVEL_RULES}  - { tool: book, require: args.seats < 3 }`;
    const { ask } = await bench({ rules, thresholds: { pause: 50, rollback: 80, stop: 101 } });
    expect((await ask("a", "search", { ask: 1 })).decision).toBe("allow");
    expect((await ask("b", "search", { refuse: 1 })).decision).toBe("pause");
    expect(await ask("c", "book")).toMatchObject({ decision: "pause", score: 40 });
    expect((await ask("d", "search", { halt: 1 })).decision).toBe("rollback");
  });

  test("a rejected call rolls back even where no score does", async () => {
    const { ask, reject } = await bench({
      rules: TRAVEL_RULES,
      thresholds: { pause: 40, rollback: 101, stop: 101 },
    });
    await reject(await ask("a", "search", { ask: 1 }));
    expect((await ask("b", "search", { ask: 1 })).decision).toBe("rollback");
  });

  test("shadow mode records and blocks nothing", async () => {
    const { ask, view } = await bench({ rules: TRAVEL_RULES, shadow: true });
    expect(await ask("a", "book", { halt: 1 })).toMatchObject({
      decision: "allow",
      shadow: "stop",
      score: 90,
    });
    expect(await ask("b", "book")).toMatchObject({ decision: "allow", shadow: "pause" });
    expect(await view()).toMatchObject({ status: "running", approvals: [], recoveries: 0 });
  });

  test("a call on an ended run gets stop", async () => {
    const { ask, guard, id } = await bench({ rules: TRAVEL_RULES });
    await guard.finish(id);
    expect((await ask("a", "search")).decision).toBe("stop");
  });

  test("a required call is reported at finish, and open steps are listed", async () => {
    const { run, guard, id } = await bench({
      rules: "rules: [{ tool_called: book_flight }]",
      plan: FLIGHT_PLAN,
    });
    await run("a", "search_flights");
    const answer = await guard.finish(id);
    expect(answer).toMatchObject({ status: "completed", stepsLeft: ["select", "confirm", "book"] });
    expect(answer.findings).toHaveLength(1);
    expect(await guard.finish(id)).toEqual(answer);
  });

  test("a duration limit leaves out pauses", async () => {
    const { ask, approve, clock } = await bench({ rules: `${TRAVEL_RULES}  - max_duration_ms: 1000` });
    const paused = await ask("a", "search", { ask: 1 });
    clock.now += HOUR / 2;
    await approve(paused);
    expect((await ask("a", "search", { ask: 1 })).decision).toBe("allow");
    clock.now += 1001;
    expect((await ask("b", "search")).decision).toBe("rollback");
  });

  test("a guard with no rules settles a run that has them, and does not judge it", async () => {
    const { ask, open, id } = await bench({ rules: TRAVEL_RULES });
    const { approvalId } = await ask("a", "book", { ask: 1 });
    const bare = await open({ rules: undefined });
    await bare.operator.answer(approvalId!, { verdict: "approve" });
    await expect(bare.decide(id, { callId: "b", tool: "book", args: {} })).rejects.toMatchObject(CONFLICT);
    expect((await ask("a", "book", { ask: 1 })).decision).toBe("allow");
  });
});

describe("budgets", () => {
  test("prices are summed exactly", async () => {
    const { run, ask, view } = await bench({ maxBudget: 0.3 });
    await run("a", "pay", { price: 0.1 });
    await run("b", "pay", { price: 0.2 });
    expect((await view()).spent).toBe(0.3);
    expect(rulesOf(await ask("c", "pay", { price: 0.01 }))).toEqual(["max-budget"]);
  });

  test.each([{}, { price: null }, { price: "5" }, { price: -5 }, { price: [5] }])(
    "%j cannot be held to one",
    async (args) => {
      const { ask } = await bench({ maxBudget: 100 });
      expect(await ask("a", "pay", args)).toMatchObject({
        decision: "pause",
        findings: [{ verdict: "inconclusive" }],
      });
    },
  );

  test("parallel calls cannot share what is left", async () => {
    const { ask } = await bench({ maxBudget: 100 });
    const answers = await Promise.all(["a", "b", "c"].map((name) => ask(name, `pay_${name}`, { price: 60 })));
    expect(answers.map(({ decision }) => decision)).toEqual(["allow", "pause", "pause"]);
  });

  test.each([
    [{ ok: null }, 60],
    [{ ok: false }, 0],
    [{ ok: true, result: "Error: declined" }, 0],
    [{ ok: true }, 60],
  ])("after %j, %d stays spent", async (outcome, spent) => {
    const { ask, report, view } = await bench({ rules: TRAVEL_RULES });
    await ask("a", "book", { price: 60 });
    await report("a", "done", outcome);
    expect((await view()).spent).toBe(spent);
  });
});

describe("at most once", () => {
  test("allow is given once, except to the same attempt before a result", async () => {
    const { ask, report } = await bench();
    const decisionOn = async (attempt?: string) => (await ask("a", "book", {}, attempt)).decision;
    expect([await decisionOn("x"), await decisionOn("x")]).toEqual(["allow", "allow"]);
    expect([await decisionOn("y"), await decisionOn()]).toEqual(["duplicate", "duplicate"]);
    await report("a", { pnr: 7 });
    expect(await ask("a", "book", {}, "x")).toMatchObject({
      decision: "duplicate",
      ok: true,
      result: { pnr: 7 },
    });
  });

  test("an attempt that has said it threw is not allowed again", async () => {
    const { ask, report } = await bench();
    await ask("a", "book", {}, "x");
    await report("a", "timeout", { ok: null });
    expect((await ask("a", "book", {}, "x")).decision).toBe("duplicate");
  });

  test("an id belongs to one call, whatever the order of its keys", async () => {
    const { ask } = await bench();
    await ask("a", "book", { x: 1, y: 2 });
    expect((await ask("a", "book", { y: 2, x: 1 })).decision).toBe("duplicate");
    await expect(ask("a", "book", { x: 2, y: 2 })).rejects.toMatchObject(CONFLICT);
    await expect(ask("a", "pay", { x: 1, y: 2 })).rejects.toMatchObject(CONFLICT);
  });

  test("a call that waited only for an outcome goes on when it comes, unless it is a repeat", async () => {
    const { ask, report } = await bench();
    await ask("a", "book", { seat: 1 });
    expect(rulesOf(await ask("same", "book", { seat: 1 }))).toEqual(["guard.unknown-outcome"]);
    const other = await ask("other", "book", { seat: 2 });
    expect([other.decision, (await ask("b", "pay")).decision]).toEqual(["pause", "allow"]);
    await report("a");
    expect(await ask("same", "book", { seat: 1 })).toMatchObject({
      decision: "pause",
      findings: [{ rule: "guard.repeated-call" }],
    });
    expect((await ask("other", "book", { seat: 2 })).decision).toBe("allow");
  });

  test("of a late result and an operator, the first wins", async () => {
    const { ask, report, guard, id, view } = await bench();
    await ask("a", "book", { price: 5 });
    await guard.operator.settle(id, "a", { ok: false });
    await expect(report("a")).rejects.toMatchObject(CONFLICT);
    await ask("b", "book", { price: 7 });
    await report("b");
    await expect(guard.operator.settle(id, "b", { ok: false })).rejects.toMatchObject(CONFLICT);
    expect((await view()).spent).toBe(7);
  });

  test("a result that failed_when cannot read leaves the outcome unknown", async () => {
    const { ask, report, view } = await bench({ rules: "failed_when: result.status == 'failed'" });
    await ask("a", "book", { price: 5 });
    expect((await report("a", {})).ok).toBe(null);
    expect(await view()).toMatchObject({ spent: 5, unsettled: [{ callId: "a", status: "unknown" }] });
  });

  test.each([
    [true, []],
    [false, ["fail"]],
  ])("rules doubt such a call, as check does, until it is settled as ok: %s", async (ok, verdicts) => {
    const rules = `{failed_when: result.failed, rules: [{tool: mail, require: "latest('id', 1) != null", score: 10}]}`;
    const { ask, report, guard, id } = await bench({ rules });
    await ask("a", "book");
    await report("a", { id: 1 });
    expect((await ask("b", "mail")).findings).toMatchObject([{ verdict: "inconclusive" }]);
    await guard.operator.settle(id, "a", { ok });
    expect((await ask("c", "mail")).findings.map(({ verdict }) => verdict)).toEqual(verdicts);
  });

  test("a guard with only a budget does not decide for a run that began under a rule file", async () => {
    const { open, id } = await bench({ rules: TRAVEL_RULES });
    const other = await open({ rules: undefined, maxBudget: 5 });
    await expect(other.decide(id, { callId: "a", tool: "book" })).rejects.toThrow("under a rule file");
  });

  test("only the attempt that holds an allow can withdraw it", async () => {
    const { ask, guard, id, view } = await bench();
    await ask("a", "book", { price: 5 }, "x");
    await guard.cancel(id, "a", { attempt: "y" });
    await guard.cancel(id, "a", {});
    expect((await view()).spent).toBe(5);
    await guard.cancel(id, "a", { attempt: "x" });
    expect((await view()).spent).toBe(0);
  });
});

describe("approvals", () => {
  test("a pause blocks only its call, and an approval covers only that call", async () => {
    const { ask, approve, run } = await bench({ rules: TRAVEL_RULES });
    const paused = await ask("a", "search", { ask: 1 });
    await run("b", "search");
    expect(await ask("a", "search", { ask: 1 })).toEqual(paused);
    await approve(paused);
    expect((await ask("c", "search", { ask: 1 })).decision).toBe("pause");
    expect(await ask("a", "search", { ask: 1 })).toMatchObject({ decision: "allow", score: 40 });
  });

  test("an overspend is asked about again when the total has grown", async () => {
    const { ask, approve, run } = await bench({ maxBudget: 100 });
    const first = await ask("a", "pay", { price: 110 });
    await approve(first);
    await run("b", "tip", { price: 90 });
    const second = await ask("a", "pay", { price: 110 });
    expect(second.explanation).toContain("200");
    expect(second.decision).toBe("pause");
    expect(second.approvalId).not.toBe(first.approvalId);
  });

  test("a rule that reads the clock is waived as time passes, but not when its evidence changes", async () => {
    const rules = `rules:
      - tool: refund
        let: { order: 'result_of("order", {})' }
        require: timestamp(order.until) > now
        score: 40`;
    const { ask, approve, run, clock } = await bench({ rules });
    await run("order-1", "order", { n: 1 }, { until: "2029-12-31" });
    await approve(await ask("a", "refund", { n: 1 }));
    await approve(await ask("b", "refund", { n: 2 }));
    clock.now += 1000;
    await run("a", "refund", { n: 1 });
    await run("order-2", "order", { n: 2 }, { until: "2001-01-01" });
    expect((await ask("b", "refund", { n: 2 })).decision).toBe("pause");
  });

  test("expiry is a rejection", async () => {
    const { ask, approve, clock } = await bench({ rules: TRAVEL_RULES });
    const paused = await ask("a", "book", { ask: 1 });
    clock.now += HOUR;
    await expect(approve(paused)).rejects.toMatchObject(CONFLICT);
    expect((await ask("a", "book", { ask: 1 })).decision).toBe("rollback");
    expect(rulesOf(await ask("b", "book", { ask: 1 }))).toContain("guard.rejected-call");
  });

  test.each(["rollback", "stop", "finish"])("%s voids approvals, answered or not", async (end) => {
    const { ask, approve, guard, id } = await bench({ rules: TRAVEL_RULES });
    await approve(await ask("a", "book", { ask: 1 }));
    const open = await ask("b", "book", { ask: 2 });
    await (end === "finish"
      ? guard.finish(id)
      : ask("c", "search", end === "stop" ? { halt: 1 } : { refuse: 1 }));
    await expect(approve(open)).rejects.toMatchObject(CONFLICT);
    expect((await ask("a", "book", { ask: 1 })).decision).toBe(end === "rollback" ? "rollback" : "stop");
  });

  test("a withdrawn call comes back only with a fresh attempt", async () => {
    const { ask, approve, guard, id } = await bench({ rules: TRAVEL_RULES });
    const first = await ask("a", "book", { ask: 1 }, "x");
    await guard.cancel(id, "a", { attempt: "y" });
    await expect(approve(first)).rejects.toMatchObject(CONFLICT);
    for (const attempt of ["x", "y", undefined])
      await expect(ask("a", "book", { ask: 1 }, attempt)).rejects.toMatchObject(CONFLICT);
    await approve(await ask("a", "book", { ask: 1 }, "z"));
    expect((await ask("a", "book", { ask: 1 }, "z")).decision).toBe("allow");
  });

  test.each([
    [{ violations: 1 }, { decision: "pause" }],
    [{ violations: 0 }, { decision: "allow" }],
    ["unavailable" as const, { decision: "allow", signoz: "unavailable" }],
  ])("advice %j is asked only about a low score", async (advice, answer) => {
    const { ask, run, guard } = await bench({ plan: FLIGHT_PLAN });
    let asked = 0;
    guard.advisor = async () => (asked++, advice);
    await run("a", "search_flights");
    expect(await ask("b", "search_flights")).toMatchObject(answer);
    await ask("c", "book_hotel");
    expect(asked).toBe(1);
  });
});
