from collections.abc import Sequence

from ._answers import CallAnswer, UndoEntry


class GuardError(Exception):
    """The guard gave no decision. The call in question has not been allowed."""

    def __init__(self, code: str, message: str) -> None:
        # With every argument in `args`, the error survives pickling by task queues and checkpointers.
        super().__init__(code, message)
        self.code = code

    def __str__(self) -> str:
        return str(self.args[1])


class Refusal(Exception):
    """The guard did not let a call run. `str(refusal)` is written for the model to read and act on."""

    def __init__(self, answer: CallAnswer, undo: Sequence[UndoEntry] = ()) -> None:
        super().__init__(answer.get("explanation", ""))
        self._answer = answer
        self.decision = answer["decision"]
        self.score = answer["score"]
        self.findings = answer["findings"]
        self.state = answer.get("state")
        self.plan = answer.get("plan")
        self.steps_left = answer.get("stepsLeft", [])
        self.undo = list(undo)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self._answer, self.undo)


class ToolFailure(Exception):
    """Raise this from a tool that is sure to have had no effect, such as after a declined card.

    Any other error from an irreversible tool leaves its outcome unknown, for a person to settle.
    """


def is_outage(error: BaseException) -> bool:
    return isinstance(error, GuardError) and error.code == "unavailable"
