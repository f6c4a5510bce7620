/** Nested objects and lists appear where the container has them (OTLP's kvlist and array values). */
export type Attributes = Record<string, unknown>;

export interface SpanEvent {
  name: string;
  timeNs: bigint;
  attributes: Attributes;
}

export type SpanKind = "internal" | "server" | "client" | "producer" | "consumer";

/** One OpenTelemetry span, whatever container it came in. Ids are lower-case hex. */
export interface Span {
  traceId: string;
  spanId: string;
  parentId: string | undefined;
  name: string;
  kind: SpanKind;
  /** Nanoseconds since 1970: too large for a number. */
  startNs: bigint;
  endNs: bigint;
  failed: boolean;
  statusMessage: string | undefined;
  attributes: Attributes;
  events: SpanEvent[];
  resource: Attributes;
  /** The instrumentation that wrote it, where the container says. */
  scope?: string | undefined;
}
