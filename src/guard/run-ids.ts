import { randomUUID } from "node:crypto";
import type { RunStarted } from "./events.ts";

/** Only a later version than 00 may have more fields. */
const TRACEPARENT =
  /^(?!ff|00.{54})[\da-f]{2}-(?!0{32})([\da-f]{32})-(?!0{16})([\da-f]{16})-[\da-f]{2}(?:$|-)/;

/** From `randomUUID`, which draws on a cache and so costs far less than `randomBytes`. */
function randomHex(length: number): string {
  let hex = "";
  while (hex.length < length) hex += randomUUID().slice(-12);
  return hex.slice(0, length);
}

/** Ids that rise with time keep the store's indexes compact. */
export function newRunId(now: number): string {
  return `run-${now.toString(36)}${randomHex(10)}`;
}

export function newApprovalId(): string {
  return randomHex(16);
}

/** A `traceparent` that is not valid starts a new trace, as W3C Trace Context asks. */
export function newRootSpan(traceparent = ""): RunStarted["trace"] {
  const [, traceId = randomHex(32), parentId] = TRACEPARENT.exec(traceparent.trim()) ?? [];
  return { traceId, spanId: randomHex(16), parentId };
}
