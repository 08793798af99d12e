"""Those who wait for one stream to change. Writers never wait for them."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from contextvars import ContextVar
from typing import Protocol

from msgspec import Struct

from turnlog_service.views.cache import ViewSnapshot

# Watchers who are woken together all run before any other call does.
_WOKEN_AT_ONCE = 100
_LULL_SECONDS = 0.003

# Sends a watcher what is new without waking their task. Says whether that was all there was to do.
Push = Callable[[], bool]
_Sleeper = tuple[asyncio.Future[None], Push | None]


class Outlet(Protocol):
    """A connection that takes a message at once, with nothing to await."""

    # While its reader is behind.
    full: bool

    def send(self, message: bytes) -> None: ...


# The present call's, if its transport has one.
OUTLET = ContextVar[Outlet | None]("outlet", default=None)


class Response(Struct, frozen=True):
    """What brought one kind of watcher from one view to another."""

    kind: Hashable
    since: ViewSnapshot | None
    snapshot: ViewSnapshot
    message: bytes


class Watchers:
    def __init__(self) -> None:
        # For each watch, what makes it let go of the stream once that has ended.
        self.releases: set[Callable[[], Awaitable[None]]] = set()
        self._loop = asyncio.get_running_loop()
        self._sleepers: list[_Sleeper] = []
        self._catching_up = asyncio.Lock()
        # Whether a watch of events has been asked for since `turn_to_catch_up` last looked.
        self.newcomer = False
        # Watchers of one kind follow each other, so this often serves again.
        self.last_response: Response | None = None

    @property
    def count(self) -> int:
        return len(self.releases)

    async def turn_to_catch_up(self) -> None:
        """Watchers who are behind take one step at a time between them, and pause while more are coming in.

        gRPC takes in one call for each turn of the event loop. Short turns let it get through a flood of
        watches, to the other tables' calls behind that.
        """
        async with self._catching_up:
            pause, self.newcomer = _LULL_SECONDS if self.newcomer else 0, False
            await asyncio.sleep(pause)

    def next_change(
        self, push: Push | None = None, shared: asyncio.Future[None] | None = None
    ) -> asyncio.Future[None]:
        """Completes after the next `wake` that `push` does not see to. Given another stream's, it completes
        after that of either."""
        change = shared or self._loop.create_future()
        self._sleepers.append((change, push))
        return change

    def wake(self) -> None:
        if self._sleepers:
            sleepers, self._sleepers = self._sleepers, []
            self._loop.call_soon(self._wake_some, sleepers)

    def _wake_some(self, sleepers: list[_Sleeper]) -> None:
        for sleeper in sleepers[:_WOKEN_AT_ONCE]:
            change, push = sleeper
            if change.done():
                continue
            try:
                if push and push():
                    self._sleepers.append(sleeper)
                else:
                    change.set_result(None)
            except Exception as error:
                change.set_exception(error)
        if rest := sleepers[_WOKEN_AT_ONCE:]:
            self._loop.call_soon(self._wake_some, rest)
