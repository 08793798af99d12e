"""Lets the requests of a busy node go through in groups.

gRPC hands calls over one at a time, so each would get a sync of its own. Decided back to back they share one,
and the processor's caches stay warm as well.
"""

import asyncio
from time import monotonic

LATELY_SECONDS = 0.03
LONGEST_WAIT_SECONDS = 0.005


class Gathering:
    """A group is half of the tables that wrote lately, so that the others' calls come in during its sync.

    With up to three tables writing, nothing waits.
    """

    def __init__(self) -> None:
        self._tables: set[str] = set()
        self._since = 0.0
        self._wanted = 0
        self._waiting: list[asyncio.Future[None]] = []
        self._timer: asyncio.TimerHandle | None = None

    def join(self, encounter_id: str) -> asyncio.Future[None] | None:
        """What to wait for before deciding a request, if anything."""
        self._tables.add(encounter_id)
        now = monotonic()
        if now - self._since > LATELY_SECONDS:
            self._wanted = len(self._tables) // 2 if now - self._since < 3 * LATELY_SECONDS else 0
            self._tables, self._since = set(), now
        if self._wanted < 2:
            return None
        loop = asyncio.get_running_loop()
        waiter = loop.create_future()
        self._waiting.append(waiter)
        if len(self._waiting) >= self._wanted:
            self._release()
        elif self._timer is None:
            self._timer = loop.call_later(LONGEST_WAIT_SECONDS, self._release)
        return waiter

    def _release(self) -> None:
        if self._timer:
            self._timer.cancel()
        waiting, self._waiting, self._timer = self._waiting, [], None
        for waiter in waiting:
            if not waiter.done():
                waiter.set_result(None)
