"""One open watch: its limits, and what it has been shown."""

import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator
from contextlib import ExitStack, aclosing, contextmanager
from functools import partial

from turnlog_service.encounter.state import Caller
from turnlog_service.refusal import Refusal, exhausted
from turnlog_service.runtime.access import Grant
from turnlog_service.runtime.encounter import LiveEncounter
from turnlog_service.runtime.node import Node
from turnlog_service.runtime.watchers import OUTLET, Push, Response
from turnlog_service.views.cache import ViewSnapshot, ViewUpdate
from turnlog_service.views.knowledge import audience
from turnlog_service.wire import as_field

MAX_WATCHERS = 10_000
MAX_WATCHERS_OF_A_STREAM = 2_000
MAX_WATCHERS_ON_A_TOKEN = 32
# Each watcher's message waits in memory until it is read.
MAX_BYTES_IN_FLIGHT = 150_000_000
# The game master can still watch when guests have taken all the rest.
_GAME_MASTERS_SHARE = 32


def _too_many(cause: str) -> Refusal:
    return exhausted("TOO_MANY_WATCHERS", cause, "Close some.")


class Following:
    """What one watcher has been shown of one fight."""

    __slots__ = ("_change_field", "_kind", "_view_field", "caller", "fight", "shown")

    def __init__(self, fight: LiveEncounter, caller: Caller, view_field: int, change_field: int) -> None:
        """The numbers are those of the response's fields. With 0 for changes, each view is sent whole."""
        self.fight, self.caller = fight, caller
        self._view_field, self._change_field = view_field, change_field
        self._kind = (audience(caller), view_field, change_field)
        self.shown: ViewSnapshot | None = None

    def _is_current(self, snapshot: ViewSnapshot) -> bool:
        return snapshot.encounter is self.fight.now.state and snapshot.seats is self.fight.find_seats()

    def behind(self) -> bool:
        return not (self.shown and self._is_current(self.shown))

    def _update(self, since: ViewSnapshot | None) -> Callable[[], ViewUpdate]:
        """Bound to the fight as it is now, so that it can also be called on a thread."""
        now = self.fight.now
        return partial(self.fight.views().update_for, self.caller, since, now.state, now.head)

    def _response(self, update: ViewUpdate) -> bytes:
        self.shown = update.snapshot
        return as_field(self._view_field if update.whole else self._change_field, update.message)

    def catch_up_at_once(self) -> bytes:
        """For a fight that is not large."""
        watchers, since = self.fight.watchers, self.shown if self._change_field else None
        last = watchers.last_response
        if last and last.kind == self._kind and last.since is since and self._is_current(last.snapshot):
            self.shown = last.snapshot
            return last.message
        update = self._update(since)()
        watchers.last_response = Response(self._kind, since, update.snapshot, self._response(update))
        return watchers.last_response.message

    async def catch_up(self) -> bytes:
        fight, update = self.fight, self._update(self.shown if self._change_field else None)
        return self._response(await fight.lane.run(update) if fight.is_large(fight.now.state) else update())


class Watch:
    """One open watch: it is counted, and ends with its token, its stream or the server."""

    def __init__(self, node: Node, grant: Grant) -> None:
        self._node, self._grant = node, grant
        self._sent = time.monotonic()
        self._outlet = OUTLET.get()
        self._at_end = ExitStack()
        # Of a campaign's running fight.
        self.following: Following | None = None

    async def relay(self, loop: "Callable[[Watch], AsyncGenerator[bytes]]") -> AsyncIterator[bytes]:
        """Gives the loop's messages. Only the loop holds the stream, so it can be closed while a watcher who
        has stopped reading keeps this waiting."""
        with self._at_end:
            async with aclosing(loop(self)) as self._loop:
                async for message in self._loop:
                    yield message
            raise self._why_closed()

    async def _release(self) -> None:
        """Its stream has ended, or else the fight that it follows. A running loop finds that out itself."""
        self.follow(None)
        if self._stream.gone and not self._loop.ag_running:  # type: ignore[attr-defined]
            self._why_closed = self._stream.gone
            await self._loop.aclose()

    def _count(self, change: int) -> None:
        self._node.watchers += change
        self._grant.watchers += change

    @contextmanager
    def of(self, stream: LiveEncounter) -> Iterator[None]:
        game_master = self._grant.caller.game_master
        if self._node.watchers >= MAX_WATCHERS:
            raise exhausted(
                "TOO_MANY_WATCHERS", f"A node serves at most {MAX_WATCHERS:,} watchers.", "Add a node."
            )
        if stream.watchers.count >= MAX_WATCHERS_OF_A_STREAM + _GAME_MASTERS_SHARE * game_master:
            raise _too_many(f"An encounter may have at most {MAX_WATCHERS_OF_A_STREAM:,} watchers on a node.")
        if self._grant.watchers >= MAX_WATCHERS_ON_A_TOKEN and not game_master:
            raise _too_many(f"A token may have at most {MAX_WATCHERS_ON_A_TOKEN} watchers.")
        self._count(1)
        self._at_end.callback(self._count, -1)
        self._stream = stream
        stream.watchers.releases.add(self._release)
        try:
            yield
        finally:
            stream.watchers.releases.remove(self._release)
            self.follow(None)
            del self._stream

    def follow(self, following: Following | None) -> None:
        """A campaign's watch also counts as one of its running fight's, which keeps that fight live."""
        if self.following:
            self.following.fight.watchers.releases.remove(self._release)
        self.following = following
        if following:
            following.fight.watchers.releases.add(self._release)

    def check(self) -> None:
        self._grant.check_valid()
        if self._stream.gone:
            raise self._stream.gone()
        self._node.check_serving()

    def sending(self, message: bytes) -> bytes:
        self.check()
        if len(self._stream.watchers.releases) * len(message) > MAX_BYTES_IN_FLIGHT and not (
            self._grant.caller.game_master and self._grant.watchers <= _GAME_MASTERS_SHARE
        ):
            raise _too_many("This encounter is too large for so many watchers.")
        self._sent = time.monotonic()
        return message

    def quiet(self) -> bool:
        return time.monotonic() - self._sent >= self._node.heartbeat_seconds

    def pushing(self, following: Following) -> Push | None:
        """Where the transport allows it, a change goes straight out, and the watch's own loop sleeps on.
        That loop is still woken for everything else."""
        outlet, fight, grant, caller = self._outlet, following.fight, self._grant, self._grant.caller
        if outlet is None:
            return None

        def push() -> bool:
            if outlet.full or grant.caller is not caller or fight.gone or fight.is_large(fight.now.state):
                return False
            if not following.behind():
                self.check()
                return not self.quiet()
            outlet.send(self.sending(following.catch_up_at_once()))
            return True

        return push
