"""The guard's answers, with the field names of its API."""

from typing import Any, Literal, TypedDict

Decision = Literal["allow", "pause", "rollback", "stop", "duplicate"]


class _Finding(TypedDict):
    rule: str
    verdict: Literal["fail", "inconclusive"]
    score: float
    message: str


class Finding(_Finding, total=False):
    call: int
    expected: str
    actual: str
    cure: str


class UndoEntry(TypedDict):
    callId: str
    tool: str
    args: Any


class _CallAnswer(TypedDict):
    decision: Decision
    score: float
    findings: list[Finding]


class CallAnswer(_CallAnswer, total=False):
    explanation: str
    approvalId: str
    shadow: Decision
    checkpoint: int
    state: Any
    plan: dict[str, Any] | None
    stepsLeft: list[str]
    undo: list[UndoEntry]
    ok: bool
    result: Any
    undone: bool


class _FinishAnswer(TypedDict):
    findings: list[Finding]
    status: Literal["completed", "stopped"]
    stepsLeft: list[str]
    unknown: list[str]


class FinishAnswer(_FinishAnswer, total=False):
    undo: list[UndoEntry]


class _PlanAnswer(TypedDict):
    outcome: Literal["adopted", "pending", "kept"]
    plan: dict[str, Any] | None


class PlanAnswer(_PlanAnswer, total=False):
    approvalId: str
    widens: list[str]
    reason: str
