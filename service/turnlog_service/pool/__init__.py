"""The one place for work of unknown cost: worker processes, capped in memory and time."""

import asyncio
import os
from collections.abc import Callable
from contextlib import AsyncExitStack
from typing import TypeVar

from turnlog_service.pool.messages import callback
from turnlog_service.pool.shares import Payer, Shares
from turnlog_service.pool.worker import Cap, Worker, stopping

__all__ = ["CORES", "Cap", "Payer", "Pool", "callback"]

T = TypeVar("T")

CORES = os.cpu_count() or 1
# One table gets half of the workers at most, so it takes twice the cores to let a simulation use them all.
_USUAL_SIZE = min(max(4, 2 * CORES), 8)
# A job that has run for this long is taken to keep its worker for a while.
_SLOW_SECONDS = 0.25
_IDLE_SECONDS = 60


def _nothing() -> None:
    pass


class Pool:
    """It starts no process until one is needed, and from then on keeps one warm."""

    def __init__(self, size: int = _USUAL_SIZE) -> None:
        self.size = size
        self._places = Shares(size)
        # Long jobs take one of these as well, so half of the workers always turn over quickly.
        self._long_places = Shares(size // 2)
        self._prepare: Callable[[], object] = _nothing
        # The last in `_idle` is used first, since it has the most imported and cached.
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()
        self._closed = False
        self._shrinking: asyncio.TimerHandle | None = None

    def prepare_with(self, prepare: Callable[[], object]) -> None:
        """Each new worker calls it before its first job, and no cap counts that time."""
        self._prepare = prepare

    def warm(self) -> None:
        """Starts a worker ahead of need, unless one is idle."""
        if not (self._idle or self._closed) and len(self._busy) < self.size:
            self._idle.append(Worker(self._prepare))

    def _take(self) -> Worker:
        while self._idle:
            if (worker := self._idle.pop()).usable:
                return worker
            worker.stop()
        return Worker(self._prepare)

    def _give_back(self, worker: Worker) -> None:
        self._busy.remove(worker)
        if worker.usable and not self._closed:
            self._idle.append(worker)
        else:
            worker.stop()
            self.warm()
        if self._shrinking:
            self._shrinking.cancel()
        self._shrinking = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self._shrink)

    def _shrink(self) -> None:
        while len(self._idle) > 1:
            self._idle.pop(0).stop()

    async def run(self, payer: Payer, cap: Cap, work: Callable[[], T]) -> T:
        """Calls `work` in a worker, once it is the payer's turn, and gives its result or raises its refusal.

        `work` is pickled, so it is a module's function, or a `partial` of one. Its arguments may hold a
        `callback`. Passing a cap is refused with LIMIT_EXCEEDED. Cancelling this ends the work.
        """
        async with AsyncExitStack() as held:
            if cap.long:
                await held.enter_async_context(self._long_places.place(payer))
            await held.enter_async_context(self._places.place(payer))
            if self._closed:
                raise stopping()
            self._busy.add(worker := self._take())
            held.callback(self._give_back, worker)
            await worker.ready()
            held.callback(asyncio.get_running_loop().call_later(_SLOW_SECONDS, self.warm).cancel)
            return await worker.run(cap, work)

    def close(self) -> None:
        self._closed = True
        for worker in (*self._idle, *self._busy):
            worker.stop()
        self._idle.clear()
