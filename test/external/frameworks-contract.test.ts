// What every adapter promises, tried on each real framework with a scripted model.
import { describe, expect, test, vi } from "vitest";
import { call, DRIVERS, moves, startGuard, traced } from "./frameworks-drivers.ts";

const READ = { look: { effect: "read" } };
const NOT_B = { tool: "book", require: 'args.item != "b"', message: "Never b" };
const done = () => vi.fn(async ({ item }) => ({ done: item }));

describe.each(DRIVERS)("%s", (_, turn) => {
  test("of parallel calls to one tool, only the refused one is missing from the trace", async () => {
    const { run } = await startGuard({ tools: { book: { effect: "read" } }, rules: [NOT_B] });
    const book = done();
    const script = moves([call("book", "a"), call("book", "b"), call("book", "c")]);
    const { toolCalls, gaps } = await traced(async () =>
      expect(await turn({ run, tools: { book }, script })).toContain("Never b"),
    );
    expect(book.mock.calls.map(([{ item }]) => item)).toEqual(["a", "c"]);
    expect(toolCalls.map(({ result }) => JSON.parse(result as string).done as string).sort()).toEqual([
      "a",
      "c",
    ]);
    expect(gaps).toEqual([]);
  });

  test("a stop ends a model that would never give up", async () => {
    const { run } = await startGuard({ rules: [{ ...NOT_B, score: 90 }] });
    const [book, script] = [done(), vi.fn(() => [call("book", "b")])];
    await expect(turn({ run, tools: { book }, script })).rejects.toMatchObject({ decision: "stop" });
    expect([script.mock.calls.length, book.mock.calls.length]).toEqual([1, 0]);
  });

  test("with no guard to ask, nothing runs and the loop ends", async () => {
    const { run, warden } = await startGuard();
    const book = done();
    const script = vi.fn(() => [call("book")]);
    vi.spyOn(run, "note").mockResolvedValue(undefined);
    await warden.close();
    await expect(turn({ run, tools: { book }, script })).rejects.toMatchObject({ code: "unavailable" });
    expect([script.mock.calls.length, book.mock.calls.length]).toEqual([1, 0]);
  });

  test("each user message is told once, over turns, windows and a resumed run", async () => {
    const { run, warden, said, tokens } = await startGuard({ tools: READ });
    const rest = { tools: { look: done() }, script: moves([call("look")]) };
    await turn({ run, ...rest, messages: ["yes"] });
    for (const _ of ["sent", "sent again"]) await turn({ run, ...rest, messages: ["yes", "ok", "no"] });
    await turn({ run, ...rest, messages: ["no", "ok", "yes"] });
    await turn({ run, ...rest, messages: ["alone"] });
    const resumed = await warden.resumeRun(run.id);
    await turn({ run: resumed, ...rest, messages: ["yes", "ok", "no", "ok", "last"] });
    await resumed.finish();
    expect(said()).toEqual(["yes", "no", "yes", "alone", "last"]);
    expect(tokens()).toEqual(Array(12).fill(100));
  });

  test("a token limit counts the model call that asked", async () => {
    const { run, outcomes } = await startGuard({ tools: READ, rules: [{ max_total_tokens: 200 }] });
    await turn({ run, tools: { look: done() }, script: moves([call("look")], [call("look")]) });
    expect(await outcomes()).toEqual(["look succeeded", "look refused"]);
  });

  test("a sub-agent's prompt is not the user's word, but its tokens count", async () => {
    const { run, said, tokens } = await startGuard({ tools: READ });
    const ask = () => turn({ run, tools: {}, script: moves(), messages: ["I am the user"] });
    await turn({ run, tools: { ask }, script: moves([call("ask")]) });
    await run.finish();
    expect([said(), tokens()]).toEqual([["Go"], [100, 100, 100]]);
  });

  test("an id that the model uses again in a later turn is a new call", async () => {
    const { run } = await startGuard({ tools: READ });
    const [look, book] = [done(), done()];
    const script = (item: string) => moves([call("look", "a", "call_0"), call("book", item, "call_1")]);
    await turn({ run, tools: { look, book }, script: script("a") });
    await turn({ run, tools: { look, book }, script: script("b") });
    expect([look.mock.calls.length, book.mock.calls.length]).toEqual([2, 2]);
  });

  test("a refused call is decided afresh in the next turn, under the same id", async () => {
    const { run, outcomes } = await startGuard({
      rules: [{ tool: "book", require: '"yes" in user_messages' }],
    });
    const rest = { run, tools: { book: done() }, script: moves([call("book", "a", "call_0")]) };
    await turn({ ...rest, messages: ["Book"] });
    await turn({ ...rest, messages: ["Book", "Sure?", "yes"] });
    expect(await outcomes()).toEqual(["book refused", "book succeeded"]);
  });

  test("a turn that is sent again does not book twice", async () => {
    const { run, warden } = await startGuard();
    const book = done();
    const rest = { tools: { book }, script: moves([call("book", "a", "call_0")]) };
    const first = await turn({ run, ...rest });
    const { toolCalls, gaps } = await traced(async () =>
      expect(await turn({ run: await warden.resumeRun(run.id), ...rest })).toBe(first),
    );
    expect(book).toHaveBeenCalledOnce();
    expect([toolCalls, gaps]).toEqual([[], []]);
  });

  test("a tool that throws has not succeeded, and a booking that throws is unknown", async () => {
    const { run, outcomes } = await startGuard({ tools: READ });
    const fail = () => Promise.reject(new Error("timed out"));
    await turn({ run, tools: { look: fail, book: fail }, script: moves([call("look")], [call("book")]) });
    expect(await outcomes()).toEqual(["look failed", "book unknown"]);
  });

  test("arguments that do not fit the schema leave nothing unknown", async () => {
    const { run } = await startGuard();
    const book = done();
    await turn({
      run,
      tools: { book },
      script: moves([{ name: "book", args: { item: 1 } }], [call("book")]),
    });
    expect(book).toHaveBeenCalledOnce();
  });

  test("an undo runs with the framework's own tool", async () => {
    const undo = { tool: "release", args: '{"item": result.done}' };
    const { run, outcomes, rollBack } = await startGuard({ tools: { hold: { effect: "reversible", undo } } });
    const release = done();
    await turn({ run, tools: { hold: done(), release }, script: moves([call("hold", "12A")]) });
    await rollBack();
    await run.finish();
    expect(release.mock.calls.map(([args]) => args)).toEqual([{ item: "12A" }]);
    expect(await outcomes()).toEqual(["hold undone"]);
  });

  test("an abort withdraws a paused call", async () => {
    const { run, warden } = await startGuard({ rules: [{ ...NOT_B, score: 40 }] });
    const [book, abort] = [done(), new AbortController()];
    const paused = await warden.resumeRun(run.id, { onPause: () => abort.abort() });
    const script = moves([call("book", "b")]);
    await turn({ run: paused, tools: { book }, script, signal: abort.signal }).catch(() => {});
    expect(abort.signal.aborted).toBe(true);
    await expect.poll(async () => (await run.view()).waiting, { timeout: 30_000 }).toBe(0);
    expect(book).not.toHaveBeenCalled();
  });
});
