import { randomBytes } from "node:crypto";
import { JsonTraceSerializer, ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
import { resourceFromAttributes } from "@opentelemetry/resources";
import type { Failure } from "./courier.ts";
import type { OtlpDestination } from "./destination.ts";
import { transportTo } from "./otlp.ts";
import { readableSpan } from "./sender.ts";

export type Probe = (traceId: string, signal: AbortSignal) => Promise<Failure | undefined>;

/** Sends one span at a time, the way all our telemetry goes, and says what became of it. */
export async function openProbe(destination: OtlpDestination): Promise<Probe> {
  const send = await transportTo("traces", destination);
  const serializer = destination.protocol === "http/json" ? JsonTraceSerializer : ProtobufTraceSerializer;
  const origin = {
    resource: resourceFromAttributes({ "service.name": "spanwarden" }),
    instrumentationScope: { name: "spanwarden" },
  };
  return async (traceId, signal) => {
    const [spanId, now] = [randomBytes(8).toString("hex"), Date.now()];
    const span = { name: "doctor.probe", traceId, spanId, start: now, end: now, attributes: {} };
    return (await send(serializer.serializeRequest([readableSpan(span, origin)])!))(signal);
  };
}
