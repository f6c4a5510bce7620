import asyncio
import inspect
import os
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Annotated

import pytest
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import InjectedState, ToolNode, ToolRuntime
from openinference.instrumentation.langchain import LangChainInstrumentor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from pydantic import BaseModel
from pydantic_ai import Agent, RunContext
from pydantic_ai.models.test import TestModel

from spanwarden import GuardError, Refusal, guarded


def asked(guard, run):
    return [(event["tool"], event["args"]) for event in guard.journal(run, "call_decided")]


@pytest.fixture
def tracing():
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))

    def marks():
        spans = [(span.name, span.attributes) for span in exporter.get_finished_spans()]
        return sorted(
            (name, marked["spanwarden.decision"]) for name, marked in spans if "spanwarden.tool" in marked
        )

    return provider, marks


def test_the_signature_stays():
    async def book(price: float, *, seat: str = "1A") -> str:
        """Books it."""

    wrapped = guarded(book)
    assert inspect.signature(wrapped) == inspect.signature(book)
    assert (wrapped.__name__, wrapped.__doc__) == ("book", "Books it.")
    assert inspect.iscoroutinefunction(wrapped)


def test_no_run_means_no_call():
    with pytest.raises(GuardError, match=r"run\.active"):
        guarded(lambda: pytest.fail("The tool ran."))()


def test_arguments_are_named_and_made_json(guard, run):
    class Guest(BaseModel):
        name: str

    @dataclass
    class Stay:
        start: date

    class Hotel:
        @guarded(name="book", ignore=["key"])
        def reserve(self, price, /, guest, key, note="", **more):
            return key

    with run.active():
        assert Hotel().reserve(Decimal("9.5"), Guest(name="A"), "k", stay=Stay(date(2030, 1, 2))) == "k"
    assert asked(guard, run) == [
        ("book", {"price": 9.5, "guest": {"name": "A"}, "stay": {"start": "2030-01-02"}})
    ]


def test_mistakes_show_when_the_tool_is_defined():
    def stream(key):
        yield key

    with pytest.raises(TypeError, match="generator"):
        guarded(stream)
    with pytest.raises(TypeError, match="no parameter kye"):
        guarded(ignore=["kye"])(lambda key: key)
    with pytest.raises(TypeError, match="below the framework's"):
        guarded(tool(description="Streams.")(stream))


def test_tasks_keep_their_own_runs(guard, start):
    @guarded
    async def search(query):
        await asyncio.sleep(0)

    async def work(run):
        with run.active():
            await asyncio.sleep(0)
            await search(run.id)

    async def main():
        await asyncio.gather(*map(work, runs))

    runs = [start() for _ in range(5)]
    asyncio.run(main())
    assert all(asked(guard, run) == [("search", {"query": run.id})] for run in runs)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_worker_has_its_own_socket(run):
    def port():
        run.view()
        return run._http._idle[-1][0].sock.getsockname()[1]

    ours = port()
    if (child := os.fork()) == 0:
        os._exit(port() == ours)
    assert os.waitpid(child, 0)[1] == 0


def test_the_span_is_marked_and_the_run_joins_the_trace(start, tracing):
    provider, marks = tracing
    tracer = provider.get_tracer("test")
    with tracer.start_as_current_span("agent") as root:
        run = start()
        with tracer.start_as_current_span("cheap"):
            run.call("book", {"price": 1}, dict)
        with tracer.start_as_current_span("dear"), pytest.raises(Refusal):
            run.call("book", {"price": 9000}, dict)
        with tracer.start_as_current_span("odd"), pytest.raises(GuardError):
            run.call("book", {"price": object()}, dict)
        with tracer.start_as_current_span("outer"), run.active():
            run.call("search", {}, lambda: guarded(name="book", on_refusal=str)(lambda price: price)(9000))
    assert marks() == [("cheap", "allow"), ("dear", "rollback"), ("odd", "unavailable"), ("outer", "allow")]
    assert run.view()["traceId"] == f"{root.get_span_context().trace_id:032x}"


@pytest.mark.parametrize("awaited", [False, True])
def test_langgraph_tools_in_parallel(guard, run, tracing, awaited):
    @tool
    @guarded(on_refusal=str)
    def book(price: int, runtime: ToolRuntime, config: RunnableConfig, state: Annotated[dict, InjectedState]):
        """Books it."""
        return "Booked"

    @tool
    @guarded
    def search(query: str):
        """Finds it."""
        return "Found"

    calls = [
        {"id": "1", "name": "book", "args": {"price": 9000}},
        {"id": "2", "name": "search", "args": {"query": "LAX"}},
    ]
    graph = StateGraph(MessagesState).add_node(ToolNode([book, search])).add_edge(START, "tools").compile()
    state = {"messages": [AIMessage("", tool_calls=calls)]}
    provider, marks = tracing
    LangChainInstrumentor().instrument(tracer_provider=provider)
    try:
        with provider.get_tracer("test").start_as_current_span("agent"), run.active():
            messages = (asyncio.run(graph.ainvoke(state)) if awaited else graph.invoke(state))["messages"]
    finally:
        LangChainInstrumentor().uninstrument()
    assert "9000 is absurd" in messages[1].content
    assert marks() == [("book", "rollback"), ("search", "allow")]
    assert dict(asked(guard, run)) == {"book": {"price": 9000}, "search": {"query": "LAX"}}


def test_pydantic_ai_keeps_its_context_to_itself(guard, run):
    agent = Agent(TestModel(), deps_type=str)

    @agent.tool
    @guarded
    async def book(context: RunContext[str], price: int) -> int:
        return len(context.deps)

    with run.active():
        assert asyncio.run(agent.run("Book it", deps="s3cret")).output == '{"book":6}'
    assert asked(guard, run) == [("book", {"price": 0})]
