import type { Span } from "../../run/span.ts";
import type { Sink } from "../../traces/otlp/sink.ts";

/** For one attempt, and for all the traces that no attempt has claimed. */
const MAX_SPANS = 200_000;

/** The spans of one trace, or of all the traces that one command sent to its own endpoint. */
export class Mailbox {
  readonly spans: Span[] = [];
  /** Why some of its spans may be missing for good. */
  loss: string | undefined;
  /** One for each attempt that takes this trace for its own. */
  readonly listeners: (() => void)[] = [];

  notify(): void {
    for (const listener of this.listeners) listener();
  }
}

/**
 * Keeps spans by trace until the suite ends: they may come before the reply that names their trace.
 * An attempt's channel has the name of the trace id that it was given.
 */
export class Inbox implements Sink {
  /** When a span last came for an attempt. */
  lastDelivery = 0;
  readonly #claimed = new Map<string, Mailbox>();
  readonly #strays = new Map<string, Mailbox>();
  #straySpans = 0;

  claim(traceId: string, listener: () => void): Mailbox {
    const mailbox = this.#claimed.get(traceId) ?? this.#strays.get(traceId) ?? new Mailbox();
    if (this.#strays.delete(traceId)) this.#straySpans -= mailbox.spans.length;
    this.#claimed.set(traceId, mailbox);
    mailbox.notify();
    mailbox.listeners.push(listener);
    return mailbox;
  }

  /** The traces that arrived and belong to no attempt. */
  get strays(): ReadonlyMap<string, Mailbox> {
    return this.#strays;
  }

  onSpans(spans: Span[], channel?: string): void {
    const own = this.#claimed.get(channel ?? "");
    const changed = new Set<Mailbox>();
    for (const span of spans) {
      const claimed = own ?? this.#claimed.get(span.traceId);
      const mailbox = claimed ?? this.#strays.get(span.traceId) ?? new Mailbox();
      if (claimed) changed.add(claimed);
      else this.#strays.set(span.traceId, mailbox);
      if ((claimed ? claimed.spans.length : this.#straySpans) >= MAX_SPANS) {
        mailbox.loss = `more than ${MAX_SPANS} spans arrived, and the rest were dropped`;
        continue;
      }
      mailbox.spans.push(span);
      if (!claimed) this.#straySpans++;
    }
    if (changed.size > 0) this.lastDelivery = performance.now();
    for (const mailbox of changed) mailbox.notify();
  }

  onLoss(cause: string, channel?: string): void {
    const own = this.#claimed.get(channel ?? "");
    // What could not be read may have belonged to any attempt that has begun.
    for (const mailbox of own ? [own] : this.#claimed.values()) {
      if (mailbox.loss) continue;
      mailbox.loss = cause;
      mailbox.notify();
    }
  }
}
