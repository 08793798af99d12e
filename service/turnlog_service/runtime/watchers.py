"""Those who wait for one stream to change. Writers never wait for them."""

import asyncio

# Watchers who are woken together all run before any other call does.
_WOKEN_AT_ONCE = 100


class Watchers:
    def __init__(self) -> None:
        self.count = 0
        self._loop = asyncio.get_running_loop()
        self._sleepers: list[asyncio.Future[None]] = []

    def next_change(self, shared: asyncio.Future[None] | None = None) -> asyncio.Future[None]:
        """Completes after the next `wake`. Given another stream's, it completes after that of either."""
        sleeper = shared or self._loop.create_future()
        self._sleepers.append(sleeper)
        return sleeper

    def wake(self) -> None:
        if self._sleepers:
            sleepers, self._sleepers = self._sleepers, []
            self._wake_some(sleepers)

    def _wake_some(self, sleepers: list[asyncio.Future[None]]) -> None:
        for sleeper in sleepers[:_WOKEN_AT_ONCE]:
            if not sleeper.done():
                sleeper.set_result(None)
        if rest := sleepers[_WOKEN_AT_ONCE:]:
            self._loop.call_soon(self._wake_some, rest)
