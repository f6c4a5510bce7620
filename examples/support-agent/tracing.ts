import { type Span, type SpanOptions, SpanStatusCode, trace } from "@opentelemetry/api";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";

// The exporter finds its address in the standard OTEL_* variables, and otherwise uses localhost:4318.
const provider = new NodeTracerProvider({
  resource: resourceFromAttributes({ "service.name": "support-agent" }),
  spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())],
});
provider.register();

const tracer = trace.getTracer("support-agent");

/** The SDK's own start times are whole milliseconds, which cannot order quick tools once they are stored. */
function now(): number {
  return performance.timeOrigin + performance.now();
}

/** Runs the work in a span. Spans started inside become its children, and an error marks it as failed. */
export function inSpan<T>(
  name: string,
  options: SpanOptions,
  work: (span: Span) => T | Promise<T>,
): Promise<T> {
  return tracer.startActiveSpan(name, { ...options, startTime: now() }, async (span) => {
    try {
      return await work(span);
    } catch (error) {
      span.setAttribute("error.type", (error as Error).name);
      span.setStatus({ code: SpanStatusCode.ERROR, message: (error as Error).message });
      throw error;
    } finally {
      span.end(now());
    }
  });
}

/** Sends finished spans now rather than with the next batch. Having no collector is no reason to crash. */
export async function flushSpans(): Promise<void> {
  await provider.forceFlush().catch(() => console.error("The spans could not be exported."));
}
