"""Shares out the event loop's time among those who send to it.

Work for a client comes in small pieces. Each is timed, and once a turn of the event loop has had its fill,
the rest wait for later turns. Those who wait are served in rotation by payer, such as a table, so more
connections buy nobody more time.
"""

import asyncio
from collections import OrderedDict, deque
from collections.abc import Callable, Hashable
from functools import lru_cache
from time import perf_counter

# A command takes some twenty turns of the event loop.
_SECONDS_A_TURN = 0.0005


class Turns:
    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop
        self._used = 0.0
        self._next_turn: asyncio.Handle | None = None
        self._waiting: OrderedDict[Hashable, deque[Callable[[], None]]] = OrderedDict()

    def run(self, payer: Hashable, piece: Callable[[], None]) -> bool:
        """Runs a piece now or in a later turn, and says whether it has run."""
        if self._used < _SECONDS_A_TURN and not self._waiting:
            self._timed(piece)
            return True
        self._waiting.setdefault(payer, deque()).append(piece)
        self._ask_for_turn()
        return False

    async def wait(self, payer: Hashable) -> None:
        """For a task. What it goes on to do cannot be timed here, so it takes the rest of a turn."""
        ready = self._loop.create_future()

        def wake() -> None:
            if not ready.done():
                self._used = _SECONDS_A_TURN
                self._ask_for_turn()
                ready.set_result(None)

        self.run(payer, wake)
        await ready

    def _timed(self, piece: Callable[[], None]) -> None:
        start = perf_counter()
        piece()
        self._used += perf_counter() - start

    def _ask_for_turn(self) -> None:
        self._next_turn = self._next_turn or self._loop.call_soon(self._turn)

    def _turn(self) -> None:
        self._used, self._next_turn = 0.0, None
        try:
            while self._waiting and self._used < _SECONDS_A_TURN:
                payer, pieces = self._waiting.popitem(last=False)
                piece = pieces.popleft()
                if pieces:
                    self._waiting[payer] = pieces
                self._timed(piece)
        finally:
            if self._waiting:
                self._ask_for_turn()


@lru_cache(maxsize=4)
def _turns_of(loop: asyncio.AbstractEventLoop) -> Turns:
    return Turns(loop)


def turns() -> Turns:
    """Gives those of the running event loop."""
    return _turns_of(asyncio.get_running_loop())
