// The entry to this folder. It loads nothing more unless an OTLP endpoint is set.
import type { Attributes } from "@opentelemetry/api";
import { endpointVariable, SIGNALS } from "./signals.ts";

/** Times are milliseconds since 1970, and ids lower-case hex. An `undefined` attribute is left out. */
export interface SpanRecord {
  name: string;
  traceId: string;
  /** Made up when left out. */
  spanId?: string | undefined;
  parentId?: string | undefined;
  start: number;
  end: number;
  attributes: Attributes;
  events?: EventRecord[];
  /** A span of another trace that this one is about. */
  link?: { traceId: string; spanId: string } | undefined;
  /** Gives the span an error status, with this message. */
  error?: string | undefined;
}

export interface EventRecord {
  name: string;
  at: number;
  attributes: Attributes;
}

export interface LogRecord extends EventRecord {
  severity: "INFO" | "WARN" | "ERROR";
  body: string;
  traceId?: string | undefined;
  spanId?: string | undefined;
}

export interface Metric {
  name: string;
  unit: string;
  description: string;
}

/** Sends as the service `spanwarden`, and touches no OpenTelemetry global. No method waits or throws. */
export interface Telemetry {
  /** Gives the span's id. */
  span(span: SpanRecord): string;
  log(record: LogRecord): void;
  /** Adds to a counter. */
  count(metric: Metric, attributes: Attributes, amount?: number): void;
  /** Adds to a histogram. */
  measure(metric: Metric, attributes: Attributes, value: number): void;
  /** Sends what is left, and gives up after `graceMs`. */
  close(graceMs?: number): Promise<void>;
}

export async function openTelemetry(version: string): Promise<Telemetry | undefined> {
  if (!SIGNALS.some(endpointVariable)) return undefined;
  return (await import("./sender.ts")).createSender(version);
}
