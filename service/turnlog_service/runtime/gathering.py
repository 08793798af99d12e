"""Lets the requests of a busy node go through in groups.

Decided back to back, requests share one sync, and the processor's caches stay warm as well.
"""

import asyncio
from collections.abc import Callable
from time import monotonic

LATELY_SECONDS = 0.03
LONGEST_WAIT_SECONDS = 0.005
_FEW_TABLES = 3


class Gathering:
    def __init__(self) -> None:
        self._tables: set[str] = set()
        self._since = 0.0
        self._busy_tables = 0
        self._waiting: list[Callable[[], None]] = []
        self._timer: asyncio.TimerHandle | None = None

    def run(self, encounter_id: str, write: Callable[[], None]) -> None:
        """Calls `write` with the next group, or at once if few tables are writing. It must not raise."""
        self._tables.add(encounter_id)
        now = monotonic()
        if now - self._since > LATELY_SECONDS:
            busy = len(self._tables) > _FEW_TABLES and now - self._since < 3 * LATELY_SECONDS
            self._busy_tables = len(self._tables) if busy else 0
            self._tables, self._since = set(), now
        self._waiting.append(write)
        # Half of the busy tables make a group. The other half is served during its sync.
        if 2 * len(self._waiting) >= self._busy_tables:
            self._release()
        elif self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(LONGEST_WAIT_SECONDS, self._release)

    def _release(self) -> None:
        if self._timer:
            self._timer.cancel()
        waiting, self._waiting, self._timer = self._waiting, [], None
        for write in waiting:
            write()
