import type { Endpoint } from "./endpoint.ts";

const LONGEST_REASON = 400;

/** The model gave no usable answer. It has no `cause`, since the SDK's errors hold whole requests. */
export class ModelError extends Error {
  override name = "ModelError";
  readonly cure: string;

  constructor({ name, url, key }: Endpoint, reason: string, cure: string) {
    // Some servers echo the key. It is taken out before the text is cut, so that no half of it stays.
    const safe = (key === undefined ? reason : reason.replaceAll(key, "[key]")).replace(/[\s\p{Cc}]+/gu, " ");
    const shown = safe.length > LONGEST_REASON ? `${safe.slice(0, LONGEST_REASON)}…` : safe.trim();
    super(`${name} at ${new URL(url).host} ${shown}`);
    this.cure = cure;
  }
}
