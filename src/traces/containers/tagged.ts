import type { Attributes, Span } from "../../run/span.ts";
import { isFalse } from "../content/recorded.ts";
import { textOf } from "./fields.ts";

/** Jaeger and Zipkin have no status field: exporters write it as tags. */
export function statusInTags(tags: Attributes): Pick<Span, "failed" | "statusMessage"> {
  const { error, "otel.status_code": code, "otel.status_description": description } = tags;
  return {
    failed: code === "ERROR" || (error !== undefined && !isFalse(error)),
    statusMessage: textOf(description) ?? (error === "true" ? undefined : textOf(error)),
  };
}
