import { z } from "zod";
import type { Span } from "../run/span.ts";
import { SPAN_KINDS } from "../traces/containers/fields.ts";
import { fieldsInTags } from "../traces/containers/tagged.ts";

/** A span as SigNoz gives it back. */
export interface StoredSpan extends Span {
  /** The attributes whose numbers SigNoz may have rounded. */
  rounded: string[];
  /** Whether the parent is in another process. Older SDKs do not say. */
  parentIsRemote: boolean | undefined;
}

const attributesSchema = z.record(z.string(), z.unknown()).nullish();

export const spanRowSchema = z.object({
  trace_id: z.string().regex(/^[\da-f]{32}$/),
  span_id: z.string().regex(/^[\da-f]{16}$/),
  parent_span_id: z.string().nullish(),
  name: z.string(),
  kind: z.number().nullish(),
  duration_nano: z.number().min(0),
  status_code: z.number().nullish(),
  status_message: z.string().nullish(),
  is_remote: z.unknown().optional(),
  // Required, though it may be empty: a SigNoz that leaves attributes out would hide every call.
  attributes: z.record(z.string(), z.unknown()).nullable(),
  resource: attributesSchema,
  events: z
    .array(z.object({ name: z.string(), timeUnixNano: z.number().nullish(), attributes: attributesSchema }))
    .nullish(),
});

/** Attributes that can only be whole numbers. Any other 400 may have been 400.0004. */
const COUNTS = /tokens$|token_count|status_code$|\.(?:port|count|index|size)$/i;

function mayBeRounded(key: string, value: unknown): boolean {
  return typeof value === "number" && value !== 0 && !(Number.isInteger(value) && COUNTS.test(key));
}

/** The least and the most that SigNoz rounds to this: it keeps 3 decimals, or 3 digits below 1. */
export function boundsOf(value: number): [least: number, most: number] {
  const size = Math.abs(value);
  const margin = size >= 1 ? Math.max(0.0005, size * 2 ** -50) : 0.005 * 10 ** Math.floor(Math.log10(size));
  return [value - margin, value + margin];
}

/** `Date` would drop all but the milliseconds. */
function nanosecondsOf(timestamp: string): bigint {
  const [dotted = "", fraction = ""] = /\.(\d+)/.exec(timestamp) ?? [];
  const whole = BigInt(Date.parse(timestamp.replace(dotted, ""))) * 1_000_000n;
  return whole + BigInt(fraction.padEnd(9, "0").slice(0, 9));
}

export function spanOfRow(row: { timestamp: string; data: z.infer<typeof spanRowSchema> }): StoredSpan {
  const { data } = row;
  const attributes = data.attributes ?? {};
  const startNs = nanosecondsOf(row.timestamp);
  return {
    traceId: data.trace_id,
    spanId: data.span_id,
    parentId: data.parent_span_id || undefined,
    name: data.name,
    kind: SPAN_KINDS[(data.kind ?? 0) - 1] ?? "internal",
    startNs,
    endNs: startNs + BigInt(Math.round(data.duration_nano)),
    failed: data.status_code === 2,
    statusMessage: data.status_message || undefined,
    attributes,
    events: (data.events ?? []).map((event) => ({
      name: event.name,
      timeNs: BigInt(Math.round(event.timeUnixNano ?? 0)),
      attributes: event.attributes ?? {},
    })),
    resource: data.resource ?? {},
    // A whole row leaves the scope out, unless an exporter or a collector wrote it as an attribute.
    scope: fieldsInTags(attributes).scope,
    rounded: Object.keys(attributes).filter((key) => mayBeRounded(key, attributes[key])),
    parentIsRemote: data.is_remote === "yes" || (data.is_remote === "no" ? false : undefined),
  };
}
