"""Holds back a burst of calls while it pours in, and then lets it begin a call at a time.

gRPC takes calls in one by one, in order. Another table's call may be behind the burst, and would otherwise
wait for the work of every call in it. A steady load, however high, is no burst.
"""

import asyncio
from collections.abc import Hashable
from time import monotonic

from turnlog_service.transport.time_slices import time_slices

# A burst is pouring in for as long as it grows by so many calls between two looks.
_POURING_CALLS = 3
# Between two looks. The naps are many, so that gRPC gets its passes of the event loop on a slow machine too.
_NAPS, _NAP_SECONDS = 16, 0.001
# So that calls which never stop coming are not held for ever.
_MOST_LOOKS = 15
# A burst is over once no call has come beyond the free ones for so long.
_OVER_SECONDS = 0.1


class Load:
    """The calls that one table or one account has under way. The first `free` are never held back."""

    def __init__(self, free: int, payer: Hashable) -> None:
        self._free, self._payer = free, payer
        self.calls = 0
        # These four are of the latest burst.
        self._peak = self._looks = 0
        self._last_call = 0.0
        self._pouring: asyncio.Task[None] | None = None
        self._one_at_a_time = asyncio.Lock()

    @property
    def full(self) -> bool:
        return self.calls >= self._free

    async def enter(self) -> None:
        """Counts a call, which its caller takes off `calls` when it ends, and waits if it is in a burst."""
        full, self.calls = self.full, self.calls + 1
        if not full:
            return
        if (now := monotonic()) > self._last_call + _OVER_SECONDS:
            self._peak = self._looks = 0
        self._last_call = now
        if self.calls > self._peak:
            self._peak = self.calls
            if not self._pouring and self._looks < _MOST_LOOKS:
                self._pouring = asyncio.create_task(self._while_pouring())
        if self._pouring:
            async with self._one_at_a_time:
                if self._pouring:
                    await asyncio.shield(self._pouring)
                await time_slices().wait(self._payer)

    async def _while_pouring(self) -> None:
        while self._looks < _MOST_LOOKS:
            self._looks, before = self._looks + 1, self._peak
            for _ in range(_NAPS):
                await asyncio.sleep(_NAP_SECONDS)
            if self._peak < before + _POURING_CALLS:
                break
        self._pouring = None
