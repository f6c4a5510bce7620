// A guard that has written all of a run does not read the store before a step. These are its surprises.
import { expect, test } from "vitest";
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
