import { JsonTraceSerializer, ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
import type { Failure } from "./courier.ts";

/** A collector may accept an export and drop some of it, which OTLP says must not be sent again. */
export function rejectionIn(reply: Buffer, json: boolean): Failure | undefined {
  let fields: [string, unknown][];
  try {
    // The replies for all three signals differ only in what they call the count.
    const { partialSuccess } = (json ? JsonTraceSerializer : ProtobufTraceSerializer).deserializeResponse(
      reply,
    );
    fields = Object.entries(partialSuccess ?? {});
  } catch {
    return undefined;
  }
  const rejected = Number(fields.find(([name]) => name.startsWith("rejected"))?.[1]);
  return rejected > 0 ? { reason: `it rejected ${rejected} of the items`, retry: false } : undefined;
}
