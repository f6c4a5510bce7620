import type { Span } from "../../run/span.ts";
import { isRecord } from "../../run/values.ts";
import {
  attributesAt,
  type Fields,
  idAt,
  kindNamed,
  Malformed,
  objectAt,
  objectsAt,
  parentIdAt,
  shown,
  SPAN_KINDS,
  textOf,
  timeAt,
} from "./fields.ts";

/** One span as an SDK's ConsoleSpanExporter prints it. */
export function spanOfConsole(span: Fields): Span | undefined {
  if (isRecord(span.context) && "span_id" in span.context) return fromPython(span, span.context);
  return "traceId" in span && "id" in span && "attributes" in span ? fromJavaScript(span) : undefined;
}

function fromPython(span: Fields, context: Fields): Span {
  const status = objectAt(span.status, "status");
  const resource = objectAt(span.resource, "resource");
  return {
    traceId: idAt(context.trace_id, 32, "trace_id"),
    spanId: idAt(context.span_id, 16, "span_id"),
    parentId: parentIdAt(span.parent_id, "parent_id"),
    name: textOf(span.name) ?? "",
    kind: kindNamed(span.kind),
    startNs: isoTime(span.start_time, "start_time"),
    endNs: isoTime(span.end_time ?? span.start_time, "end_time"),
    failed: status.status_code === "ERROR",
    statusMessage: textOf(status.description),
    attributes: attributesAt(span.attributes, "attributes"),
    events: objectsAt(span.events, "events").map((event) => ({
      name: textOf(event.name) ?? "",
      timeNs: isoTime(event.timestamp, "timestamp"),
      attributes: attributesAt(event.attributes, "attributes"),
    })),
    resource: objectAt(resource.attributes ?? resource, "resource.attributes"),
  };
}

const ISO_TIME = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?(Z|[+-]\d\d:\d\d)?$/;

function isoTime(value: unknown, field: string): bigint {
  const [, date, time, fraction = "", zone = "Z"] = ISO_TIME.exec(textOf(value) ?? "") ?? [];
  const milliseconds = date ? Date.parse(`${date}T${time}${zone}`) : NaN;
  if (Number.isNaN(milliseconds))
    throw new Malformed(`${field} should be an ISO time, but is ${shown(value)}`);
  return BigInt(milliseconds) * 1_000_000n + BigInt(fraction.padEnd(9, "0"));
}

function fromJavaScript(span: Fields): Span {
  const status = objectAt(span.status, "status");
  const startNs = timeAt(span.timestamp, 1000, "timestamp");
  return {
    traceId: idAt(span.traceId, 32, "traceId"),
    spanId: idAt(span.id, 16, "id"),
    parentId: parentIdAt(
      objectAt(span.parentSpanContext, "parentSpanContext").spanId ?? span.parentId,
      "the parent's id",
    ),
    name: textOf(span.name) ?? "",
    kind: (typeof span.kind === "number" && SPAN_KINDS[span.kind]) || "internal",
    startNs,
    endNs: startNs + timeAt(span.duration ?? 0, 1000, "duration"),
    failed: status.code === 2,
    statusMessage: textOf(status.message),
    attributes: attributesAt(span.attributes, "attributes"),
    events: objectsAt(span.events, "events").map(({ name, time, attributes }) => {
      const [seconds = 0, nanoseconds = 0] = Array.isArray(time) ? (time as unknown[]) : [];
      return {
        name: textOf(name) ?? "",
        timeNs: timeAt(seconds, 1, "time") * 1_000_000_000n + timeAt(nanoseconds, 1, "time"),
        attributes: attributesAt(attributes, "attributes"),
      };
    }),
    resource: objectAt(objectAt(span.resource, "resource").attributes, "resource.attributes"),
  };
}
