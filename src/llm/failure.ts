import { APICallError } from "ai";
import { retryAfterMs } from "../input/retry-after.ts";
import type { Endpoint } from "./endpoint.ts";

/** Why one attempt gave no answer. */
export interface Failure {
  /** Completes a sentence that begins with the model's name. */
  reason: string;
  cure: string;
  /** Left out when another attempt would fail in the same way. */
  retryInMs?: number;
  /** The endpoint refused an optional part of the request, so a plainer one may work. */
  tooFancy?: boolean;
}

const FIRST_PAUSE_MS = 1000;
const OPTIONAL_PARTS = /response_?format|schema|json mode|output_config|structured|temperature/i;

/** A body that is not in the provider's own format leaves the SDK with only the status text. */
function providerReason({ message, data, responseBody }: APICallError): string {
  return data === undefined && responseBody ? responseBody : message;
}

function cureFor(status: number, reason: string, { keyVariable }: Endpoint): string {
  if (status === 401 || status === 403 || /api.?key/i.test(reason)) return `Check the key in ${keyVariable}.`;
  if (status === 402 || status === 429) return "Check the account's quota, or lower model.concurrency.";
  if (status >= 500) return "Try again once the provider has recovered.";
  return "Check the model's name, provider and base URL.";
}

/** Gemini puts the wait in its error's details, and OpenAI may give it in milliseconds. */
function askedPauseMs({
  responseHeaders: headers = {},
  responseBody = "",
}: APICallError): number | undefined {
  const exact = Number(headers["retry-after-ms"]);
  if (exact > 0) return exact;
  return retryAfterMs(headers["retry-after"] ?? /"retryDelay":\s*"([\d.]+)s"/.exec(responseBody)?.[1]);
}

export function explainFailure(error: unknown, endpoint: Endpoint, attempt: number): Failure {
  if (!APICallError.isInstance(error)) {
    return { reason: `gave no answer: ${(error as Error).message}`, cure: cureFor(0, "", endpoint) };
  }
  const retry = error.isRetryable && { retryInMs: askedPauseMs(error) ?? FIRST_PAUSE_MS * attempt };
  const status = error.statusCode;
  if (status === undefined) {
    const cure = "Check the base URL, and that its server is running.";
    return { reason: `could not be reached. ${error.message}`, cure, ...retry };
  }
  const reason = providerReason(error);
  return {
    reason: `answered ${status}: ${reason}`,
    cure: cureFor(status, reason, endpoint),
    tooFancy: status >= 400 && OPTIONAL_PARTS.test(reason),
    ...retry,
  };
}
