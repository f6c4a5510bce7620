import { expect, onTestFinished, test, vi } from "vitest";
import { Wakeups } from "../../src/guard/wakeups.ts";

test("a crowd of paused callers polls at a bounded rate, and wakes at once for an answer", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const wakeups = new Wakeups();
  let woken = 0;
  const wait = async () => {
    for (; !wakeups.closed; woken++) await wakeups.next("run", Infinity, undefined);
  };
  const wokenIn = async (ms: number) => {
    woken = 0;
    await vi.advanceTimersByTimeAsync(ms);
    return woken;
  };
  const crowd = Array.from({ length: 1000 }, wait);
  await wokenIn(2000);
  expect(await wokenIn(2000)).toBe(1000);
  wakeups.notice("run", [{ type: "user_message", text: "hello" }]);
  expect(await wokenIn(0)).toBe(0);
  wakeups.notice("run", [{ type: "approval_settled", approvalId: "a", verdict: "approve" }]);
  expect(await wokenIn(0)).toBe(1000);
  wakeups.close();
  await Promise.all(crowd);
});
