// The WebSocket feed. Each client reads the journal at its own pace, so a slow one holds nobody up.
import { setTimeout as sleep } from "node:timers/promises";
import type { WebSocket } from "@fastify/websocket";
import { z } from "zod";
import type { Operator, PlacedEntry } from "../guard/operator.ts";
import type { SuiteHistory } from "../testing/history/reader.ts";

const POLL_MS = 50;
const SUITES_POLL_MS = 400;
const BATCH = 200;
const HEARTBEAT_MS = 15_000;
/** What may be large is left to the run's own routes. */
const PAYLOADS = new Set(["args", "result", "state", "plan", "text", "tools"]);

export const liveQuery = z.strictObject({
  after: z
    .string()
    .regex(/^[\w.:-]{1,100}$/)
    .optional(),
});

export type LiveMessage =
  | { type: "hello" | "heartbeat"; cursor: string }
  | { type: "suites"; cursor: string; ids: string[] }
  | ({ type: "entry" } & PlacedEntry);

function withoutPayloads(entry: PlacedEntry): PlacedEntry {
  const events = entry.events.map((event) =>
    Object.fromEntries(Object.entries(event).filter(([key]) => !PAYLOADS.has(key))),
  );
  return { ...entry, events: events as PlacedEntry["events"] };
}

/** Each call gives the test suites that have changed since the last. It is cheap to call often. */
async function followSuites(history: SuiteHistory | undefined): Promise<() => Promise<string[]>> {
  const look = async (): Promise<{ at: number; stamps: Map<string, string> }> => {
    const suites = (await history?.list()) ?? [];
    return {
      at: Date.now(),
      stamps: new Map(suites.map(({ id, state, bytesRead }) => [id, state + bytesRead])),
    };
  };
  let last = await look();
  return async () => {
    if (Date.now() - last.at < SUITES_POLL_MS) return [];
    const before = last.stamps;
    last = await look();
    return [...new Set([...before.keys(), ...last.stamps.keys()])].filter(
      (id) => before.get(id) !== last.stamps.get(id),
    );
  };
}

/** Sends every entry after the cursor, once and in order, and word of changed suites, until the socket closes. */
export async function feed(
  socket: WebSocket,
  operator: Operator,
  history: SuiteHistory | undefined,
  after: string | undefined,
): Promise<void> {
  let lastSent = 0;
  const send = (message: LiveMessage): Promise<unknown> => {
    lastSent = Date.now();
    return new Promise((resolve) => socket.send(JSON.stringify(message), resolve));
  };
  let cursor = after ?? (await operator.latestCursor());
  const changedSuites = await followSuites(history);
  await send({ type: "hello", cursor });
  while (socket.readyState === socket.OPEN) {
    const entries = await operator.changes(cursor, BATCH);
    cursor = entries.at(-1)?.cursor ?? cursor;
    await Promise.all(entries.map((entry) => send({ type: "entry", ...withoutPayloads(entry) })));
    const ids = await changedSuites();
    if (ids.length > 0) await send({ type: "suites", cursor, ids });
    if (Date.now() - lastSent > HEARTBEAT_MS) await send({ type: "heartbeat", cursor });
    await sleep(entries.length < BATCH ? POLL_MS : 0);
  }
}
