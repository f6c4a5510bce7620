import { expect, test } from "vitest";
import { bench, rulesOf, TRAVEL_RULES } from "./bench.ts";

const plan = {
  steps: [
    { id: "find", expectedTool: "search" },
    { id: "seat", expectedTool: "hold" },
    { id: "pay", expectedTool: "book", constraints: { irreversible: true } },
  ],
};
const REFUSE = { refuse: 1 };

async function withHold(rules = TRAVEL_RULES) {
  const made = await bench({ rules, plan });
  await made.run("s", "search", {}, {}, { at: "search" });
  await made.run("h", "hold", {}, { id: 1 }, { at: "hold" });
  return made;
}

test.each([
  ["book", { at: "hold" }, ["pay"], []],
  ["hotel", { at: "hold" }, ["pay"], []],
  ["hold", { at: "search" }, ["seat", "pay"], [{ tool: "release", args: { hold: 1 } }]],
  ["search", null, ["find", "seat", "pay"], [{ tool: "release", args: { hold: 1 } }]],
])("a refused %s goes back to %j", async (tool, state, stepsLeft, undo) => {
  const { ask } = await withHold();
  expect(await ask("x", tool, REFUSE)).toMatchObject({ decision: "rollback", state, plan, stepsLeft, undo });
});

test("a repeated earlier step stands, so that older prices do not come back", async () => {
  const rules = TRAVEL_RULES.replace(
    "book: { effect: irreversible }",
    `book: { price: 'result_of("search", {}).price' }`,
  );
  const { ask, run } = await bench({ rules, plan: { ...plan, maxBudget: 400 } });
  await run("s1", "search", {}, { price: 189 }, "cheap");
  await run("h", "hold", {}, { id: 1 });
  await run("s2", "search", {}, { price: 1200 }, "dear");
  expect(await ask("x", "book", REFUSE)).toMatchObject({ decision: "rollback", state: "dear", undo: [] });
  expect(rulesOf(await ask("y", "book"))).toEqual(["plan.budget"]);
});

test("a repeat of an earlier step does not shield the offending one", async () => {
  const { ask, run } = await withHold();
  await run("s2", "search");
  expect(await ask("x", "hold", REFUSE)).toMatchObject({
    state: { at: "search" },
    undo: [{ tool: "release" }],
  });
});

test("with no plan it goes to the latest checkpoint", async () => {
  const { ask, run } = await bench({ rules: TRAVEL_RULES });
  await run("h", "hold", {}, { id: 1 }, ["held"]);
  await run("s", "search");
  expect(await ask("x", "book", REFUSE)).toMatchObject({ state: ["held"], plan: null, undo: [] });
});

test.each(["succeeded", "is unknown"])("it never crosses a booking that %s", async (outcome) => {
  const { ask, report, view, guard, id } = await withHold();
  await ask("b", "book", { price: 9 });
  if (outcome === "succeeded") await report("b");
  expect(await ask("x", "search", REFUSE)).toMatchObject({
    decision: "rollback",
    state: { at: "hold" },
    undo: [],
  });
  await expect(guard.operator.rollBack(id, { checkpoint: 0 })).rejects.toMatchObject({ code: "conflict" });
  expect((await view()).spent).toBe(9);
});

test("it crosses a booking that failed", async () => {
  const { ask, report } = await withHold();
  await ask("b", "book");
  await report("b", "declined", { ok: false });
  expect(await ask("x", "search", REFUSE)).toMatchObject({ state: null, undo: [{ tool: "release" }] });
});

test("other calls wait for the undos, with no approval to give", async () => {
  const { ask, report, view } = await withHold();
  const refused = await ask("x", "hold", REFUSE);
  const held = await ask("y", "hold");
  expect(held).toMatchObject({ decision: "pause", undo: refused.undo });
  expect(held).not.toHaveProperty("approvalId");
  expect(await ask("x", "hold", REFUSE)).toEqual(refused);
  await report(refused.undo![0]!.callId);
  expect((await ask("y", "hold")).decision).toBe("allow");
  expect((await view()).recoveries).toBe(1);
});

test.each([{ ok: false }, { ok: null }, { result: "Error: no such hold" }])(
  "an undo that ends %j pauses the run",
  async (outcome) => {
    const { ask, report, view, guard, id } = await withHold();
    const { callId } = (await ask("x", "hold", REFUSE)).undo![0]!;
    await report(callId, {}, outcome);
    expect([(await view()).status, (await ask("y", "hold")).decision]).toEqual(["paused", "pause"]);
    await expect(report(callId)).rejects.toMatchObject({ code: "conflict" });
    await guard.operator.settle(id, callId, { ok: true });
    expect((await ask("y", "hold")).decision).toBe("allow");
  },
);

test("an undo whose arguments cannot be worked out waits for an operator", async () => {
  const { run, view, guard, id } = await bench({ rules: TRAVEL_RULES });
  await run("h", "hold", {}, "no id here");
  expect((await guard.operator.rollBack(id, { checkpoint: 0 })).undo).toEqual([]);
  expect(await view()).toMatchObject({ status: "paused", unsettled: [{ kind: "undo", status: "failed" }] });
});

test("a call that is rolled back while it runs is undone when it ends", async () => {
  const { ask, report } = await bench({ rules: TRAVEL_RULES });
  await ask("h", "hold");
  expect((await ask("x", "search", REFUSE)).explanation).toContain("That takes back: hold.");
  expect((await report("h", { id: 4 })).undo).toMatchObject([{ tool: "release", args: { hold: 4 } }]);
  expect(await ask("h", "hold")).toMatchObject({ decision: "duplicate", undone: true });
});

test("undone calls count toward limits and satisfy no after", async () => {
  const rules = `${TRAVEL_RULES}  - { id: once, tool: hold, max_tool_repeats: 1 }\n  - { id: held, tool: book, after: hold }`;
  const { ask, report } = await withHold(rules);
  await report((await ask("x", "search", REFUSE)).undo![0]!.callId);
  expect(rulesOf(await ask("y", "hold"))).toContain("once");
  expect(rulesOf(await ask("z", "book"))).toContain("held");
});

test("the fourth recovery in a row stops the run, and only a new step starts the count again", async () => {
  const { ask, run, view } = await bench({ rules: TRAVEL_RULES, plan });
  const decisions = [];
  for (const round of [1, 2, 3]) decisions.push((await ask(`x${round}`, "search", REFUSE)).decision);
  for (const round of [4, 5, 6, 7]) {
    await run(`s${round}`, "search");
    decisions.push((await ask(`x${round}`, "search", REFUSE)).decision);
  }
  expect(decisions).toEqual([...Array(6).fill("rollback"), "stop"]);
  expect(await view()).toMatchObject({ status: "stopped", recoveries: 6 });
});

test("with no plan, any allowed call starts the count again", async () => {
  const { ask } = await bench({ rules: TRAVEL_RULES });
  for (let round = 1; round <= 9; round++) {
    expect((await ask(`x${round}`, "search", REFUSE)).decision).toBe("rollback");
    if (round % 3 === 0) await ask(`s${round}`, "search");
  }
});

test("the state comes back after a restart, from deltas that grow only with it", async () => {
  const { run, open, guard, id } = await bench({ rules: TRAVEL_RULES });
  const messages: string[] = [];
  for (let step = 0; step < 100; step++) {
    messages.push(`${step}`.padEnd(1000, "."));
    await run(`s${step}`, "search", {}, {}, step % 7 === 3 ? undefined : { messages: [...messages] });
  }
  expect(JSON.stringify(await guard.operator.readJournal(id)).length).toBeLessThan(200 * 1000);
  const restarted = await open();
  const checkpoint = (await restarted.getRun(id)).checkpoints.find(({ callId }) => callId === "s49")!.id;
  expect((await restarted.operator.rollBack(id, { checkpoint })).state).toEqual({
    messages: messages.slice(0, 50),
  });
});
