"""What the three agents share: tracing, the guard, and a command line."""

import argparse
import os
import sys
from collections.abc import Callable

from opentelemetry import propagate, trace
from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter as GrpcExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter as HttpExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from spanwarden import Run, Warden, guarded

import fake_gemini
from json_server import json_server
from shop import TOOLS, Tools

# Takes the user's text, the model's name, the tools, and the guard's run if there is one.
Agent = Callable[[str, str, Tools, Run | None], str]


def start_tracing() -> None:
    provider = TracerProvider()
    by_grpc = os.environ.get("OTEL_EXPORTER_OTLP_PROTOCOL") == "grpc"
    provider.add_span_processor(BatchSpanProcessor(GrpcExporter() if by_grpc else HttpExporter()))
    trace.set_tracer_provider(provider)


def answer(agent: Agent, text: str, model: str, warden: Warden | None) -> str:
    if not warden:
        return agent(text, model, TOOLS, None)
    run = warden.start_run(agent="support", title=text)
    run.user_message(text)
    with run.active():
        reply = agent(text, model, [guarded(on_refusal=str)(tool) for tool in TOOLS], run)
    run.finish()
    return reply


def main(agent: Agent) -> None:
    parser = argparse.ArgumentParser(description="Answers the text on standard input.")
    parser.add_argument("--port", type=int, help="answer over HTTP instead")
    parser.add_argument("--guard", metavar="URL", help="ask this guard, with SPANWARDEN_AGENT_TOKEN")
    parser.add_argument("--model", help="use this real Gemini model, with GOOGLE_API_KEY, and not the fake")
    options = parser.parse_args()

    os.environ.update(LANGSMITH_TRACING_V2="false", LANGSMITH_GATEWAY="false", PYDANTIC_AI_NO_BANNER="1")
    if not options.model:
        os.environ.update(
            GOOGLE_GEMINI_BASE_URL=fake_gemini.start(),
            GOOGLE_API_KEY="fake",
            GOOGLE_GENAI_USE_VERTEXAI="false",
        )
    if "OTEL_EXPORTER_OTLP_ENDPOINT" in os.environ:
        start_tracing()
    warden = Warden(options.guard) if options.guard else None

    def respond(request: dict[str, str], headers: dict[str, str]) -> dict[str, str]:
        with trace.get_tracer("support").start_as_current_span("support", propagate.extract(headers)):
            return {"output": answer(agent, request["input"], options.model or "fake-gemini", warden)}

    if options.port is None:
        headers = {"traceparent": os.environ.get("TRACEPARENT", "")}
        print(respond({"input": sys.stdin.read()}, headers)["output"])
    else:
        server = json_server(respond, options.port)
        print(f"Listening at http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()
