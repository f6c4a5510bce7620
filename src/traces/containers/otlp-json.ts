import type { Attributes, Span } from "../../run/span.ts";
import { isRecord, nestsDeeperThan } from "../../run/values.ts";
import { MAX_NESTING } from "../limits.ts";
import {
  type Fields,
  idAt,
  keyedAttributes,
  kindNamed,
  Malformed,
  objectAt,
  objectsAt,
  parentIdAt,
  SPAN_KINDS,
  textOf,
  timeAt,
  TOO_DEEP,
} from "./fields.ts";

/** The spans of an OTLP export or a Tempo answer; `undefined` when the document is neither. */
export function spansOfOtlp(document: Fields): Span[] | undefined {
  if (document.resource_spans) {
    // Each level of an attribute takes four levels of JSON.
    if (nestsDeeperThan(document, MAX_NESTING * 5)) throw new Malformed(TOO_DEEP);
    return spansOfOtlp(withCamelCaseKeys(document) as Fields);
  }
  const groups = document.resourceSpans ?? document.batches;
  if (groups === undefined) return undefined;
  const spans: Span[] = [];
  for (const group of objectsAt(groups, "resourceSpans")) {
    const resource = attributesOf(objectAt(group.resource, "resource").attributes);
    for (const scope of objectsAt(group.scopeSpans ?? group.instrumentationLibrarySpans, "scopeSpans")) {
      const name = textOf(objectAt(scope.scope ?? scope.instrumentationLibrary, "scope").name);
      for (const span of objectsAt(scope.spans, "spans")) spans.push(spanOf(span, resource, name));
    }
  }
  return spans;
}

function withCamelCaseKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withCamelCaseKeys);
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, inner]) => [
      key.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase()),
      withCamelCaseKeys(inner),
    ]),
  );
}

function spanOf(span: Fields, resource: Attributes, scope: string | undefined): Span {
  const { code, message } = objectAt(span.status, "status");
  const startNs = timeAt(span.startTimeUnixNano, 1, "startTimeUnixNano");
  const endNs = timeAt(span.endTimeUnixNano ?? 0, 1, "endTimeUnixNano");
  return {
    traceId: idAt(span.traceId, 32, "traceId"),
    spanId: idAt(span.spanId, 16, "spanId"),
    parentId: parentIdAt(span.parentSpanId, "parentSpanId"),
    name: textOf(span.name) ?? "",
    kind: SPAN_KINDS[typeof span.kind === "object" ? -1 : Number(span.kind) - 1] ?? kindNamed(span.kind),
    startNs,
    endNs: endNs > startNs ? endNs : startNs,
    failed: code === 2 || (typeof code === "string" && /^2$|error$/i.test(code)),
    statusMessage: textOf(message),
    attributes: attributesOf(span.attributes),
    events: objectsAt(span.events, "events").map((event) => ({
      name: textOf(event.name) ?? "",
      timeNs: timeAt(event.timeUnixNano ?? 0, 1, "timeUnixNano"),
      attributes: attributesOf(event.attributes),
    })),
    resource,
    scope,
  };
}

function attributesOf(pairs: unknown, depth = 0): Attributes {
  return keyedAttributes(pairs, "attributes", (value) => valueOf(value, depth));
}

function valueOf(wrapped: unknown, depth: number): unknown {
  const value = objectAt(wrapped, "an attribute's value");
  const plain = value.stringValue ?? value.boolValue;
  if (plain !== undefined && typeof plain !== "object") return plain;
  const number = value.intValue ?? value.doubleValue;
  if (typeof number === "number") return number;
  // An integer too large for a number, such as an id, keeps its digits.
  if (typeof number === "string") return Math.abs(Number(number)) < 2 ** 53 ? Number(number) : number;
  if (depth === MAX_NESTING) throw new Malformed(TOO_DEEP);
  if (value.arrayValue) {
    const items = objectsAt(objectAt(value.arrayValue, "arrayValue").values, "arrayValue.values");
    return items.map((item) => valueOf(item, depth + 1));
  }
  if (value.kvlistValue) return attributesOf(objectAt(value.kvlistValue, "kvlistValue").values, depth + 1);
  return value.bytesValue instanceof Buffer ? value.bytesValue.toString("base64") : textOf(value.bytesValue);
}
