// The two forms of POST /api/v5/query_range that we use: rows of spans, and aggregates over them.
import { z } from "zod";
import type { CallOptions, SignozClient } from "./client.ts";

const PATH = "/api/v5/query_range";

/** Milliseconds since 1970. It selects spans by their start, and leaves `end` out. */
export interface Window {
  start: number;
  end: number;
}

/** Reaches a little into the future, for a machine whose clock is ahead of ours. */
export function windowOfLast(milliseconds: number): Window {
  const now = Date.now();
  // SigNoz guesses the unit from the number of digits.
  return { start: Math.max(1e12, now - milliseconds), end: now + 3_600_000 };
}

/** Text as a literal of SigNoz's filter language, whatever it holds. */
export function quoted(text: string): string {
  return `'${text.replace(/[\\']/g, "\\$&")}'`;
}

export function oneOf(key: string, values: readonly string[]): string {
  return `${key} IN (${values.map(quoted).join(",")})`;
}

function ask<T>(
  client: SignozClient,
  requestType: string,
  window: Window,
  spec: object,
  result: z.ZodType<T>,
  options: CallOptions | undefined,
): Promise<T> {
  const queries = [{ type: "builder_query", spec: { name: "A", signal: "traces", ...spec } }];
  const body = { schemaVersion: "v1", ...window, requestType, compositeQuery: { queries } };
  const schema = z.object({ data: z.object({ results: z.tuple([result]) }) });
  return client.request(PATH, schema, { ...options, body }).then(({ data }) => data.results[0] as T);
}

export interface RowQuery {
  filter: string;
  window: Window;
  limit: number;
  offset: number;
  /** Left out, a row has all the attributes. */
  fields?: string[];
}

/** One page, oldest first. A re-sent span is there twice. */
export async function queryRows<Data>(
  client: SignozClient,
  { filter, window, limit, offset, fields }: RowQuery,
  data: z.ZodType<Data>,
  options?: CallOptions,
): Promise<{ timestamp: string; data: Data }[]> {
  const spec = {
    filter: { expression: filter },
    selectFields: fields?.map((name) => ({ name })),
    order: ["timestamp", "span_id"].map((name) => ({ key: { name }, direction: "asc" })),
    limit,
    offset,
  };
  const row = z.object({ timestamp: z.iso.datetime({ offset: true }), data });
  const result = z.object({ rows: z.array(row).nullable() });
  return (await ask(client, "raw", window, spec, result, options)).rows ?? [];
}

const scalarSchema = z.object({ data: z.array(z.array(z.number().nullable())).nullable() });

/** One number for each expression. With no span to aggregate, each is 0. */
export async function queryTotals(
  client: SignozClient,
  { filter, window, expressions }: { filter: string; window: Window; expressions: string[] },
  options?: CallOptions,
): Promise<number[]> {
  const spec = {
    aggregations: expressions.map((expression) => ({ expression })),
    filter: { expression: filter },
  };
  const { data } = await ask(client, "scalar", window, spec, scalarSchema, options);
  return expressions.map((_, index) => data?.[0]?.[index] ?? 0);
}
