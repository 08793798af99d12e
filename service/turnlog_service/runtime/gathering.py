"""Lets the requests of a busy node go through in groups.

gRPC hands calls over one at a time, so each would get a sync of its own. Decided back to back they share one,
and the processor's caches stay warm as well.
"""

import asyncio
from collections.abc import Callable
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
        self._waiting: list[Callable[[], None]] = []
        self._timer: asyncio.TimerHandle | None = None

    def run(self, encounter_id: str, write: Callable[[], None]) -> None:
        """Calls `write` with the next group, which may be at once. It must not raise."""
        self._tables.add(encounter_id)
        now = monotonic()
        if now - self._since > LATELY_SECONDS:
            self._wanted = len(self._tables) // 2 if now - self._since < 3 * LATELY_SECONDS else 0
            self._tables, self._since = set(), now
        self._waiting.append(write)
        if len(self._waiting) >= self._wanted:
            self._release()
        elif self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(LONGEST_WAIT_SECONDS, self._release)

    def _release(self) -> None:
        if self._timer:
            self._timer.cancel()
        waiting, self._waiting, self._timer = self._waiting, [], None
        for write in waiting:
            write()
