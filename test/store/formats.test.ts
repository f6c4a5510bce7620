import { readFileSync } from "node:fs";
import path from "node:path";
import Database from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { Guard } from "../../src/guard/guard.ts";
import { Policy } from "../../src/guard/policy.ts";
import { NO_RULES } from "../../src/rules/rule-set.ts";
import { openStore } from "../../src/store/open-store.ts";
import { project, ROOT } from "../support/cli.ts";

test("a store of format 1 opens whole, and its open run goes on", async () => {
  const data = project();
  const dump = readFileSync(path.join(ROOT, "test/fixtures/store-format-1.sql"), "utf8");
  new Database(path.join(data, "guard.db")).exec(dump).close();
  const policy = new Policy({ rules: NO_RULES });
  const guard = new Guard({ store: await openStore({ data }), policy, clock: () => Date.UTC(2030, 0, 1) });
  onTestFinished(() => guard.close());

  const { runs } = await guard.operator.listRuns({});
  expect(runs.map(({ id, status, spent }) => `${id} ${status} ${spent}`)).toEqual([
    "open paused 189",
    "halted stopped 0",
    "done completed 5",
  ]);
  expect(await guard.operator.figures()).toMatchObject({ recoveries: { attempts: 1 }, stoppedRuns: 1 });
  const view = await guard.getRun("open");
  expect(view).toMatchObject({ budget: 300, recoveries: 1, unsettled: [{ callId: "5", status: "unknown" }] });

  const ask = (callId: string, price: number) =>
    guard.decide("open", { callId, tool: "book", args: { price }, attempt: "first" });
  expect((await ask("5", 189)).decision).toBe("duplicate");
  await guard.operator.answer(view.approvals[0]!.id, { verdict: "reject" });
  expect(await ask("6", 99)).toMatchObject({
    decision: "rollback",
    state: { notes: ["found", "held again"] },
    undo: [],
  });
});
