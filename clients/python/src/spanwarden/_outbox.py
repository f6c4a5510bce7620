"""News that the guard must have before it decides anything more: results, above all.

A tool's result goes back to its caller even when the guard is away, or the caller would take a booking
for failed.
"""

import atexit
import logging
import threading
from collections import deque
from collections.abc import Callable
from typing import Any

from ._errors import GuardError, is_outage

log = logging.getLogger("spanwarden")

Tell = Callable[[], Any]


def _unless_declined(tell: Tell) -> Any:
    try:
        return tell()
    except GuardError as error:
        if is_outage(error):
            raise
        log.warning("Spanwarden could not record a call's outcome: %s", error)
        return None


class Outbox:
    def __init__(self) -> None:
        self.closed = False
        # How to withdraw each call that is waiting for a decision.
        self.withdrawals: set[Tell] = set()
        self._unsent: deque[Tell] = deque()
        self._flushing = threading.Lock()

    def send(self, tell: Tell) -> Any:
        """Gives `None` if the guard could not be told, or would not have it."""
        try:
            return _unless_declined(tell)
        except BaseException as error:
            self.keep(tell)
            if is_outage(error):
                return None
            raise

    def keep(self, tell: Tell) -> None:
        if not self._unsent:
            atexit.register(self.close)
        self._unsent.append(tell)

    def flush(self) -> None:
        """Raises while the guard is still away."""
        if not self._unsent:
            return
        with self._flushing:
            while self._unsent:
                _unless_declined(self._unsent[0])
                self._unsent.popleft()

    def close(self) -> None:
        self.closed = True
        atexit.unregister(self.close)
        self._unsent.extend(self.withdrawals.copy())
        try:
            self.flush()
        except GuardError as error:
            log.warning("Spanwarden closed with news unsent. %s", error)
