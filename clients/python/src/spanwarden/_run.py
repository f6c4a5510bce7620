import inspect
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar, cast

from ._answers import FinishAnswer, PlanAnswer, UndoEntry
from ._calls import Calls
from ._errors import GuardError
from ._http import PLANNING_SECONDS, run_path
from ._json import encode_given
from ._modes import Awaiting, Blocking, awaitable, complete

T = TypeVar("T")

_current: ContextVar["Run"] = ContextVar("spanwarden_run")


def current_run() -> "Run":
    """The run of the enclosing `with run.active():`."""
    if run := _current.get(None):
        return run
    raise GuardError(
        "bad_request",
        "No run is active. Call guarded tools inside `with run.active():`, and enter it again in a thread "
        "that you start yourself.",
    )


class Run:
    """One run of an agent. Threads and tasks may share it. Each `a…` method is its namesake's async twin."""

    def __init__(self, calls: Calls) -> None:
        self.id = calls.run_id
        self._calls = calls
        self._http = calls.http

    @contextmanager
    def active(self) -> Iterator["Run"]:
        """Makes this the run that `@guarded` tools belong to."""
        token = _current.set(self)
        try:
            yield self
        finally:
            _current.reset(token)

    def call(
        self,
        tool: str,
        args: Mapping[str, object],
        function: Callable[..., T],
        *,
        call_id: str | None = None,
        state: Callable[[T], object] | None = None,
    ) -> T:
        """Runs `function(**args)` if the guard allows it, waiting out any pause, or raises a `Refusal`.

        Give the same `call_id` after a restart, and a call that has run gives its recorded result instead.
        `state` makes your own state from the result; a rollback to here hands it back.
        """
        if inspect.iscoroutinefunction(function):
            raise TypeError(f"{tool} is async: use `await run.acall(…)`.")
        steps = self._calls.call(Blocking(), tool, args, lambda: function(**args), call_id, state)
        return cast(T, complete(steps))

    async def acall(
        self,
        tool: str,
        args: Mapping[str, object],
        function: Callable[..., Awaitable[T]],
        *,
        call_id: str | None = None,
        state: Callable[[T], object] | None = None,
    ) -> T:
        """Like `call`. Cancelling the task while the call is paused withdraws it."""
        steps = self._calls.call(Awaiting(), tool, args, lambda: function(**args), call_id, state)
        return cast(T, await steps)

    def undo(self, entry: UndoEntry, function: Callable[..., object]) -> None:
        """Runs an undo from `refusal.undo`, unless it has been run, and reports its outcome."""
        complete(self._calls.undo(Blocking(), entry, function))

    async def aundo(self, entry: UndoEntry, function: Callable[..., object]) -> None:
        await self._calls.undo(Awaiting(), entry, function)

    def user_message(self, text: str) -> None:
        """Lets rules use `user_messages` and `seen`."""
        self._record(type="user_message", text=text)

    def model_call(
        self,
        input_tokens: int | None,
        output_tokens: int | None,
        *,
        model: str | None = None,
        cost: float | None = None,
    ) -> None:
        """Lets rules limit tokens, cost and model calls. `None` means that the provider did not say."""
        self._record(
            type="model_call", inputTokens=input_tokens, outputTokens=output_tokens, model=model, cost=cost
        )

    def replan(self, plan: Mapping[str, object] | None = None) -> PlanAnswer:
        """Proposes a new plan, or with no argument waits for the model's. One that widens needs approval."""
        answer = self._http.send(run_path(self.id, "plan"), encode_given(plan=plan), timeout=PLANNING_SECONDS)
        return cast(PlanAnswer, answer)

    def view(self) -> dict[str, Any]:
        """The answer of `GET /v1/runs/:id`."""
        return dict(self._http.send(run_path(self.id)))

    def finish(self) -> FinishAnswer:
        """Ends the run, and runs any undos that it still owes."""
        return complete(self._calls.finish(Blocking()))

    async def afinish(self) -> FinishAnswer:
        return await self._calls.finish(Awaiting())

    auser_message = awaitable(user_message)
    amodel_call = awaitable(model_call)
    areplan = awaitable(replan)
    aview = awaitable(view)

    def _record(self, **event: object) -> None:
        self._http.send(run_path(self.id, "events"), encode_given(**event), once=True)
