import { describe, expect, test, vi } from "vitest";
import { createWarden, Refusal, ToolFailure } from "../../src/index.ts";
import { failureOf, site } from "./sites.ts";

const ASK = { ask: 1 };
const REFUSE = { refuse: 1 };
const plan = {
  maxBudget: 400,
  steps: [
    { id: "find", expectedTool: "search" },
    { id: "out", expectedTool: "hold" },
    { id: "back", expectedTool: "hold" },
    { id: "pay", expectedTool: "book", constraints: { irreversible: true } },
  ],
};
const raise = (error: Error) => () => Promise.reject(error);

describe.each(["embedded", "remote"])("%s", (where) => {
  async function started(options = {}) {
    const made = await site(where);
    const warden = await made.open();
    return { ...made, warden, run: await warden.startRun(options), tool: vi.fn(() => ({ pnr: 7 })) };
  }

  async function withTwoHolds(tools = {}) {
    const made = await started({ plan, tools });
    await made.run.call("search", {}, () => ["a", "b"], { state: (fares) => ({ fares }) });
    for (const id of [1, 2])
      await made.run.call("hold", { id }, () => ({ id }), { callId: `hold-${id}`, state: () => ({ id }) });
    return made;
  }

  test("a clean run returns the tool's own result", async () => {
    const { run } = await withTwoHolds();
    const booking = { at: new Date() };
    expect(await run.call("book", { price: 189 }, () => booking)).toBe(booking);
    expect(await run.finish()).toEqual({ findings: [], status: "completed", stepsLeft: [], unknown: [] });
    expect(await run.view()).toMatchObject({ status: "completed", spent: 189 });
  });

  test("a pause is waited out, and the tool runs once it is approved", async () => {
    const onPause = vi.fn();
    const { run, tool, nextPause, answer } = await started({ onPause });
    const call = run.call("book", ASK, tool, { onPause: undefined });
    const { id } = await nextPause();
    expect(tool).not.toHaveBeenCalled();
    await answer("approve");
    expect(await call).toEqual({ pnr: 7 });
    expect(tool.mock.calls).toEqual([[ASK]]);
    expect(onPause.mock.calls).toMatchObject([[{ approvalId: id }]]);
  });

  test("a rejection throws with the reason and the person's note", async () => {
    const { run, tool, answer } = await started();
    const failure = failureOf(run.call("book", ASK, tool));
    await answer("reject", "Take the train");
    expect(await failure).toBeInstanceOf(Refusal);
    expect(await failure).toMatchObject({
      decision: "rollback",
      message: expect.stringMatching(/Rule ask[^]*Take the train/),
    });
    expect(tool).not.toHaveBeenCalled();
  });

  test("a stop refuses this call and every later one", async () => {
    const { run, tool } = await started();
    for (const args of [{ halt: 1 }, {}])
      expect((await failureOf(run.call("book", args, tool))).decision).toBe("stop");
    expect(tool).not.toHaveBeenCalled();
  });

  test("a rollback runs the undos newest first, and hands back the state", async () => {
    const release = vi.fn();
    const { run, tool } = await withTwoHolds({ release });
    await run.call("hold", { id: 3 }, () => ({ id: 3 }));
    expect(await failureOf(run.call("hold", REFUSE, tool))).toMatchObject({
      state: { id: 1 },
      stepsLeft: ["back", "pay"],
      undo: [],
      plan,
    });
    expect(release.mock.calls).toEqual([[{ hold: 3 }], [{ hold: 2 }]]);
  });

  test("a result that was undone is not replayed", async () => {
    const { run, tool } = await withTwoHolds({ release: () => {} });
    await failureOf(run.call("search", REFUSE, tool));
    const failure = await failureOf(run.call("hold", { id: 1 }, tool, { callId: "hold-1" }));
    expect(failure).toMatchObject({
      decision: "duplicate",
      message: expect.stringContaining("taken it back"),
    });
  });

  test("undos with no tool are left to the caller, and hold other calls back", async () => {
    const { run, tool } = await withTwoHolds();
    const { undo } = await failureOf(run.call("search", REFUSE, tool));
    expect(await failureOf(run.call("search", {}, tool))).toMatchObject({ decision: "pause", undo });
    const release = vi.fn();
    for (const entry of [...undo, ...undo]) await run.undo(entry, release);
    expect(release.mock.calls).toEqual([[{ hold: 2 }], [{ hold: 1 }]]);
    await run.call("search", {}, tool);
    expect(tool).toHaveBeenCalledOnce();
  });

  test("a failed undo is not tried again, and pauses the run until an operator settles it", async () => {
    const release = vi.fn(raise(new Error("airline is down")));
    const { run, tool, operator } = await withTwoHolds({ release });
    await failureOf(run.call("hold", REFUSE, tool));
    const { status, unsettled } = await run.view();
    expect([status, unsettled]).toMatchObject(["paused", [{ status: "failed", reason: "airline is down" }]]);
    const onPause = vi.fn(() => void operator.settle(run.id, unsettled[0]!.callId, { ok: true }));
    await run.call("hold", {}, tool, { onPause });
    for (const called of [release, onPause, tool]) expect(called).toHaveBeenCalledOnce();
  });

  test("an undo that another process began and never ended is announced, not repeated", async () => {
    const hanging = vi.fn(() => new Promise(() => {}));
    const { run, tool, operator, open } = await withTwoHolds({ release: hanging });
    void run.call("hold", REFUSE, tool);
    await vi.waitUntil(() => hanging.mock.calls.length, 60_000);
    const resumed = await (await open({ tools: { release: hanging } })).resumeRun(run.id);
    await resumed.call("hold", {}, tool, {
      onPause: ({ undo }) => void operator.settle(run.id, undo![0]!.callId, { ok: true }),
    });
    expect(hanging).toHaveBeenCalledOnce();
  });

  test.each(["call", "finish"])("an operator's rollback is carried out at the next %s", async (next) => {
    const release = vi.fn();
    const { run, tool, operator } = await withTwoHolds({ release });
    await operator.rollBack(run.id, { checkpoint: 0 });
    await (next === "call" ? run.call("search", {}, tool) : run.finish());
    expect(release.mock.calls).toEqual([[{ hold: 2 }], [{ hold: 1 }]]);
    expect((await run.view()).unsettled).toEqual([]);
  });

  test("after a restart, a callId gives its recorded result", async () => {
    const { run, warden, tool, open } = await started();
    await run.call("book", {}, tool, { callId: "b" });
    await warden.close();
    const resumed = await (await open()).resumeRun(run.id);
    expect(await resumed.call("book", {}, tool, { callId: "b" })).toEqual({ pnr: 7 });
    expect(tool).toHaveBeenCalledOnce();
  });

  test("a booking that throws is unknown: it keeps its price, and the next one waits", async () => {
    const { run, tool, operator } = await started();
    const error = new Error("socket hang up");
    expect(await failureOf(run.call("book", { price: 9 }, raise(error), { callId: "b" }))).toBe(error);
    expect(await run.view()).toMatchObject({
      spent: 9,
      unsettled: [{ status: "unknown", reason: error.message }],
    });
    expect((await failureOf(run.call("book", { price: 9 }, tool, { callId: "b" }))).decision).toBe(
      "duplicate",
    );
    const onPause = vi.fn(() => void operator.settle(run.id, "b", { ok: false }));
    await run.call("book", { price: 9 }, tool, { onPause });
    for (const called of [onPause, tool]) expect(called).toHaveBeenCalledOnce();
  });

  test("a ToolFailure, or a report of failure, releases the price", async () => {
    const { run, tool } = await started();
    await expect(run.call("book", { price: 9 }, raise(new ToolFailure("declined")))).rejects.toThrow(
      "declined",
    );
    await run.call("book", { price: 9 }, tool, { report: (result) => ({ ok: false, result }) });
    expect(await run.view()).toMatchObject({ spent: 0, unsettled: [] });
  });

  test("aborting withdraws a paused call, which may then be made again", async () => {
    const { run, tool, nextPause, operator, answer } = await started();
    const controller = new AbortController();
    const failure = failureOf(run.call("book", ASK, tool, { callId: "b", signal: controller.signal }));
    const { id } = await nextPause();
    controller.abort();
    expect((await failure).name).toBe("AbortError");
    await expect(operator.answer(id, { verdict: "approve" })).rejects.toMatchObject({ code: "conflict" });
    expect(tool).not.toHaveBeenCalled();
    await Promise.all([run.call("book", ASK, tool, { callId: "b" }), answer("approve")]);
    expect(tool).toHaveBeenCalledOnce();
  });

  test("misusing a paused call's id leaves that call waiting", async () => {
    const { run, tool, nextPause, operator } = await started();
    const call = run.call("book", ASK, tool, { callId: "b" });
    const { id } = await nextPause();
    expect((await failureOf(run.call("book", {}, tool, { callId: "b" }))).code).toBe("conflict");
    await operator.answer(id, { verdict: "approve" });
    await call;
    expect(tool).toHaveBeenCalledOnce();
  });

  test("arguments that change during a pause do not run", async () => {
    const { run, tool, answer } = await started();
    const args = { ask: 1, price: 189 };
    const failure = failureOf(run.call("book", args, tool));
    args.price = 1200;
    await answer("approve");
    expect((await failure).message).toContain("were changed");
    expect(tool).not.toHaveBeenCalled();
    expect(await run.view()).toMatchObject({ spent: 0, unsettled: [] });
  });

  test("changing what the guard hands out does not change the guard", async () => {
    const { run, tool } = await withTwoHolds();
    (await failureOf(run.call("book", { ...REFUSE, price: 1 }, tool))).plan.maxBudget = 9999;
    const replay = () => run.call("hold", { id: 1 }, () => ({ id: 0 }), { callId: "hold-1" });
    (await replay()).id = 9999;
    expect([await replay(), (await run.view()).budget]).toEqual([{ id: 1 }, 400]);
  });

  test("closing rejects a paused call and keeps its pause for whoever resumes", async () => {
    const { run, warden, tool, nextPause, operator, open } = await started();
    const onPause = vi.fn();
    const failure = failureOf(run.call("book", ASK, tool, { callId: "b", onPause }));
    await vi.waitUntil(() => onPause.mock.calls.length, 60_000);
    await warden.close();
    await operator.answer((await nextPause()).id, { verdict: "approve" });
    expect((await failure).code).toBe("unavailable");
    expect((await failureOf(run.call("search", {}, tool))).code).toBe("unavailable");
    expect(tool).not.toHaveBeenCalled();
    await (await (await open()).resumeRun(run.id)).call("book", ASK, tool, { callId: "b" });
    expect(tool).toHaveBeenCalledOnce();
  });

  test("parallel bookings take turns, and one callId runs once", async () => {
    const { run } = await started();
    const log: string[] = [];
    const book = async ({ seat }: { seat: number }) => {
      log.push(`begin ${seat}`);
      await run.call("search", {}, () => {});
      log.push(`end ${seat}`);
    };
    await Promise.allSettled(
      [1, 1, 2, 2, 3].map((seat) => run.call("book", { seat }, book, { callId: `b${seat}` })),
    );
    expect(log.join()).toMatch(/^(begin (\d),end \2,?){3}$/);
    expect(new Set(log).size).toBe(6);
  });

  test("parallel calls that one rejection refuses share its undos", async () => {
    const release = vi.fn();
    const { run, tool, operator, answer } = await withTwoHolds({ release });
    const failures = [1, 2].map((ask) => failureOf(run.call("search", { ask }, tool)));
    await vi.waitUntil(async () => (await operator.inbox()).approvals.length === 2, 60_000);
    await answer("reject");
    expect(await Promise.all(failures)).toMatchObject([{ decision: "rollback" }, { decision: "rollback" }]);
    expect(release.mock.calls).toEqual([[{ hold: 2 }], [{ hold: 1 }]]);
  });

  test("a result that is not JSON still reaches its caller, and its price stays spent", async () => {
    const { run } = await started();
    const warning = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
    expect(await run.call("book", { price: 9 }, () => 10n)).toBe(10n);
    expect(warning).toHaveBeenCalled();
    warning.mockRestore();
    expect((await run.view()).spent).toBe(9);
  });

  test("bad requests are errors, and run nothing", async () => {
    const { run, warden, tool } = await started({ id: "a/b ü?" });
    const failures = [
      run.call("book", { price: 1n }, tool),
      run.call("book", {}, tool, { callId: "\ud800" }),
      run.call("book", "x".repeat(2 ** 24), tool),
      warden.startRun({ goal: "Fly" }),
      warden.startRun({ id: run.id }),
      warden.resumeRun("absent"),
    ];
    const codes = (await Promise.all(failures.map(failureOf))).map(({ code }) => code);
    expect(codes).toEqual([
      "bad_request",
      "bad_request",
      "too_large",
      "bad_request",
      "conflict",
      "not_found",
    ]);
    expect(tool).not.toHaveBeenCalled();
  });
});

test.each([
  [{ rule: "rules.yaml" }, /"rules"/],
  [{ url: undefined }, /empty/],
  [{ url: "http://127.0.0.1:1", token: "t", rules: "r" }, /"rules"/],
])("%j does not quietly give a guard with no rules", async (options, message) => {
  await expect(createWarden(options as never)).rejects.toThrow(message);
});
