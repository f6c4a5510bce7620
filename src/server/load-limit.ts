import { GuardError } from "../guard/guard-error.ts";
import type { Route } from "./route.ts";

export const MAX_UNDER_WAY = 5000;

/** Turns agents away once too many of their requests are under way. Operators are needed most then. */
export function withLoadLimit(routes: readonly Route[]): Route[] {
  let underWay = 0;
  const limited =
    (handle: Route["handle"]): Route["handle"] =>
    async (asked) => {
      if (underWay >= MAX_UNDER_WAY)
        throw new GuardError(
          "unavailable",
          `The guard has ${MAX_UNDER_WAY} requests under way, which is its limit.`,
        );
      underWay++;
      try {
        return await handle(asked);
      } finally {
        underWay--;
      }
    };
  return routes.map((route) =>
    route.access === "agent" ? { ...route, handle: limited(route.handle) } : route,
  );
}
