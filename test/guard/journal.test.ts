// The guard's shortcuts must not show: above all, not reading the store while it alone has written a run.
import { expect, test } from "vitest";
import { createWarden, type Refusal } from "../../src/index.ts";
import { project } from "../support/cli.ts";
import { bench, HOUR, TRAVEL_RULES } from "./bench.ts";

const search = { callId: "theirs", tool: "search", args: {} };

test("a run that another process has stopped allows nothing more", async () => {
  const { id, open, ask } = await bench({ rules: TRAVEL_RULES });
  await (await open()).operator.stop(id, {});
  expect(await ask("1", "book")).toMatchObject({ decision: "stop" });
});

test("a call that another process has allowed can be reported, and is not allowed again", async () => {
  const [first, second] = [await bench({ rules: TRAVEL_RULES }), await bench({ rules: TRAVEL_RULES })];
  for (const { open, id } of [first, second]) await (await open()).decide(id, search);
  expect(await first.report("theirs")).toMatchObject({ ok: true });
  expect(await second.ask("theirs", "search")).toMatchObject({ decision: "duplicate" });
});

test("an answer that needs no append still takes in what another process has written", async () => {
  const { id, open, ask } = await bench({ rules: TRAVEL_RULES });
  await ask("1", "book", {}, "attempt");
  await (await open()).operator.settle(id, "1", { ok: true });
  expect(await ask("1", "book", {}, "attempt")).toMatchObject({ decision: "duplicate", ok: true });
});

test("a run that another process has pruned takes no more calls", async () => {
  const { id, open, ask, clock } = await bench({ rules: TRAVEL_RULES });
  const { operator } = await open();
  await ask("1", "search");
  await operator.stop(id, {});
  expect(await operator.prune(clock.now + HOUR)).toBe(1);
  await expect(ask("2", "book")).rejects.toMatchObject({ code: "not_found" });
});

test("runs with equal plans, which share what is compiled, keep their own progress", async () => {
  const plan = () => ({ steps: ["search", "book"].map((tool) => ({ id: tool, expectedTool: tool })) });
  const { guard, run, ask } = await bench({ plan: plan() });
  const other = await guard.startRun({ plan: plan() });
  await run("1", "search");
  const skipping = await guard.decide(other.id, { callId: "1", tool: "book" });
  expect([(await ask("2", "book")).decision, skipping.decision]).toEqual(["allow", "pause"]);
});

test("changing the state that a rollback gave back does not change the next one's", async () => {
  const warden = await createWarden({ data: project(), rules: { rules: [{ tool_not_called: "drift" }] } });
  const run = await warden.startRun();
  await run.call("note", {}, () => {}, { state: () => ({ notes: [{ text: "kept" }] }) });
  const rollBack = () => run.call("drift", {}, () => {}).catch((refusal: Refusal): any => refusal.state);
  (await rollBack()).notes[0].text = "changed";
  expect(await rollBack()).toEqual({ notes: [{ text: "kept" }] });
  await warden.close();
});
