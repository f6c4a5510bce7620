import { expect, test } from "vitest";
import { MAX_UNDER_WAY, withLoadLimit } from "../../src/server/load-limit.ts";
import type { Asked, Route } from "../../src/server/route.ts";

test("agents are turned away at the limit and let in again after it, and operators always get in", async () => {
  let release!: () => void;
  const released = new Promise<void>((resolve) => (release = resolve));
  const routes = [
    { access: "agent", handle: () => released },
    { access: "operator", handle: async () => ({ answered: true }) },
  ];
  const [agent, operator] = withLoadLimit(routes as unknown as Route[]).map(
    ({ handle }) =>
      () =>
        handle({} as Asked),
  );
  const waiting = Array.from({ length: MAX_UNDER_WAY }, agent!);
  await expect(agent!()).rejects.toMatchObject({ code: "unavailable" });
  expect(await operator!()).toEqual({ answered: true });
  release();
  await Promise.all(waiting);
  await expect(agent!()).resolves.toBeUndefined();
});
