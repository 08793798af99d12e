"""Shares a number of places fairly: first among accounts, and then among an account's tables."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager
from itertools import count
from typing import NamedTuple


class Payer(NamedTuple):
    """Whose share a job is counted to."""

    account_id: str
    table: Hashable


class Shares:
    def __init__(self, size: int) -> None:
        self._free = size
        # These three are by account id and by payer. They forget whoever neither holds a place nor waits.
        self._held: Counter[Hashable] = Counter()
        self._wanted: Counter[Hashable] = Counter()
        self._last_turn: dict[Hashable, int] = {}
        self._turns = count(1)
        self._waiting: dict[asyncio.Event, Payer] = {}

    def _may_take(self, payer: Payer) -> bool:
        """The last place is for an account that has none. Past its half, an account's tables get one each."""
        return self._held[payer.account_id] < self._free or (self._free > 1 and not self._held[payer])

    def _rank(self, waiter: asyncio.Event) -> tuple[int, ...]:
        """Whoever holds the fewest goes first, and then whoever has gone without for the longest."""
        payer = self._waiting[waiter]
        account, held, last = payer.account_id, self._held, self._last_turn
        return held[account], last.get(account, 0), held[payer], last.get(payer, 0)

    def _hand_out(self) -> None:
        while self._free and (able := [one for one, payer in self._waiting.items() if self._may_take(payer)]):
            waiter = min(able, key=self._rank)
            payer = self._waiting.pop(waiter)
            self._free -= 1
            self._held.update([payer.account_id, payer])
            self._last_turn[payer.account_id] = self._last_turn[payer] = next(self._turns)
            waiter.set()

    @asynccontextmanager
    async def place(self, payer: Payer) -> AsyncIterator[None]:
        waiter, keys = asyncio.Event(), (payer.account_id, payer)
        self._wanted.update(keys)
        self._waiting[waiter] = payer
        try:
            if self._may_take(payer):
                self._hand_out()
            await waiter.wait()
            yield
        finally:
            self._waiting.pop(waiter, None)
            self._wanted.subtract(keys)
            if waiter.is_set():
                self._free += 1
                self._held.subtract(keys)
                # If many give up together, they all leave first. Else the place would pass through each.
                asyncio.get_running_loop().call_soon(self._hand_out)
            for key in keys:
                if not self._wanted[key]:
                    del self._wanted[key], self._held[key]
                    self._last_turn.pop(key, None)
