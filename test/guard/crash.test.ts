// Real processes, real kills and a real write error around an irreversible call.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openGuard } from "../../src/guard/open-guard.ts";
import { wardenFor } from "../client/sites.ts";
import { project, ROOT, startNode } from "../support/cli.ts";
import { serve, TOKENS } from "../support/guard.ts";
import { lossyProxy } from "../support/lossy-proxy.ts";
import { TRAVEL_RULES } from "./bench.ts";

const BOOKER = path.join(ROOT, "test/guard/booker.mjs");
const lines = (text: string) => text.split("\n").filter(Boolean);

async function trip(options = {}) {
  const folder = project({ "rules.yaml": TRAVEL_RULES, ledger: "" });
  const [rules, data, ledger] = ["rules.yaml", "data", "ledger"].map((name) => path.join(folder, name));
  const warden = { rules, data, ...options };
  /** Holds the store only for a moment, so that after a kill the next process has to recover it. */
  const look = async <T>(work: (guard: Awaited<ReturnType<typeof openGuard>>) => Promise<T>) => {
    const guard = await openGuard(warden);
    return work(guard).finally(() => guard.close());
  };
  await look((guard) => guard.startRun({ id: "trip" }));
  const argv = (job: object) => [BOOKER, JSON.stringify({ warden, ledger, ...job })];
  return {
    folder,
    warden,
    argv,
    look,
    book: (job = {}) => startNode(argv(job)),
    booked: () => lines(readFileSync(ledger!, "utf8")),
    view: () => look((guard) => guard.getRun("trip")),
  };
}

describe("kill -9 of a caller with an embedded guard", () => {
  test.each([
    ["before asking", "booked", 1, 0],
    ["on allow", "duplicate", 0, 1],
    ["before the effect", "duplicate", 0, 1],
    ["after the effect", "duplicate", 1, 1],
    ["after the result", "booked", 1, 0],
  ])("%s", async (killAt, outcome, bookings, unknown) => {
    const { book, booked, view } = await trip();
    expect((await book({ killAt }).exited).code).toBe(null);
    expect(lines((await book().exited).stdout)).toEqual([outcome]);
    expect(booked()).toHaveLength(bookings);
    const { spent, unsettled } = await view();
    expect([spent, unsettled.length]).toEqual([10, unknown]);
  });

  test("during a pause", async () => {
    const { book, booked, look } = await trip();
    expect((await book({ killAt: "on pause", args: { ask: 1 } }).exited).code).toBe(null);
    await look(async ({ operator }) =>
      operator.answer((await operator.inbox()).approvals[0]!.id, { verdict: "approve" }),
    );
    await book({ args: { ask: 1 } }).exited;
    expect(booked()).toEqual(["0"]);
  });

  test("at any moment, from outside", async () => {
    const { book, booked, look, view } = await trip();
    for (let round = 0; round < 4; round++) {
      const { child, exited } = book({ calls: 100_000 });
      await vi.waitUntil(() => booked().length > 20 * (round + 1) && booked().length, {
        timeout: 60_000,
        interval: 1,
      });
      const before = booked().length;
      await vi.waitUntil(() => booked().length > before, { timeout: 60_000, interval: 1 });
      child.kill("SIGKILL");
      await exited;
      // The operator looks at the ledger to settle what the kill left unknown.
      for (const { callId, args } of (await view()).unsettled)
        await look(({ operator }) =>
          operator.settle("trip", callId, { ok: booked().includes(`${(args as any).seat}`) }),
        );
    }
    expect(new Set(booked()).size).toBe(booked().length);
    expect((await view()).spent).toBe(booked().length * 10);
  });
});

describe("kill -9 of the server", () => {
  test.each([
    "before asking",
    "after committing the allow",
    "during the pause",
    "during the call",
    "after committing the result",
  ])("%s", async (point) => {
    const { folder, view } = await trip();
    const first = await serve({ rules: TRAVEL_RULES, folder });
    const port = Number(new URL(first.url).port);
    const killed = first.process.exited;
    const reach = (here: string) =>
      here === point && !first.process.child.killed && first.process.child.kill("SIGKILL");
    const url = await lossyProxy(first.url, (request) => {
      if (request.includes("/result")) return reach("after committing the result");
      return request.includes("/calls") && reach("after committing the allow");
    });
    const run = await (await wardenFor({ url, token: TOKENS.agent, retryFor: 100 })).resumeRun("trip");
    const book = vi.fn(async () => (reach("during the call") && (await killed), "booked"));
    let approvalId: string | undefined;
    if (reach("before asking")) await killed;
    const call = run.call("book", { price: 10, ...(point === "during the pause" && { ask: 1 }) }, book, {
      onPause: (answer) => {
        approvalId = answer.approvalId;
        reach("during the pause");
      },
    });
    await killed;
    const second = await serve({ rules: TRAVEL_RULES, folder, port });
    if (approvalId) await second.operator(`/v1/approvals/${approvalId}`, { verdict: "approve" });
    expect(await call).toBe("booked");
    expect(book).toHaveBeenCalledOnce();
    expect(await view()).toMatchObject({ spent: 10, unsettled: [] });
  });
});

describe("two processes on one run", () => {
  test("book each seat once", async () => {
    const { book, booked, folder, view } = await trip();
    const job = { calls: 150, gate: path.join(folder, "gate") };
    await Promise.all([book(job).exited, book(job).exited]);
    expect(
      booked()
        .map(Number)
        .sort((a, b) => a - b),
    ).toEqual([...Array(150).keys()]);
    expect(await view()).toMatchObject({ spent: 1500, unsettled: [] });
  });

  test("share one budget", async () => {
    const { folder, view } = await trip();
    const servers = await Promise.all(
      [0, 1].map(() => serve({ rules: TRAVEL_RULES, folder, args: ["--max-budget", "205"] })),
    );
    const answers = await Promise.all(
      [...Array(60).keys()].map((n) =>
        servers[n % 2]!.agent("/v1/runs/trip/calls", {
          callId: `${n}`,
          tool: `pay${n}`,
          args: { price: 10 },
        }),
      ),
    );
    expect(answers.filter(({ body }) => body.decision === "allow")).toHaveLength(20);
    expect(await view()).toMatchObject({ spent: 200, decisionCount: 60 });
  });
});

test.skipIf(process.platform === "win32")(
  "a disk that takes no more refuses the call, and loses nothing",
  async () => {
    const { argv, book, booked, view } = await trip();
    const job = { calls: 40, padding: 20_000 };
    const limited = promisify(execFile)("sh", [
      "-c",
      'ulimit -f 600 && exec "$@"',
      "sh",
      process.execPath,
      ...argv(job),
    ]);
    onTestFinished(() => void limited.child.kill("SIGKILL"));
    const outcomes = lines((await limited).stdout);
    expect(outcomes.join()).toMatch(/^(booked,)+(unavailable,?)+$/);
    expect(booked()).toHaveLength(outcomes.lastIndexOf("booked") + 1);
    expect((await view()).spent).toBe(booked().length * 10);
    await book({ ...job, calls: booked().length }).exited;
    expect(new Set(booked()).size).toBe(booked().length);
  },
);
