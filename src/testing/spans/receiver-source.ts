import { CHANNEL_HEADER, type Sink } from "../../traces/otlp/sink.ts";
import { startReceiver } from "../../traces/receiver.ts";
import type { SpanSource } from "./span-source.ts";

const OTLP_HTTP_PORT = 4318;
const OTLP_GRPC_PORT = 4317;

export interface ReceiverChoice {
  otlpPort: number | undefined;
  otlpGrpcPort: number | undefined;
  /** We start the agent, and so can tell it any port. */
  startsAgent: boolean;
  /** False when no scenario has a rule. We then listen only if we can, to spare the agent's exporter errors. */
  needed: boolean;
}

export async function openReceiverSource(sink: Sink, choice: ReceiverChoice): Promise<SpanSource> {
  const { otlpPort, otlpGrpcPort, startsAgent, needed } = choice;
  const listeners = { onSpans: sink.onSpans.bind(sink), onLoss: sink.onLoss.bind(sink) };
  const usualPorts = !startsAgent && otlpPort === undefined;
  const receiver = await startReceiver({
    ...listeners,
    httpPort: usualPorts ? OTLP_HTTP_PORT : (otlpPort ?? 0),
    grpcPort: otlpGrpcPort ?? (usualPorts ? OTLP_GRPC_PORT : undefined),
  }).catch((error: unknown) => {
    if (needed) throw error;
    return startReceiver({ ...listeners, httpPort: 0 });
  });
  const address = `http://127.0.0.1:${receiver.httpPort}`;
  return {
    isPrivate: startsAgent && !otlpPort && !otlpGrpcPort,
    cureForSilence: startsAgent
      ? "Start an OpenTelemetry SDK that reads OTEL_EXPORTER_OTLP_ENDPOINT, and shut it down before the agent exits. If its address is fixed, give that port as --otlp-port."
      : `Have the agent export every span over OTLP to ${address} (OTEL_EXPORTER_OTLP_ENDPOINT), and allow for its export delay in --timeout.`,
    exportVariables: (traceId) => ({
      OTEL_TRACES_EXPORTER: "otlp",
      OTEL_METRICS_EXPORTER: "none",
      OTEL_LOGS_EXPORTER: "none",
      OTEL_EXPORTER_OTLP_PROTOCOL: "http/protobuf",
      OTEL_EXPORTER_OTLP_ENDPOINT: `${address}/c/${traceId}`,
      OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${address}/c/${traceId}/v1/traces`,
      // gRPC exporters drop the endpoint's path.
      OTEL_EXPORTER_OTLP_HEADERS: `${CHANNEL_HEADER}=${traceId}`,
    }),
    close: () => receiver.close(),
  };
}
