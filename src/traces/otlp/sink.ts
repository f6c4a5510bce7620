import type { Span } from "../../run/span.ts";

export const CHANNEL_HEADER = "x-spanwarden-channel";

/** Where exports go. A channel tells whose export it is, whatever its trace ids. */
export interface Sink {
  onSpans(spans: Span[], channel: string | undefined): void;
  /** An export was refused, cut off or unreadable, so spans may be missing. */
  onLoss(cause: string, channel: string | undefined): void;
}
