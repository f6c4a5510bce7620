import type { Counter, Histogram } from "@opentelemetry/api";
import {
  ExportResultCode,
  getNumberFromEnv,
  getStringFromEnv,
  type InstrumentationScope,
} from "@opentelemetry/core";
import { JsonMetricsSerializer, ProtobufMetricsSerializer } from "@opentelemetry/otlp-transformer";
import type { Resource } from "@opentelemetry/resources";
import {
  AggregationTemporality,
  MeterProvider,
  PeriodicExportingMetricReader,
  type ResourceMetrics,
} from "@opentelemetry/sdk-metrics";
import { otlpCourier } from "./otlp.ts";
import type { Telemetry } from "./telemetry.ts";

const DEFAULT_INTERVAL_MS = 15_000;
/** Histograms hold seconds: from a quick tool to an approval that waits for an hour. */
const BUCKETS = [0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 60, 300, 900, 3600];

export async function openMetrics(
  resource: Resource,
  scope: InstrumentationScope,
): Promise<Pick<Telemetry, "count" | "measure" | "close"> | undefined> {
  const courier = await otlpCourier<ResourceMetrics>(
    "metrics",
    ([metrics], json) =>
      (json ? JsonMetricsSerializer : ProtobufMetricsSerializer).serializeRequest(metrics!),
    { batch: 1, queue: 20, delayMs: 0 },
  );
  if (!courier) return undefined;
  const preference = getStringFromEnv("OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE") ?? "";
  const temporality = AggregationTemporality[/delta|lowmemory/i.test(preference) ? "DELTA" : "CUMULATIVE"];
  const interval = getNumberFromEnv("OTEL_METRIC_EXPORT_INTERVAL") ?? 0;
  const reader = new PeriodicExportingMetricReader({
    exportIntervalMillis: interval > 0 ? interval : DEFAULT_INTERVAL_MS,
    exporter: {
      export(metrics, done) {
        courier.add(metrics);
        done({ code: ExportResultCode.SUCCESS });
      },
      selectAggregationTemporality: () => temporality,
      forceFlush: async () => {},
      shutdown: async () => {},
    },
  });
  const provider = new MeterProvider({ resource, readers: [reader] });
  const meter = provider.getMeter(scope.name, scope.version);
  const counters: Record<string, Counter> = {};
  const histograms: Record<string, Histogram> = {};
  const advice = { explicitBucketBoundaries: BUCKETS };
  return {
    count: ({ name, ...about }, attributes, amount = 1) =>
      (counters[name] ??= meter.createCounter(name, about)).add(amount, attributes),
    measure: ({ name, ...about }, attributes, value) =>
      (histograms[name] ??= meter.createHistogram(name, { ...about, advice })).record(value, attributes),
    async close(graceMs) {
      await provider.shutdown();
      await courier.close(graceMs);
    },
  };
}
