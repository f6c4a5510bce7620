import inspect
import re
from collections.abc import Callable, Collection
from functools import partial, wraps
from typing import Any, TypeVar, cast, overload

from ._calls import undoing
from ._errors import Refusal
from ._modes import Awaiting, Blocking, Mode, complete
from ._run import current_run

F = TypeVar("F", bound=Callable[..., Any])

# Frameworks fill these in themselves. They are not the model's arguments, and often hold secrets.
_INJECTED = re.compile(
    r"\b(RunContext(Wrapper)?|ToolContext|ToolRuntime|RunnableConfig|Injected(State|Store|ToolArg|ToolCallId))\b"
)


@overload
def guarded(function: F, /) -> F: ...


@overload
def guarded(
    *,
    name: str | None = None,
    ignore: Collection[str] = (),
    on_refusal: Callable[[Refusal], object] | None = None,
) -> Callable[[F], F]: ...


def guarded(
    function: F | None = None,
    /,
    *,
    name: str | None = None,
    ignore: Collection[str] = (),
    on_refusal: Callable[[Refusal], object] | None = None,
) -> F | Callable[[F], F]:
    """Asks the active run's guard before each call of a sync or async tool. The signature stays as it is.

    Args:
        name: The tool's name in the rules. The default is the function's.
        ignore: Parameters that the guard is not shown.
        on_refusal: Gives the tool's result in place of raising; `str` hands the model the reason.
    """
    wrap = partial(_wrap, name=name, ignore=ignore, on_refusal=on_refusal)
    return cast(F, wrap(function)) if function else cast(Callable[[F], F], wrap)


def _wrap(
    function: Callable[..., Any],
    name: str | None,
    ignore: Collection[str],
    on_refusal: Callable[[Refusal], object] | None,
) -> Callable[..., Any]:
    if not inspect.isroutine(function):
        raise TypeError("@guarded takes a function. Put it below the framework's own decorator.")
    tool = name or function.__name__
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise TypeError(f"{tool} is a generator, so its work would be done after its result was reported.")
    signature = inspect.signature(function)
    if unknown := set(ignore) - set(signature.parameters):
        raise TypeError(f"{tool} has no parameter {', '.join(sorted(unknown))} to ignore.")
    shown = {
        key: parameter
        for key, parameter in signature.parameters.items()
        if key not in ("self", "cls", *ignore) and not _INJECTED.search(str(parameter.annotation))
    }

    async def call(mode: Mode, args: tuple[object, ...], kwargs: dict[str, object]) -> Any:
        execute = partial(function, *args, **kwargs)
        if undoing.get() == tool:
            return await mode.resolve(execute())
        given: dict[str, object] = {}
        for key, value in signature.bind(*args, **kwargs).arguments.items():
            if key in shown:
                given |= value if shown[key].kind is inspect.Parameter.VAR_KEYWORD else {key: value}
        try:
            return await current_run()._calls.call(mode, tool, given, execute)
        except Refusal as refusal:
            if on_refusal is None:
                raise
            return on_refusal(refusal)

    @wraps(function)
    async def awaiting(*args: object, **kwargs: object) -> Any:
        return await call(Awaiting(), args, kwargs)

    @wraps(function)
    def blocking(*args: object, **kwargs: object) -> Any:
        return complete(call(Blocking(), args, kwargs))

    return awaiting if inspect.iscoroutinefunction(function) else blocking
