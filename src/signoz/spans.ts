// Reading spans back from SigNoz.
import { z } from "zod";
import { compare } from "../run/lists.ts";
import type { CallOptions, SignozClient } from "./client.ts";
import { oneOf, queryRows, type Window, windowOfLast } from "./query.ts";
import { SignozError } from "./signoz-error.ts";
import { spanOfRow, spanRowSchema, type StoredSpan } from "./stored-span.ts";

const PAGE = 5000;
const ID_PAGE = 10_000;
const MAX_SPANS = 1_000_000;
const TOO_MANY = "One query matched more than the limit of 1,000,000 spans.";
export const TRACES_IN_A_QUERY = 100;

/** A window cuts a trace without a word, and a query by trace id costs no more for a wide one. */
const TRACE_REACH_MS = 30 * 86_400_000;

/**
 * Each matching span once, in the order in which they ended, which is how an SDK exports them.
 * SigNoz itself keeps no order of arrival.
 */
export async function spansWhere(
  client: SignozClient,
  filter: string,
  window: Window,
  options?: CallOptions,
): Promise<StoredSpan[]> {
  const spans = new Map<string, StoredSpan>();
  for (let offset = 0; ; offset += PAGE) {
    if (offset >= MAX_SPANS) throw new SignozError(TOO_MANY, "Grade shorter traces.", 413);
    const rows = await queryRows(client, { filter, window, limit: PAGE, offset }, spanRowSchema, options);
    for (const span of rows.map(spanOfRow)) spans.set(span.traceId + span.spanId, span);
    if (rows.length < PAGE) return [...spans.values()].sort((a, b) => compare(a.endNs, b.endNs));
  }
}

/** For at most `TRACES_IN_A_QUERY` traces, none of which began long before `since`. */
export function spansOfTraces(
  client: SignozClient,
  traceIds: readonly string[],
  { since = Date.now(), ...options }: CallOptions & { since?: number } = {},
): Promise<StoredSpan[]> {
  const window = windowOfLast(Date.now() - since + TRACE_REACH_MS);
  // The ids are written out: given as a variable, they match nothing.
  return spansWhere(client, oneOf("trace_id", traceIds), window, options);
}

/** The id of each trace that has a matching span in the window, once, oldest first. */
export async function* traceIdsWhere(
  client: SignozClient,
  filter: string,
  window: Window,
  options?: CallOptions,
): AsyncGenerator<string> {
  const seen = new Set<string>();
  const schema = spanRowSchema.pick({ trace_id: true });
  let page = { window, offset: 0 };
  for (;;) {
    const query = { ...page, filter, limit: ID_PAGE, fields: ["trace_id"] };
    const rows = await queryRows(client, query, schema, options);
    for (const { data } of rows) if (seen.size < seen.add(data.trace_id).size) yield data.trace_id;
    if (rows.length < ID_PAGE) return;
    // Moving the window costs the same for every page, where an offset costs more each time.
    const start = Date.parse(rows.at(-1)!.timestamp);
    page =
      start > page.window.start
        ? { window: { ...window, start }, offset: 0 }
        : { ...page, offset: page.offset + ID_PAGE };
  }
}

const waterfallSchema = z.object({
  spans: z.array(z.object({ span_id: z.string(), attributes: z.record(z.string(), z.unknown()).nullish() })),
});

/** Puts exact numbers into the spans of one trace. What the waterfall does not give stays marked as rounded. */
export async function restoreNumbers(
  client: SignozClient,
  spans: readonly StoredSpan[],
  options?: CallOptions,
): Promise<void> {
  const doubtful = spans.filter(({ rounded }) => rounded.length > 0);
  if (doubtful.length === 0) return;
  const path = `/api/v4/traces/${doubtful[0]!.traceId}/waterfall`;
  const ask = (once: boolean): Promise<z.infer<typeof waterfallSchema>> =>
    client.request(path, waterfallSchema, { ...options, body: {}, once });
  // Only a rate limit is waited out: a broken waterfall would cost every trace its retries.
  const waterfall = await ask(true)
    .catch((error: SignozError) => (error.status === 429 ? ask(false) : undefined))
    .catch(() => undefined);
  const exact = new Map(waterfall?.spans.map((span) => [span.span_id, span.attributes]));
  for (const span of doubtful) {
    span.rounded = span.rounded.filter((key) => {
      const value = exact.get(span.spanId)?.[key];
      // SigNoz stores an integer as a double, so a huge one has lost digits for good.
      if (typeof value !== "number" || Math.abs(value) > Number.MAX_SAFE_INTEGER) return true;
      span.attributes[key] = value;
      return false;
    });
  }
}
