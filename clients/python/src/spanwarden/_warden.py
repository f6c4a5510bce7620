import os
import secrets
import time
from collections.abc import Mapping

from ._calls import Calls, Listener, Tools
from ._errors import GuardError
from ._http import PLANNING_SECONDS, Http, run_path
from ._json import encode_given
from ._modes import awaitable
from ._outbox import Outbox
from ._run import Run
from ._tracing import active_traceparent


class Warden:
    """A client of `spanwarden serve`, for sync and async code alike."""

    def __init__(
        self,
        url: str,
        token: str | None = None,
        *,
        tools: Tools | None = None,
        on_pause: Listener | None = None,
        on_decision: Listener | None = None,
        retry_for: float = 5,
    ) -> None:
        """
        Args:
            token: The default is `SPANWARDEN_AGENT_TOKEN`.
            tools: Your tools by name, so that the client can run undos.
            on_pause: Told when a call starts to wait for a person.
            on_decision: Told of every answer but a repeated `pause`.
            retry_for: Seconds to keep trying a guard that cannot be reached.
        """
        token = os.environ.get("SPANWARDEN_AGENT_TOKEN", "") if token is None else token
        self._http = Http(url, token, retry_for)
        self._outbox = Outbox()
        self._tools = tools or {}
        self._listeners = on_pause, on_decision

    def start_run(
        self,
        *,
        id: str | None = None,
        agent: str | None = None,
        title: str | None = None,
        plan: Mapping[str, object] | None = None,
        goal: str | None = None,
        tools: Tools | None = None,
    ) -> Run:
        """A `plan` is approved as given. From a `goal`, a model drafts one for a person to approve."""
        run = self._run(f"run-{time.time_ns() // 10**6:x}{secrets.token_hex(6)}" if id is None else id, tools)
        body = encode_given(
            id=run.id,
            agent=agent,
            title=title,
            plan=plan,
            goal=goal,
            tools=list(run._calls.tools) or None,
            traceparent=active_traceparent(),
        )
        try:
            self._http.send("/v1/runs", body, timeout=PLANNING_SECONDS, once=id is not None)
        except GuardError as error:
            # With an id of our own making, a conflict can only be our own run, after a lost reply.
            if id is not None or error.code != "conflict":
                raise
        return run

    def resume_run(self, id: str, *, tools: Tools | None = None) -> Run:
        """Goes on with a run that this or another process started."""
        self._http.send(run_path(id))
        return self._run(id, tools)

    def close(self) -> None:
        """Sends what is still unsent and withdraws paused calls, which then raise."""
        self._outbox.close()
        self._http.close()

    astart_run = awaitable(start_run)
    aresume_run = awaitable(resume_run)
    aclose = awaitable(close)

    def __enter__(self) -> "Warden":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> "Warden":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def _run(self, id: str, tools: Tools | None) -> Run:
        return Run(Calls(id, self._http, self._outbox, {**self._tools, **(tools or {})}, *self._listeners))
