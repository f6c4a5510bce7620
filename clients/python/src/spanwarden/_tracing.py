"""The caller's own trace. A program that has not imported OpenTelemetry has none, so we never import it."""

import sys
from typing import Any


def _active_span() -> Any:
    # OpenInference keeps LangChain's spans out of OpenTelemetry's context. The innermost began last.
    modules = (
        sys.modules.get(name) for name in ("opentelemetry.trace", "openinference.instrumentation.langchain")
    )
    spans = (module.get_current_span() for module in modules if module)
    valid = (span for span in spans if span and span.get_span_context().is_valid)
    return max(valid, key=lambda span: getattr(span, "start_time", None) or 0, default=None)


def active_traceparent() -> str | None:
    if not (span := _active_span()):
        return None
    context = span.get_span_context()
    return f"00-{context.trace_id:032x}-{context.span_id:016x}-{context.trace_flags:02x}"


def mark_decision(tool: str, decision: str) -> None:
    """Marks the tool's span, so that a test of this trace does not take a refused call for one that ran."""
    if span := _active_span():
        span.set_attributes({"spanwarden.decision": decision, "spanwarden.tool": tool})
