import { Client, compressionAlgorithms, credentials, Metadata, status } from "@grpc/grpc-js";
import type { Attempt } from "./courier.ts";
import type { OtlpDestination } from "./destination.ts";
import type { Signal } from "./signals.ts";

const SERVICES: Record<Signal, string> = {
  traces: "trace.v1.TraceService",
  metrics: "metrics.v1.MetricsService",
  logs: "logs.v1.LogsService",
};
const PASSING = new Set([status.UNAVAILABLE, status.DEADLINE_EXCEEDED, status.ABORTED, status.CANCELLED]);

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
        (error) => {
          givenUp.removeEventListener("abort", cancel);
          resolve(
            error
              ? { reason: `gRPC status ${status[error.code]}`, retry: PASSING.has(error.code) }
              : undefined,
          );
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
