import type { Attributes, Span } from "../../run/span.ts";
import { isFalse } from "../content/recorded.ts";
import { textOf } from "./fields.ts";

/** Jaeger and Zipkin have no fields for the status and the scope: exporters write them as tags. */
export function fieldsInTags(tags: Attributes): Pick<Span, "failed" | "statusMessage" | "scope"> {
  const { error, "otel.status_code": code, "otel.status_description": description } = tags;
  return {
    scope: textOf(tags["otel.scope.name"] ?? tags["otel.library.name"]),
    failed: code === "ERROR" || (error !== undefined && !isFalse(error)),
    statusMessage: textOf(description) ?? (error === "true" ? undefined : textOf(error)),
  };
}
