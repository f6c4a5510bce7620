import { randomUUID } from "node:crypto";
import { type Attributes, type SpanContext, SpanKind, SpanStatusCode, TraceFlags } from "@opentelemetry/api";
import { SeverityNumber } from "@opentelemetry/api-logs";
import { type InstrumentationScope, millisToHrTime } from "@opentelemetry/core";
import {
  JsonLogsSerializer,
  JsonTraceSerializer,
  ProtobufLogsSerializer,
  ProtobufTraceSerializer,
} from "@opentelemetry/otlp-transformer";
import {
  detectResources,
  envDetector,
  type Resource,
  resourceFromAttributes,
} from "@opentelemetry/resources";
import type { ReadableLogRecord } from "@opentelemetry/sdk-logs";
import { RandomIdGenerator, type ReadableSpan } from "@opentelemetry/sdk-trace-base";
import { openMetrics } from "./metrics.ts";
import { otlpCourier } from "./otlp.ts";
import type { LogRecord, SpanRecord, Telemetry } from "./telemetry.ts";

interface Origin {
  resource: Resource;
  instrumentationScope: InstrumentationScope;
}

function present(attributes: Attributes): Attributes {
  return Object.fromEntries(Object.entries(attributes).filter(([, value]) => value !== undefined));
}

function contextOf(traceId: string | undefined, spanId: string | undefined): SpanContext | undefined {
  return traceId && spanId ? { traceId, spanId, traceFlags: TraceFlags.SAMPLED } : undefined;
}

export function readableSpan(span: SpanRecord, origin: Origin): ReadableSpan {
  const { name, traceId, start, error, events = [] } = span;
  // Two processes' clocks may disagree.
  const end = Math.max(start, span.end);
  return {
    // Spelt out, since V8 is many times slower to add this many keys after a spread.
    resource: origin.resource,
    instrumentationScope: origin.instrumentationScope,
    name,
    kind: SpanKind.INTERNAL,
    spanContext: () => contextOf(traceId, span.spanId)!,
    parentSpanContext: contextOf(traceId, span.parentId),
    startTime: millisToHrTime(start),
    endTime: millisToHrTime(end),
    duration: millisToHrTime(end - start),
    status:
      error === undefined ? { code: SpanStatusCode.UNSET } : { code: SpanStatusCode.ERROR, message: error },
    attributes: present(span.attributes),
    events: events.map((event) => ({
      name: event.name,
      time: millisToHrTime(event.at),
      attributes: present(event.attributes),
    })),
    links: span.link ? [{ context: contextOf(span.link.traceId, span.link.spanId)! }] : [],
    ended: true,
    droppedAttributesCount: 0,
    droppedEventsCount: 0,
    droppedLinksCount: 0,
  };
}

function readableLog(record: LogRecord, origin: Origin): ReadableLogRecord {
  return {
    ...origin,
    eventName: record.name,
    hrTime: millisToHrTime(record.at),
    hrTimeObserved: millisToHrTime(record.at),
    severityText: record.severity,
    severityNumber: SeverityNumber[record.severity],
    body: record.body,
    attributes: present(record.attributes),
    spanContext: contextOf(record.traceId, record.spanId),
    droppedAttributesCount: 0,
  };
}

export async function createSender(version: string): Promise<Telemetry> {
  // In an agent's process the variables name the agent's service. The instance keeps processes' counters apart.
  const resource = detectResources({ detectors: [envDetector] }).merge(
    resourceFromAttributes({
      "service.name": "spanwarden",
      "service.version": version,
      "service.instance.id": randomUUID(),
    }),
  );
  const origin = { resource, instrumentationScope: { name: "spanwarden", version } };
  const spans = await otlpCourier<SpanRecord>("traces", (batch, json) =>
    (json ? JsonTraceSerializer : ProtobufTraceSerializer).serializeRequest(
      batch.map((span) => readableSpan(span, origin)),
    ),
  );
  const logs = await otlpCourier<LogRecord>("logs", (batch, json) =>
    (json ? JsonLogsSerializer : ProtobufLogsSerializer).serializeRequest(
      batch.map((record) => readableLog(record, origin)),
    ),
  );
  const metrics = await openMetrics(resource, origin.instrumentationScope);
  const ids = new RandomIdGenerator();
  return {
    span(span) {
      const spanId = span.spanId ?? ids.generateSpanId();
      spans?.add({ ...span, spanId });
      return spanId;
    },
    log: (record) => logs?.add(record),
    count: (metric, attributes, amount) => metrics?.count(metric, present(attributes), amount),
    measure: (metric, attributes, value) => metrics?.measure(metric, present(attributes), Math.max(0, value)),
    async close(graceMs) {
      await Promise.all([spans?.close(graceMs), logs?.close(graceMs), metrics?.close(graceMs)]);
    },
  };
}
