"""Ask, wait out a pause, run, report, undo: the one loop behind every sync and async call."""

import copy
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from uuid import uuid4

from ._answers import CallAnswer, FinishAnswer, UndoEntry
from ._errors import GuardError, Refusal, ToolFailure, is_outage
from ._http import REPLY_SECONDS, Http, run_path
from ._json import encode
from ._modes import Mode
from ._outbox import Outbox, log
from ._tracing import mark_decision

# Short, since a call that pauses anew during a poll is only heard of when the poll ends.
POLL_SECONDS = 1
UNDO_POLL_SECONDS = 0.1

Tools = Mapping[str, Callable[..., object]]
Listener = Callable[[CallAnswer], object]

# The tool that is being run as an undo, for which the guard has been asked already.
undoing: ContextVar[str | None] = ContextVar("spanwarden_undoing", default=None)


@dataclass
class _Question:
    call_id: str
    tool: str
    args: object
    attempt: str = field(default_factory=lambda: str(uuid4()))
    abandoned: bool = False

    def encoded(self) -> bytes:
        return encode({"callId": self.call_id, "tool": self.tool, "args": self.args, "attempt": self.attempt})


def _reports(ok: bool | None, result: object, state: Mapping[str, object]) -> list[bytes]:
    """The tool has run, so its outcome has to be told even if its result or the state cannot be."""
    fullest_first = [{"result": result, **state}, {"result": result}] if state else [{"result": result}]
    if state:
        fullest_first.append({"unrecorded": True, **state})
    bodies = []
    for fields in fullest_first:
        try:
            bodies.append(encode({"ok": ok, **fields}))
        except GuardError as error:
            log.warning("Spanwarden could not record all of a call's result and state. %s", error)
    return [*bodies, encode({"ok": ok, "unrecorded": True})]


@dataclass
class Calls:
    run_id: str
    http: Http
    outbox: Outbox
    tools: Tools
    on_pause: Listener | None
    on_decision: Listener | None
    _undo_turn: threading.Lock = field(default_factory=threading.Lock)

    async def call(
        self,
        mode: Mode,
        tool: str,
        args: Mapping[str, object],
        execute: Callable[[], object],
        call_id: str | None = None,
        state: Callable[[Any], object] | None = None,
    ) -> Any:
        question = _Question(str(uuid4()) if call_id is None else call_id, tool, args)
        withdraw = partial(self._withdraw, question)
        # Holds unless the guard answers, whatever comes between.
        mark_decision(tool, "unavailable")
        body = question.encoded()
        allowed = False
        self.outbox.withdrawals.add(withdraw)
        try:
            answer = await self._decision(mode, question, body)
            allowed = answer["decision"] == "allow"
            if allowed and question.encoded() != body:
                message = f"The arguments of {tool} were changed while the guard was deciding."
                raise GuardError("conflict", message)
        except BaseException as error:
            # An `allow` may have been given and lost, or an approval left open, for a call that will not run.
            question.abandoned = True
            if is_outage(error):
                self.outbox.keep(withdraw)
            elif allowed or not isinstance(error, GuardError):
                # After the guard's own error the id may be another call's, which this would cancel.
                await mode.wait_for(partial(self.outbox.send, withdraw))
            raise
        finally:
            self.outbox.withdrawals.discard(withdraw)
        mark_decision(tool, answer["decision"])
        if allowed:
            try:
                return await self._execute(mode, question.call_id, execute, state)
            finally:
                # A guarded call inside the tool, with no span of its own, has left its mark on this one.
                mark_decision(tool, "allow")
        if answer["decision"] == "duplicate" and answer.get("ok") and not answer.get("undone"):
            return answer.get("result")
        raise Refusal(answer, await self._run_undos(mode, answer.get("undo", [])))

    async def undo(self, mode: Mode, entry: UndoEntry, tool: Callable[..., object]) -> None:
        args = copy.deepcopy(entry.get("args"))
        question = _Question(entry["callId"], entry["tool"], args)
        answer = await mode.wait_for(partial(self._ask, question, question.encoded(), 0))
        if answer["decision"] != "allow":
            return
        token = undoing.set(entry["tool"])
        try:
            await self._execute(mode, entry["callId"], lambda: tool(**(args or {})), None)
        finally:
            undoing.reset(token)

    async def finish(self, mode: Mode) -> FinishAnswer:
        await mode.wait_for(self.outbox.flush)
        path = run_path(self.run_id, "finish")
        answer: FinishAnswer = await mode.wait_for(partial(self.http.send, path, b"{}"))
        if "undo" in answer:
            answer["undo"] = list(await self._run_undos(mode, answer["undo"]))
        return answer

    def _ask(self, question: _Question, body: bytes, wait: int) -> CallAnswer:
        path = run_path(self.run_id, "calls") + (f"?wait={wait}" if wait else "")
        try:
            self.outbox.flush()
            answer: CallAnswer = self.http.send(path, body, timeout=wait + REPLY_SECONDS)
            return answer
        finally:
            # The task was cancelled meanwhile, and its withdrawal may have overtaken the question.
            if question.abandoned:
                self.outbox.send(partial(self._withdraw, question))

    def _withdraw(self, question: _Question) -> None:
        try:
            path = run_path(self.run_id, "calls", question.call_id, "cancel")
            self.http.send(path, encode({"attempt": question.attempt}))
        except GuardError as error:
            if is_outage(error):
                raise

    async def _decision(self, mode: Mode, question: _Question, body: bytes) -> CallAnswer:
        paused: CallAnswer | None = None
        while True:
            if self.outbox.closed:
                raise GuardError("unavailable", "The warden was closed before the call was allowed.")
            try:
                wait = POLL_SECONDS if paused else 0
                answer = await mode.wait_for(partial(self._ask, question, body, wait))
            except GuardError as error:
                # A pause outlives a restart of the guard, so its caller does too.
                if not paused or not is_outage(error):
                    raise
                await mode.wait_for(partial(time.sleep, POLL_SECONDS))
                continue
            if self.outbox.closed:
                continue
            is_pause, undo = answer["decision"] == "pause", answer.get("undo")
            is_news = not is_pause or not paused or paused.get("approvalId") != answer.get("approvalId")
            if is_news and self.on_decision:
                await mode.resolve(self.on_decision(answer))
            if not is_pause:
                return answer
            if is_news and not undo and self.on_pause:
                await mode.resolve(self.on_pause(answer))
            if undo and await self._run_undos(mode, undo):
                return answer
            if undo and paused:
                await mode.wait_for(partial(time.sleep, UNDO_POLL_SECONDS))
            paused = answer

    async def _execute(
        self, mode: Mode, call_id: str, execute: Callable[[], object], state: Callable[[Any], object] | None
    ) -> Any:
        try:
            result = await mode.resolve(execute())
        except BaseException as error:
            ok = False if isinstance(error, ToolFailure) else None
            await self._report(mode, call_id, _reports(ok, str(error) or type(error).__name__, {}))
            raise
        saved = {}
        try:
            if state:
                saved["state"] = state(result)
        finally:
            await self._report(mode, call_id, _reports(True, result, saved))
        return result

    async def _report(self, mode: Mode, call_id: str, bodies: list[bytes]) -> None:
        path = run_path(self.run_id, "calls", call_id, "result")

        def tell() -> Any:
            for body in bodies[:-1]:
                try:
                    return self.http.send(path, body)
                except GuardError as error:
                    if error.code not in ("bad_request", "too_large"):
                        raise
                    log.warning("Spanwarden could not record all of a call's result and state. %s", error)
            return self.http.send(path, bodies[-1])

        if answer := await mode.wait_for(partial(self.outbox.send, tell)):
            await self._run_undos(mode, answer["undo"])

    async def _run_undos(self, mode: Mode, entries: Sequence[UndoEntry]) -> Sequence[UndoEntry]:
        """One at a time, newest first. Gives those left to the caller, from the first with no tool on."""
        if not entries or undoing.get() is not None:
            return entries
        # Polled, since threads and tasks may share one run.
        while not self._undo_turn.acquire(blocking=False):
            await mode.wait_for(partial(time.sleep, UNDO_POLL_SECONDS))
        try:
            for index, entry in enumerate(entries):
                if entry["tool"] not in self.tools:
                    return entries[index:]
                # A failure has been reported, and pauses the run for an operator.
                with suppress(Exception):
                    await self.undo(mode, entry, self.tools[entry["tool"]])
            return []
        finally:
            self._undo_turn.release()
