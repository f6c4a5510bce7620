// One way to operate a guard, whether its store is at hand or behind `serve`.
import { existsSync } from "node:fs";
import { userInfo } from "node:os";
import path from "node:path";
import { HttpClient, runPath } from "../../client/http-connection.ts";
import { GuardError } from "../../guard/guard-error.ts";
import type { Guard } from "../../guard/guard.ts";
import type { Operator, PlacedEntry } from "../../guard/operator.ts";
import type { Signature } from "../../guard/requests.ts";
import { InputError } from "../../input/input-error.ts";
import { isLoopback } from "../../server/access.ts";
import { loadToken } from "../../server/tokens.ts";
import { printable } from "../../testing/reporters/text.ts";
import { EXIT } from "../exit-codes.ts";
import type { GuardFlags } from "./options.ts";

type Operations =
  | "inbox"
  | "answer"
  | "settle"
  | "rollBack"
  | "stop"
  | "listRuns"
  | "readJournal"
  | "figures"
  | "prune";

export interface Desk {
  operator: Pick<Operator, Operations>;
  getRun: Guard["getRun"];
  close(): Promise<void>;
}

async function localDesk({ data, store: given, config }: GuardFlags): Promise<Desk> {
  const [{ openGuard, resolveSettings }, { STORE_FILE }] = await Promise.all([
    import("../../guard/open-guard.ts"),
    import("../../store/sqlite-file.ts"),
  ]);
  const settings = resolveSettings({ data, store: given, config });
  // A folder that was named is meant, whatever database the environment points at.
  const store = data === undefined ? settings.guard.store : undefined;
  const folder = settings.guard.data;
  if (store === undefined && !existsSync(path.join(folder, STORE_FILE)))
    throw new InputError(
      `There is no store in ${folder}. Give the guard's folder with --data, or its address with --url.`,
    );
  // This process judges no call, and a fault in the rule file must not keep a person from stopping a run.
  const guard = await openGuard(
    {},
    { ...settings, rules: undefined, guard: { ...settings.guard, store, max_budget: undefined } },
  );
  return { operator: guard.operator, getRun: (runId) => guard.getRun(runId), close: () => guard.close() };
}

function remoteDesk(url: string): Desk {
  // The token that is kept for this machine's own guard is not for any other host to see.
  if (
    URL.canParse(url) &&
    !isLoopback(new URL(url).hostname) &&
    !process.env.SPANWARDEN_OPERATOR_TOKEN?.trim()
  )
    throw new InputError("Set SPANWARDEN_OPERATOR_TOKEN to the operator token of that guard.");
  const client = new HttpClient({ url, token: loadToken("operator").value, retryFor: 1 });
  const post = <T>(route: string, body: unknown): Promise<T> =>
    client.send(route, body as object, { once: true });
  const get = <T>(route: string, query: unknown = {}): Promise<T> => {
    const given = Object.entries(query as Record<string, string>).filter(([, value]) => value !== undefined);
    return client.send(`${route}?${new URLSearchParams(given).toString()}`);
  };
  return {
    operator: {
      inbox: () => get("v1/approvals"),
      answer: (id, body) => post(`v1/approvals/${encodeURIComponent(id)}`, body),
      settle: (runId, callId, body) => post(runPath(runId, "calls", callId, "settle"), body),
      rollBack: (runId, body) => post(runPath(runId, "rollback"), body),
      stop: (runId, body) => post(runPath(runId, "stop"), body),
      listRuns: (query) => get("v1/runs", query),
      readJournal: async (runId, from, limit) =>
        (await get<{ entries: PlacedEntry[] }>(runPath(runId, "journal"), { from, limit })).entries,
      figures: () => get("v1/figures"),
      // As an age, since this machine's clock may differ from the one that dated the runs.
      async prune(endedBefore) {
        const olderThanSeconds = Math.max(0, Date.now() - endedBefore) / 1000;
        return (await post<{ pruned: number }>("v1/prune", { olderThanSeconds })).pruned;
      },
    },
    getRun: (runId) => get(runPath(runId)),
    close: async () => client.close(),
  };
}

/** Turns the guard's refusals into a message and an exit code. */
export async function atDesk(flags: GuardFlags, work: (desk: Desk) => Promise<void>): Promise<void> {
  let desk: Desk | undefined;
  try {
    desk = flags.url === undefined ? await localDesk(flags) : remoteDesk(flags.url);
    await work(desk);
  } catch (error) {
    if (!(error instanceof GuardError)) throw error;
    console.error(printable(error.message));
    process.exitCode =
      error.code === "conflict"
        ? EXIT.failed
        : error.code === "unavailable"
          ? EXIT.inconclusive
          : EXIT.badInput;
  } finally {
    await desk?.close();
  }
}

function userName(): string | undefined {
  try {
    return userInfo().username;
  } catch {
    // A container's user may have no name.
    return undefined;
  }
}

export function signatureOf({ by = userName(), note }: Signature): Signature {
  return { by, note };
}
