import { setTimeout as sleep } from "node:timers/promises";
import { addTo } from "../../run/lists.ts";
import type { SignozClient } from "../../signoz/client.ts";
import { oneOf, windowOfLast } from "../../signoz/query.ts";
import type { SignozError } from "../../signoz/signoz-error.ts";
import { restoreNumbers, spansOfTraces, spansWhere, TRACES_IN_A_QUERY } from "../../signoz/spans.ts";
import type { StoredSpan } from "../../signoz/stored-span.ts";
import type { Sink } from "../../traces/otlp/sink.ts";
import { isTool, readSpans } from "../../traces/read-spans.ts";

/** A resource attribute that marks all the spans of one run of a command, whatever their traces. */
export const ATTEMPT_TAG = "spanwarden.attempt";

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 1000;
/** A collector writes batches side by side, so a child may show just after the top span. */
const LULL_MS = 500;
const MOST_LAST_LOOKS = 5;
const CLOCK_SKEW_MS = 60_000;

interface Watch {
  /** The trace that the attempt takes for its own. */
  id: string;
  /** That one, and any others that carry its tag. */
  traceIds: Set<string>;
  isAwaited: () => boolean;
}

/** Asks SigNoz for many traces at once, and hands on each span once. */
export class Poller {
  /** Set while SigNoz cannot be read. */
  failure: SignozError | undefined;
  readonly #client: SignozClient;
  readonly #sink: Sink;
  readonly #began = Date.now();
  readonly #watches: Watch[] = [];
  readonly #delivered = new Set<string>();
  /** Those whose other traces the tag does not find. An SDK may ignore OTEL_RESOURCE_ATTRIBUTES. */
  readonly #untaggedServices = new Set<string>();
  readonly #stopping = new AbortController();
  readonly #polling: Promise<void>;
  #tagged: boolean;
  #pauseMs = FIRST_PAUSE_MS;
  #lastDelivery = 0;

  constructor(client: SignozClient, sink: Sink, tagged: boolean) {
    this.#client = client;
    this.#sink = sink;
    this.#tagged = tagged;
    this.#polling = this.#poll();
  }

  watch(id: string, isAwaited: () => boolean): void {
    this.#watches.push({ id, traceIds: new Set([id]), isAwaited });
    this.#pauseMs = FIRST_PAUSE_MS;
  }

  /** Reads every trace once more, since a span that has come since it was graded must still count. */
  async close(interrupt: AbortSignal): Promise<void> {
    this.#stopping.abort();
    await this.#polling;
    for (let looks = 0; looks < MOST_LAST_LOOKS && !interrupt.aborted; looks++) {
      await sleep(Math.max(0, this.#lastDelivery + LULL_MS - Date.now()));
      const before = this.#delivered.size;
      await this.#look(this.#watches, AbortSignal.any([interrupt, AbortSignal.timeout(this.#patienceMs())]));
      if (this.#delivered.size === before) break;
    }
    if (!this.failure && !interrupt.aborted) await this.#findStrays();
  }

  /** A SigNoz that has already kept us waiting is not waited for again. */
  #patienceMs(): number {
    return this.failure || this.#delivered.size === 0 ? 5000 : 300_000;
  }

  async #poll(): Promise<void> {
    const { signal } = this.#stopping;
    while (await sleep(this.#pauseMs, true, { signal }).catch(() => false)) {
      const awaited = this.#watches.filter(({ isAwaited }) => isAwaited());
      if (awaited.length === 0) continue;
      this.#pauseMs = Math.min(this.#pauseMs * 1.5, LONGEST_PAUSE_MS);
      await this.#look(awaited, signal);
    }
  }

  async #look(watches: readonly Watch[], signal: AbortSignal): Promise<void> {
    try {
      for (let at = 0; at < watches.length; at += TRACES_IN_A_QUERY) {
        await this.#read(watches.slice(at, at + TRACES_IN_A_QUERY), signal);
      }
      this.failure = undefined;
    } catch (error) {
      if (signal !== this.#stopping.signal || !signal.aborted) this.failure = error as SignozError;
    }
  }

  async #read(watches: readonly Watch[], signal: AbortSignal): Promise<void> {
    if (this.#tagged) await this.#findTagged(watches, signal);
    const owners = new Map(watches.flatMap(({ id, traceIds }) => [...traceIds].map((each) => [each, id])));
    const fresh = new Map<string, StoredSpan[]>();
    for (const span of await spansOfTraces(this.#client, [...owners.keys()], { signal })) {
      if (owners.has(span.traceId) && !this.#delivered.has(span.traceId + span.spanId)) {
        addTo(fresh, span.traceId, span);
      }
    }
    for (const spans of fresh.values()) await restoreNumbers(this.#client, spans, { signal });
    // A waterfall that we cut short is asked for again at the last look.
    if (signal === this.#stopping.signal && signal.aborted) return;
    for (const [traceId, spans] of fresh) {
      for (const { spanId, resource } of spans) {
        this.#delivered.add(traceId + spanId);
        const service = resource["service.name"];
        const tagged = this.#tagged && ATTEMPT_TAG in resource;
        if (!tagged && typeof service === "string") this.#untaggedServices.add(service);
      }
      this.#lastDelivery = Date.now();
      this.#sink.onSpans(spans, owners.get(traceId));
    }
  }

  async #findTagged(watches: readonly Watch[], signal: AbortSignal): Promise<void> {
    const byId = new Map(watches.map((watch) => [watch.id, watch]));
    const filter = oneOf(`resource.${ATTEMPT_TAG}`, [...byId.keys()]);
    const spans = await this.#spansOfSuite(filter, signal).catch((error: SignozError) => {
      if (error.status !== 400) throw error;
      this.#tagged = false;
      return [];
    });
    for (const { traceId, resource } of spans)
      byId.get(resource[ATTEMPT_TAG] as string)?.traceIds.add(traceId);
  }

  /** Tools that lost the request's context begin traces of their own, which make a pass unsafe. */
  async #findStrays(): Promise<void> {
    if (this.#untaggedServices.size === 0) return;
    const filter = `${oneOf("resource.service.name", [...this.#untaggedServices])} AND parent_span_id = ''`;
    const roots = await this.#spansOfSuite(filter, AbortSignal.timeout(30_000)).catch(
      (error: SignozError) => {
        if (error.status !== 400) this.failure = error;
        return [];
      },
    );
    const watched = new Set(this.#watches.flatMap(({ traceIds }) => [...traceIds]));
    const strays = roots.filter((span) => !watched.has(span.traceId) && readSpans([span]).known.some(isTool));
    this.#sink.onSpans(strays, undefined);
  }

  #spansOfSuite(filter: string, signal: AbortSignal): Promise<StoredSpan[]> {
    const window = windowOfLast(Date.now() - this.#began + CLOCK_SKEW_MS);
    return spansWhere(this.#client, filter, window, { signal });
  }
}
