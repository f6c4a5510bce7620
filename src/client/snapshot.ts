// The guard sees JSON, and a copy of it, whether it runs in this process or another.
import { GuardError } from "../guard/guard-error.ts";
import { MAX_REQUEST_BYTES, requireShallow, type ResultRequest } from "../guard/requests.ts";
import { messageOf } from "../run/values.ts";

export function snapshot<T extends object>(request: T): T {
  let text: string;
  try {
    text = JSON.stringify(request);
  } catch (error) {
    throw new GuardError("bad_request", `The request is not JSON: ${messageOf(error)}`);
  }
  if (Buffer.byteLength(text) > MAX_REQUEST_BYTES)
    throw new GuardError("too_large", "The request is larger than the limit of 16 MiB.");
  return JSON.parse(text) as T;
}

/** The tool has run by now, so its outcome has to be told even if its result or the state cannot be. */
export function snapshotOfReport({ ok, result, state }: ResultRequest): ResultRequest {
  for (const report of [
    { ok, result, state },
    { ok, result },
    { ok, state, unrecorded: true },
  ]) {
    try {
      const copy = snapshot(report);
      requireShallow(copy);
      return copy;
    } catch (error) {
      process.emitWarning(
        `Spanwarden could not record all of a call's result and state. ${messageOf(error)}`,
      );
    }
  }
  return { ok, unrecorded: true };
}
