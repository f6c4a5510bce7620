"""Blocking requests to a guard's API, with the retries that are safe."""

import json
import os
import re
import selectors
import ssl
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import quote, urlsplit

from ._errors import GuardError, is_outage

REPLY_SECONDS = 30.0
PLANNING_SECONDS = 300.0
# Idle sockets are dropped well before a server or proxy would close one under a request.
IDLE_SECONDS = 4.0
CODES = ("bad_request", "unauthorized", "forbidden", "not_found", "conflict", "too_large", "model_failed")


class _NeverSent(OSError):
    pass


def run_path(run_id: str, *rest: str) -> str:
    return "/".join(["/v1/runs", *(quote(part, safe="") for part in (run_id, *rest))])


def _was_closed(connection: HTTPConnection) -> bool:
    with selectors.DefaultSelector() as selector:
        selector.register(connection.sock, selectors.EVENT_READ)
        return bool(selector.select(0))


def _parse(status: int, reply: bytes) -> Any:
    with suppress(ValueError):
        answer = json.loads(reply)
        if isinstance(answer, dict) and status < 300:
            return answer
        if isinstance(answer, dict) and answer.get("error") in CODES:
            raise GuardError(answer["error"], str(answer.get("message")))
    raise GuardError("unavailable", f"it answered {status}: {reply[:200].decode(errors='replace')}")


class Http:
    def __init__(self, url: str, token: str, retry_for: float) -> None:
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise GuardError("bad_request", "The guard's url must start with http:// or https://.")
        # Checked here because http.client would quote a bad header, token and all, in its error.
        if not re.fullmatch(r"[ -~]+", token.strip()):
            raise GuardError(
                "unauthorized", "The guard needs a one-line token: pass one, or set SPANWARDEN_AGENT_TOKEN."
            )
        address = parts.netloc.rpartition("@")[2]
        self._origin = f"{parts.scheme}://{address}"
        self._prefix = parts.path.rstrip("/")
        self._headers = {"authorization": f"Bearer {token.strip()}", "content-type": "application/json"}
        self._retry_for = retry_for
        self._new_connection: Callable[[], HTTPConnection] = (
            partial(HTTPSConnection, address, timeout=REPLY_SECONDS, context=ssl.create_default_context())
            if parts.scheme == "https"
            else partial(HTTPConnection, address, timeout=REPLY_SECONDS)
        )
        self._idle: deque[tuple[HTTPConnection, float, int]] = deque()
        self._closed = False

    def send(
        self, path: str, body: bytes | None = None, *, timeout: float = REPLY_SECONDS, once: bool = False
    ) -> Any:
        """A GET when there is no body. With `once`, it is sent again only if it cannot have arrived."""
        deadline, pause = None, 0.05
        while True:
            try:
                return self._send_once(path, body, timeout)
            except (OSError, HTTPException, GuardError) as error:
                if isinstance(error, GuardError) and not is_outage(error):
                    raise
                deadline = deadline or time.monotonic() + self._retry_for
                if time.monotonic() + pause > deadline or (once and not isinstance(error, _NeverSent)):
                    message = f"The guard at {self._origin} is unavailable: {error}"
                    raise GuardError("unavailable", message) from error
            time.sleep(pause)
            pause = min(pause * 2, 1)

    def close(self) -> None:
        self._closed = True
        with suppress(IndexError):
            while True:
                self._idle.pop()[0].close()

    def _connect(self) -> HTTPConnection:
        with suppress(IndexError):
            while True:
                connection, since, owner = self._idle.pop()
                # A forked worker that shared a socket could read the `allow` meant for another.
                is_ours = owner == os.getpid() and time.monotonic() - since < IDLE_SECONDS
                if is_ours and not _was_closed(connection):
                    return connection
                connection.close()
        connection = self._new_connection()
        try:
            connection.connect()
        except OSError as error:
            connection.close()
            raise _NeverSent(str(error)) from error
        return connection

    def _send_once(self, path: str, body: bytes | None, timeout: float) -> Any:
        connection = self._connect()
        try:
            connection.sock.settimeout(timeout)
            connection.request("GET" if body is None else "POST", self._prefix + path, body, self._headers)
            response = connection.getresponse()
            reply = response.read()
        except BaseException:
            connection.close()
            raise
        if connection.sock:
            self._idle.append((connection, time.monotonic(), os.getpid()))
        if self._closed:
            self.close()
        return _parse(response.status, reply)
