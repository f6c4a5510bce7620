import type { Span, SpanEvent } from "../../run/span.ts";
import { fieldsOf } from "../content/recorded.ts";
import {
  attributesAt,
  type Fields,
  idAt,
  kindNamed,
  objectAt,
  objectsAt,
  parentIdAt,
  textOf,
  timeAt,
} from "./fields.ts";
import { fieldsInTags } from "./tagged.ts";

/** One span of Zipkin's version 2 JSON. */
export function spanOfZipkin(span: Fields): Span | undefined {
  if (span.traceId === undefined || span.id === undefined) return undefined;
  const attributes = attributesAt(span.tags, "tags");
  const startNs = timeAt(span.timestamp, 1000, "timestamp");
  return {
    traceId: idAt(span.traceId, 32, "traceId"),
    spanId: idAt(span.id, 16, "id"),
    parentId: parentIdAt(span.parentId, "parentId"),
    name: textOf(span.name) ?? "",
    kind: kindNamed(span.kind),
    startNs,
    endNs: startNs + timeAt(span.duration ?? 0, 1000, "duration"),
    ...fieldsInTags(attributes),
    attributes,
    events: objectsAt(span.annotations, "annotations").map(eventOf),
    resource: { "service.name": objectAt(span.localEndpoint, "localEndpoint").serviceName },
  };
}

/** An event with attributes is `{"name": {…}}` from Python, `"name":{…}` from Java and `name|{…}|0` from the Collector. */
const ANNOTATION = /^\{?"([^"]+)": ?(\{.*)$|^([^|]+)\|(\{.*)\|\d+$/s;

function eventOf({ timestamp, value }: Fields): SpanEvent {
  const text = textOf(value) ?? "";
  const [, quoted, body, piped, pipedBody] = ANNOTATION.exec(text) ?? [];
  return {
    name: quoted ?? piped ?? text,
    timeNs: timeAt(timestamp ?? 0, 1000, "timestamp"),
    attributes: fieldsOf(text.startsWith("{") ? body?.slice(0, -1) : (body ?? pipedBody)),
  };
}
