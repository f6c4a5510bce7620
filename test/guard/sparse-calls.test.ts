import { expect, test } from "vitest";
import { FLIGHT_PLAN } from "../support/guard.ts";
import { bench } from "./bench.ts";

test("a call without arguments cannot be held to a price limit, and is told what to send", async () => {
  const { guard, id } = await bench({ plan: FLIGHT_PLAN });
  expect(await guard.decide(id, { callId: "1", tool: "search_flights" })).toMatchObject({
    decision: "pause",
    findings: [{ verdict: "inconclusive", cure: expect.stringContaining("send args") }],
  });
});

test("an attempt may be a random number", async () => {
  const { guard, id } = await bench();
  const ask = async (attempt: number) =>
    (await guard.decide(id, { callId: "1", tool: "book", args: {}, attempt })).decision;
  expect([await ask(0.371), await ask(0.371), await ask(0.952)]).toEqual(["allow", "allow", "duplicate"]);
});
