import type { Attributes, Span } from "../../run/span.ts";
import {
  attributesAt,
  type Fields,
  idAt,
  keyedAttributes,
  kindNamed,
  objectAt,
  objectsAt,
  parentIdAt,
  textOf,
  timeAt,
} from "./fields.ts";
import { fieldsInTags } from "./tagged.ts";

/** One trace, as Jaeger's UI and its query API give it. */
export function spansOfJaeger(trace: Fields): Span[] | undefined {
  if (trace.traceID === undefined || trace.spans === undefined) return undefined;
  const resources = new Map<unknown, Attributes>(
    Object.entries(objectAt(trace.processes, "processes")).map(([id, process]) => [id, resourceOf(process)]),
  );
  return objectsAt(trace.spans, "spans").map((span) => {
    const traceId = idAt(span.traceID ?? trace.traceID, 32, "traceID");
    const attributes = tagsOf(span.tags);
    // References to other traces are links.
    const references = objectsAt(span.references, "references").filter(
      ({ traceID = traceId }) => idAt(traceID, 32, "traceID") === traceId,
    );
    const parent = references.find(({ refType }) => refType === "CHILD_OF") ?? references[0];
    const startNs = timeAt(span.startTime, 1000, "startTime");
    return {
      traceId,
      spanId: idAt(span.spanID, 16, "spanID"),
      parentId: parentIdAt(parent?.spanID ?? span.parentSpanID, "a reference's spanID"),
      name: textOf(span.operationName) ?? "",
      kind: kindNamed(attributes["span.kind"]),
      startNs,
      endNs: startNs + timeAt(span.duration ?? 0, 1000, "duration"),
      ...fieldsInTags(attributes),
      attributes,
      events: objectsAt(span.logs, "logs").map((log) => {
        const { event, ...fields } = tagsOf(log.fields);
        return {
          name: textOf(event) ?? "",
          timeNs: timeAt(log.timestamp ?? 0, 1000, "timestamp"),
          attributes: fields,
        };
      }),
      resource: resources.get(span.processID) ?? resourceOf(span.process),
    };
  });
}

function tagsOf(tags: unknown): Attributes {
  return attributesAt(
    keyedAttributes(tags, "tags", (value) => value),
    "tags",
  );
}

function resourceOf(process: unknown): Attributes {
  const { serviceName, tags } = objectAt(process, "process");
  return { "service.name": serviceName, ...tagsOf(tags) };
}
