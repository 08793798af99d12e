"""Holds back a burst of calls while it pours in, and then lets it begin a call at a time.

gRPC takes calls in one by one, in order. Another table's call may be behind the burst, and would otherwise
wait for the work of every call in it. A steady load, however high, is no burst.
"""

import asyncio
from collections.abc import Hashable
from time import monotonic

from turnlog_service.transport.time_slices import time_slices

# A burst is pouring in for as long as it grows by so many calls between two looks.
_POURING_CALLS = 5
# Between two looks. The naps are many, so that gRPC gets its passes of the event loop on a slow machine too.
_NAPS, _NAP_SECONDS = 8, 0.001
# So that calls which never stop coming are not held for ever.
_MOST_LOOKS = 30
# So many of a held burst's short calls run at once.
AT_ONCE = 4
# A burst is over once no call has come for so long.
_OVER_SECONDS = 0.1


class Load:
    """The calls that one table or one account has under way.

    A burst is over `free` calls in a row, each of which overlaps another. Their number at one moment says
    little, since gRPC takes them in about as slowly as they end.
    """

    def __init__(self, free: int, payer: Hashable) -> None:
        self._free, self._payer = free, payer
        self.calls = self._held = 0
        # These five are of the latest burst.
        self._in_a_row = self._peak = self._looks = 0
        self._last_call = 0.0
        self._pouring: asyncio.Task[None] | None = None
        self._one_at_a_time = asyncio.Lock()

    @property
    def full(self) -> bool:
        return self.calls > 0 and self._in_a_row >= self._free

    async def enter(self, short: bool = False) -> None:
        """Counts a call, which its caller takes off `calls` when it ends, and waits if it is in a burst.

        A `short` one, which has one answer, also gives those before it a moment to end.
        """
        if (now := monotonic()) > self._last_call + _OVER_SECONDS and not self._pouring:
            self._in_a_row = self._peak = self._looks = 0
        full, self._last_call = self.full, now
        self._in_a_row = self._in_a_row + 1 if self.calls else 1
        self.calls += 1
        if not full:
            return
        if self.calls > self._peak:
            self._peak = self.calls
            if not self._pouring and self._looks < _MOST_LOOKS:
                self._pouring = asyncio.create_task(self._while_pouring())
        if self._pouring:
            self._held += 1
            try:
                await self._wait_for_turn(short)
            finally:
                self._held -= 1

    async def _wait_for_turn(self, short: bool) -> None:
        async with self._one_at_a_time:
            if self._pouring:
                await asyncio.shield(self._pouring)
            # Or else the whole burst would queue for the database, ahead of other tables.
            for _ in range(_NAPS if short else 0):
                if self.calls - self._held < AT_ONCE:
                    break
                await asyncio.sleep(_NAP_SECONDS)
            await time_slices().wait(self._payer)

    async def _while_pouring(self) -> None:
        while self._looks < _MOST_LOOKS:
            self._looks, before = self._looks + 1, self._peak
            for _ in range(_NAPS):
                await asyncio.sleep(_NAP_SECONDS)
            if self._peak < before + _POURING_CALLS:
                break
        self._pouring = None
        self._stay_until_over()

    def _stay_until_over(self) -> None:
        """The timer keeps this in memory between calls. Or else a steady load would seem new bursts."""
        if monotonic() < self._last_call + _OVER_SECONDS:
            asyncio.get_running_loop().call_later(_OVER_SECONDS, self._stay_until_over)
