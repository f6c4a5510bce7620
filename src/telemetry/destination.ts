// Where each signal goes, from OpenTelemetry's standard variables.
import { readFileSync } from "node:fs";
import { validateHeaderName, validateHeaderValue } from "node:http";
import { parseKeyPairsIntoRecord } from "@opentelemetry/core";
import { endpointVariable, type Signal } from "./signals.ts";

const PROTOCOLS = ["http/protobuf", "http/json", "grpc"] as const;
const DEFAULT_TIMEOUT_MS = 10_000;

export interface Destination {
  url: URL;
  headers: Record<string, string>;
  timeoutMs: number;
  tls?: { ca?: Buffer | undefined; cert?: Buffer | undefined; key?: Buffer | undefined };
}

export interface OtlpDestination extends Destination {
  protocol: (typeof PROTOCOLS)[number];
  gzip: boolean;
}

function setting(signal: Signal, name: string): string | undefined {
  const { env } = process;
  const own = env[`OTEL_EXPORTER_OTLP_${signal.toUpperCase()}_${name}`];
  return own?.trim() || env[`OTEL_EXPORTER_OTLP_${name}`]?.trim() || undefined;
}

function urlOf(signal: Signal, grpc: boolean): URL {
  const variable = endpointVariable(signal)!;
  let text = process.env[variable]!.trim();
  if (grpc && !text.includes("://"))
    text = `${setting(signal, "INSECURE")?.toLowerCase() === "true" ? "http" : "https"}://${text}`;
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text))
    throw new Error(`${variable} must be an address that starts with http:// or https://`);
  const url = new URL(text);
  if (variable === "OTEL_EXPORTER_OTLP_ENDPOINT")
    url.pathname = url.pathname.replace(/\/?$/, `/v1/${signal}`);
  return url;
}

function headersOf(signal: Signal, grpc: boolean): Record<string, string> {
  const key = process.env.SIGNOZ_INGESTION_KEY?.trim();
  const pairs = Object.entries({
    ...(key && { "signoz-ingestion-key": key }),
    ...parseKeyPairsIntoRecord(process.env.OTEL_EXPORTER_OTLP_HEADERS),
    ...parseKeyPairsIntoRecord(setting(signal, "HEADERS")),
  });
  try {
    for (const [name, value] of pairs) {
      validateHeaderName(name);
      validateHeaderValue(name, value);
      if (grpc && !(/^[\w.-]+$/.test(name) && /^[ -~]*$/.test(value))) throw new Error("not gRPC metadata");
    }
  } catch {
    // Node's own message could quote a key, and gRPC's does.
    throw new Error(
      "OTEL_EXPORTER_OTLP_HEADERS or SIGNOZ_INGESTION_KEY has a character that no header may hold",
    );
  }
  return Object.fromEntries(pairs.map(([name, value]) => [name.toLowerCase(), value]));
}

/** Throws for settings that cannot be used. No message quotes an address or a header. */
export function destinationOf(signal: Signal): OtlpDestination {
  const wanted = setting(signal, "PROTOCOL")?.toLowerCase() ?? "http/protobuf";
  const protocol = PROTOCOLS.find((known) => known === wanted);
  if (!protocol) throw new Error(`OTEL_EXPORTER_OTLP_PROTOCOL must be one of ${PROTOCOLS.join(", ")}`);
  const [ca, cert, key] = ["CERTIFICATE", "CLIENT_CERTIFICATE", "CLIENT_KEY"].map((name) => {
    const file = setting(signal, name);
    return file === undefined ? undefined : readFileSync(file);
  });
  const timeoutMs = Number(setting(signal, "TIMEOUT"));
  return {
    url: urlOf(signal, protocol === "grpc"),
    protocol,
    headers: headersOf(signal, protocol === "grpc"),
    gzip: setting(signal, "COMPRESSION") === "gzip",
    timeoutMs: timeoutMs > 0 ? timeoutMs : DEFAULT_TIMEOUT_MS,
    tls: { ca, cert, key },
  };
}
