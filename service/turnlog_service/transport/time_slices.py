"""Shares out the event loop's time among those who send to it.

Work for a client comes in small pieces. Each is timed, and once a pass of the event loop has used its slice,
the rest wait for later ones. Those who wait are served in rotation by payer, such as a table, so more
connections buy nobody more time.
"""

import asyncio
from collections import OrderedDict, deque
from collections.abc import Callable, Hashable
from functools import lru_cache
from time import perf_counter

# A command takes some twenty passes of the event loop.
_SLICE_SECONDS = 0.0005
_PAUSE_SECONDS = 0.003


class TimeSlices:
    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop
        self._used = 0.0
        self._giving_way = False
        self._next_slice: asyncio.Handle | None = None
        self._waiting: OrderedDict[Hashable, deque[Callable[[], None]]] = OrderedDict()

    def run(self, payer: Hashable, piece: Callable[[], None]) -> bool:
        """Runs a piece now or in a later slice, and says whether it has run."""
        if self._used < _SLICE_SECONDS and not self._waiting:
            self._timed(piece)
            return True
        self._waiting.setdefault(payer, deque()).append(piece)
        self._ask_for_slice()
        return False

    def give_way(self) -> None:
        """Makes those who wait pause once.

        gRPC takes calls in one at a time, in order, and needs several passes of the event loop for each.
        Short passes let it get through a flood, to the other tables' calls behind that.
        """
        self._giving_way = bool(self._waiting)

    async def wait(self, payer: Hashable) -> None:
        """For a task. What it goes on to do cannot be timed here, so it takes the rest of a slice."""
        ready = self._loop.create_future()

        def wake() -> None:
            if not ready.done():
                self._used = _SLICE_SECONDS
                self._ask_for_slice()
                ready.set_result(None)

        self.run(payer, wake)
        await ready

    def _timed(self, piece: Callable[[], None]) -> None:
        start = perf_counter()
        piece()
        self._used += perf_counter() - start

    def _ask_for_slice(self) -> None:
        if self._next_slice:
            return
        if self._giving_way:
            self._next_slice = self._loop.call_later(_PAUSE_SECONDS, self._run_slice)
        else:
            self._next_slice = self._loop.call_soon(self._run_slice)
        self._giving_way = False

    def _run_slice(self) -> None:
        self._used, self._next_slice = 0.0, None
        try:
            while self._waiting and self._used < _SLICE_SECONDS:
                payer, pieces = self._waiting.popitem(last=False)
                piece = pieces.popleft()
                if pieces:
                    self._waiting[payer] = pieces
                self._timed(piece)
        finally:
            if self._waiting:
                self._ask_for_slice()


@lru_cache(maxsize=4)
def _slices_of(loop: asyncio.AbstractEventLoop) -> TimeSlices:
    return TimeSlices(loop)


def time_slices() -> TimeSlices:
    """Gives those of the running event loop."""
    return _slices_of(asyncio.get_running_loop())
