// The two places where a guard can be, behind one interface.
import path from "node:path";
import { onTestFinished, vi } from "vitest";
import { openGuard } from "../../src/guard/open-guard.ts";
import { createWarden, type RunOptions, type WardenOptions } from "../../src/index.ts";
import { startServer } from "../../src/server/server.ts";
import { TRAVEL_RULES } from "../guard/bench.ts";
import { project } from "../support/cli.ts";
import { TOKENS } from "../support/guard.ts";

export async function wardenFor(options: WardenOptions) {
  const warden = await createWarden(options);
  onTestFinished(() => warden.close());
  return warden;
}

export async function site(where: string) {
  const folder = project({ "rules.yaml": TRAVEL_RULES });
  const local = { rules: path.join(folder, "rules.yaml"), data: path.join(folder, "data") };
  // As `approve` does, people use a guard of their own, which has no rules.
  const people = await openGuard({ data: local.data });
  onTestFinished(() => people.close());
  const { operator } = people;

  const listen = async (port = 0) => {
    const guard = await openGuard(local);
    const tokens = { agent: { value: TOKENS.agent }, operator: { value: TOKENS.operator } };
    const server = await startServer({ guard, tokens, host: "127.0.0.1", port });
    const stop = () => server.close().then(() => guard.close());
    onTestFinished(stop);
    return { url: server.url, stop, restart: () => listen(Number(new URL(server.url).port)) };
  };
  const server = where === "remote" ? await listen() : undefined;

  const nextPause = () =>
    vi.waitUntil(async () => (await operator.inbox()).approvals[0], { timeout: 60_000, interval: 10 });
  return {
    operator,
    server: server!,
    nextPause,
    answer: async (verdict: string, note?: string) =>
      operator.answer((await nextPause()).id, { verdict, note }),
    open: (options: RunOptions & { url?: string; retryFor?: number } = {}) =>
      wardenFor({ ...(server ? { url: server.url, token: TOKENS.agent } : local), ...options }),
  };
}

/** What a promise rejects with. It may be awaited later. */
export function failureOf(promise: Promise<unknown>): Promise<any> {
  return promise.then(
    (value) => ({ didNotFail: value }),
    (error: unknown) => error,
  );
}
