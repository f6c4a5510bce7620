"""The call loop is written once, as a coroutine. A mode says how it waits."""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from functools import partial, wraps
from typing import Any, ParamSpec, Protocol, TypeVar, cast

P = ParamSpec("P")
T = TypeVar("T")


class Mode(Protocol):
    async def wait_for(self, work: Callable[[], T]) -> T:
        """Does work that blocks."""

    async def resolve(self, value: object) -> Any:
        """Gives what a tool returned, awaited if it has to be."""


async def _awaited(value: Awaitable[T]) -> T:
    return await value


class Blocking:
    """Never suspends, so `complete` needs no event loop."""

    async def wait_for(self, work: Callable[[], T]) -> T:
        return work()

    async def resolve(self, value: object) -> Any:
        # A blocking call can set off an undo whose tool is async.
        return asyncio.run(_awaited(value)) if inspect.isawaitable(value) else value


class Awaiting:
    async def wait_for(self, work: Callable[[], T]) -> T:
        # A thread of its own: paused calls would fill a pool, and a report has to outlive a cancelled task.
        future: Future[T] = Future()
        future.set_running_or_notify_cancel()

        def do() -> None:
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)

        threading.Thread(target=contextvars.copy_context().run, args=[do], name="spanwarden").start()
        return await asyncio.wrap_future(future)

    async def resolve(self, value: object) -> Any:
        return await value if inspect.isawaitable(value) else value


def complete(steps: Coroutine[Any, Any, T]) -> T:
    try:
        steps.send(None)
    except StopIteration as done:
        return cast(T, done.value)
    raise AssertionError("A blocking call suspended.")


def awaitable(method: Callable[P, T]) -> Callable[P, Coroutine[Any, Any, T]]:
    """The async twin of a method that only talks to the guard."""

    @wraps(method)
    async def twin(*args: P.args, **kwargs: P.kwargs) -> T:
        return await Awaiting().wait_for(partial(method, *args, **kwargs))

    return twin
