import { expect, onTestFinished, test } from "vitest";
import type { Span } from "../../src/run/span.ts";
import { openTelemetry } from "../../src/telemetry/telemetry.ts";
import { startReceiver } from "../../src/traces/receiver.ts";
import { guardEnvironment } from "../support/flight.ts";

test.each(["grpc", "http/protobuf", "http/json"])("a span arrives whole by %s, gzipped", async (protocol) => {
  const spans: Span[] = [];
  const receiver = await startReceiver({
    httpPort: 0,
    onSpans: (more) => void spans.push(...more),
    onLoss() {},
  });
  onTestFinished(() => receiver.close());
  guardEnvironment({
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${receiver.httpPort}`,
    OTEL_EXPORTER_OTLP_PROTOCOL: protocol,
    OTEL_EXPORTER_OTLP_COMPRESSION: "gzip",
  });
  const telemetry = (await openTelemetry("1.0.0"))!;
  const attributes = { score: 40, rules: ["a", "ü"] };
  const spanId = telemetry.span({
    name: "s",
    traceId: "ab".repeat(16),
    start: 1,
    end: 2,
    attributes,
    error: "no",
  });
  await telemetry.close(60_000);
  expect(spans).toMatchObject([{ spanId, attributes, failed: true, startNs: 1_000_000n, endNs: 2_000_000n }]);
});
