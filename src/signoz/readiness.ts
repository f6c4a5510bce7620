import { setTimeout as sleep } from "node:timers/promises";
import type { CallOptions, SignozClient } from "./client.ts";
import { SignozError } from "./signoz-error.ts";
import { spansOfTraces } from "./spans.ts";

const OLDEST_MINOR = 135;
const SHORTEST_TRY_MS = 5000;

/** Bounds one try by what is left of a wait, but leaves it time enough to be answered. */
export function tryUntil(deadline: number): AbortSignal {
  return AbortSignal.timeout(Math.ceil(Math.max(SHORTEST_TRY_MS, deadline - Date.now())));
}

/** Asks until SigNoz answers, as one that is still starting does not. */
export async function waitForServer(
  client: SignozClient,
  waitMs: number,
): ReturnType<SignozClient["version"]> {
  const deadline = Date.now() + waitMs;
  for (;;) {
    try {
      const about = await client.version({ once: true, signal: tryUntil(deadline) });
      if (!(Number(/^v?0\.(\d+)/.exec(about.version)?.[1]) < OLDEST_MINOR)) return about;
      throw new SignozError(`SigNoz ${about.version} is too old.`, "Upgrade it to v0.135.0 or later.", 426);
    } catch (error) {
      if (!(error as SignozError).passing || Date.now() >= deadline) throw error;
      await sleep(500);
    }
  }
}

/** Rejects unless the credential may read spans. */
export async function checkAccess(client: SignozClient, options?: CallOptions): Promise<void> {
  await spansOfTraces(client, ["f".repeat(32)], options);
}
