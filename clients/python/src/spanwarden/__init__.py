"""Ask a Spanwarden guard before an agent's tool runs. The rules live in the guard, not here."""

from ._answers import CallAnswer, Finding, FinishAnswer, PlanAnswer, UndoEntry
from ._errors import GuardError, Refusal, ToolFailure
from ._guarded import guarded
from ._run import Run, current_run
from ._warden import Warden

__all__ = [
    "CallAnswer",
    "Finding",
    "FinishAnswer",
    "GuardError",
    "PlanAnswer",
    "Refusal",
    "Run",
    "ToolFailure",
    "UndoEntry",
    "Warden",
    "current_run",
    "guarded",
]
