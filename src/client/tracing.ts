// The caller's own trace. With no OpenTelemetry SDK registered, none of this does anything.
import { isSpanContextValid, type Span, trace } from "@opentelemetry/api";
import type { CallAnswer } from "../guard/answers.ts";

const ranACall = new WeakSet<Span>();

export function activeTraceparent(): string | undefined {
  const context = trace.getActiveSpan()?.spanContext();
  if (!context || !isSpanContextValid(context)) return undefined;
  return `00-${context.traceId}-${context.spanId}-${context.traceFlags.toString(16).padStart(2, "0")}`;
}

/** Marks the tool's span, so that a test of this trace does not take a refused call for one that ran. */
export function markDecision(tool: string, decision: CallAnswer["decision"] | "unavailable"): void {
  const span = trace.getActiveSpan();
  if (!span) return;
  // A refusal of a nested or later call must not hide the call that this span did run.
  if (ranACall.has(span)) return decision === "allow" ? undefined : markRefusal(tool, decision, false);
  if (decision === "allow") ranACall.add(span);
  span.setAttributes({ "spanwarden.decision": decision, "spanwarden.tool": tool });
}

/**
 * The same, on a span of its own. `detached` says that the framework's span of the call is somewhere
 * else in the trace, because its instrumentation does not make that span the active one.
 */
export function markRefusal(tool: string, decision: string, detached: boolean): void {
  // With no span to hang under, the marker would be a trace of its own.
  if (!activeTraceparent()) return;
  const attributes = {
    "spanwarden.decision": decision,
    "spanwarden.tool": tool,
    "spanwarden.detached": detached,
  };
  trace.getTracer("spanwarden").startSpan("spanwarden.refusal", { attributes }).end();
}
