import {
  Client,
  compressionAlgorithms,
  credentials,
  Metadata,
  type ServiceError,
  status,
} from "@grpc/grpc-js";
import protobuf from "protobufjs/light.js";
import type { Attempt, Failure } from "./courier.ts";
import type { OtlpDestination } from "./destination.ts";
import { rejectionIn } from "./partial-success.ts";
import type { Signal } from "./signals.ts";

const SERVICES: Record<Signal, string> = {
  traces: "trace.v1.TraceService",
  metrics: "metrics.v1.MetricsService",
  logs: "logs.v1.LogsService",
};
const PASSING = new Set([
  status.UNAVAILABLE,
  status.DEADLINE_EXCEEDED,
  status.ABORTED,
  status.CANCELLED,
  status.OUT_OF_RANGE,
  status.DATA_LOSS,
]);

/** As much of `google.rpc.Status` as leads to a `RetryInfo`. */
const DETAILS = protobuf.Root.fromJSON({
  nested: {
    Status: { fields: { details: { id: 3, type: "Any", rule: "repeated" } } },
    Any: { fields: { type: { id: 1, type: "string" }, value: { id: 2, type: "bytes" } } },
    RetryInfo: { fields: { delay: { id: 1, type: "Duration" } } },
    Duration: { fields: { seconds: { id: 1, type: "int32" }, nanos: { id: 2, type: "int32" } } },
  },
});

function decode<Message>(type: string, bytes: Uint8Array): Message {
  return DETAILS.lookupType(type).decode(bytes) as Message;
}

/** How a collector asks a client to slow down. */
function askedPauseMs({ metadata }: ServiceError): number | undefined {
  try {
    const [packed = ""] = metadata.get("grpc-status-details-bin");
    const { details } = decode<{ details: { type: string; value: Buffer }[] }>("Status", Buffer.from(packed));
    const info = details.find(({ type }) => type.endsWith("/google.rpc.RetryInfo"));
    if (!info) return undefined;
    const { delay } = decode<{ delay?: { seconds: number; nanos: number } }>("RetryInfo", info.value);
    return delay ? delay.seconds * 1000 + delay.nanos / 1e6 : 0;
  } catch {
    return undefined;
  }
}

function failureOf(error: ServiceError): Failure {
  const retryAfterMs = askedPauseMs(error);
  const throttled = error.code === status.RESOURCE_EXHAUSTED && retryAfterMs !== undefined;
  return {
    reason: `gRPC status ${status[error.code]}`,
    retry: throttled || PASSING.has(error.code),
    retryAfterMs,
  };
}

function asIs(bytes: Buffer): Buffer {
  return bytes;
}

/** An idle channel does not keep the process alive, and closes by itself. */
export function grpcExport(
  signal: Signal,
  { url, headers, timeoutMs, tls, gzip }: OtlpDestination,
): (body: Uint8Array) => Attempt {
  const secure = url.protocol === "https:";
  const client = new Client(
    `${url.hostname}:${url.port || (secure ? 443 : 80)}`,
    secure ? credentials.createSsl(tls?.ca, tls?.key, tls?.cert) : credentials.createInsecure(),
    gzip ? { "grpc.default_compression_algorithm": compressionAlgorithms.gzip } : {},
  );
  const method = `/opentelemetry.proto.collector.${SERVICES[signal]}/Export`;
  return (body) => (givenUp) =>
    new Promise((resolve) => {
      const metadata = new Metadata();
      for (const [name, value] of Object.entries(headers)) metadata.set(name, value);
      const options = { deadline: Date.now() + timeoutMs };
      const call = client.makeUnaryRequest(
        method,
        asIs,
        asIs,
        Buffer.from(body),
        metadata,
        options,
        (error, reply) => {
          givenUp.removeEventListener("abort", cancel);
          resolve(error ? failureOf(error) : rejectionIn(reply!, false));
        },
      );
      const cancel = (): void => {
        call.cancel();
        client.close();
      };
      if (givenUp.aborted) cancel();
      else givenUp.addEventListener("abort", cancel);
    });
}
