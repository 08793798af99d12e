"""One server's live streams: it loads them, keeps them while they are used, and ends their calls."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator
from weakref import WeakValueDictionary

from turnlog_service.encounter.state import Encounter
from turnlog_service.log.database import unavailable
from turnlog_service.log.store import Store
from turnlog_service.log.streams import StreamRow
from turnlog_service.refusal import Code, Refusal
from turnlog_service.runtime.access import Access, Grant
from turnlog_service.runtime.background import Lane
from turnlog_service.runtime.encounter import LiveEncounter, reducer_for
from turnlog_service.runtime.history import History, Point, unknown_encounter
from turnlog_service.runtime.store_health import POLL_SECONDS, StoreHealth

HEARTBEAT_SECONDS = 15.0
IDLE_SECONDS = 600.0

_STOPPING = ("SERVER_STOPPING", "The server is stopping.", "Connect again shortly.")
_CUT_OFF = ("STORE_UNAVAILABLE", "This node has lost its database.", "Connect again shortly.")


class Node:
    def __init__(
        self,
        store: Store,
        owner_token: str,
        heartbeat_seconds: float = HEARTBEAT_SECONDS,
        idle_seconds: float = IDLE_SECONDS,
    ) -> None:
        self.store = store
        self.access = Access(store, owner_token)
        self.heartbeat_seconds = heartbeat_seconds
        self.live: dict[str, LiveEncounter] = {}
        self.watchers = 0
        self.health = StoreHealth(store)
        # Why every watch must end, while there is such a reason.
        self.ending: tuple[str, str, str] | None = None
        self._idle_seconds = idle_seconds
        self._lanes: WeakValueDictionary[str, Lane] = WeakValueDictionary()
        self._opening: dict[str, asyncio.Task[LiveEncounter]] = {}
        self._incoming: dict[asyncio.Timeout, Grant] = {}
        loops = (self._tick(), self._settle_doubts(), self.health.watch())
        self._tasks = [asyncio.create_task(loop) for loop in loops]

    def lane(self, stream_id: str) -> Lane:
        return self._lanes.setdefault(stream_id, Lane())

    async def load(self, row: StreamRow) -> tuple[History[Encounter], Point[Encounter]]:
        """Reads an encounter from the store, and does not keep it."""
        history = History(self.store, row, reducer_for(row.system_id), self.lane(row.id))
        try:
            return history, await history.at(max(1, await self.store.streams.latest(row.id)))
        except Refusal as refusal:
            if refusal.reason == "NEWER_LOG":
                self.store.directory.forget_summary(row.id)
            raise

    async def _open(self, encounter_id: str) -> LiveEncounter:
        try:
            row = await self.store.directory.find(encounter_id)
            if row is None:
                raise unknown_encounter()
            history, now = await self.load(row)
            # A deletion during the load would have found nothing to end.
            if await self.store.directory.find(encounter_id) != row:
                raise unknown_encounter()
            self.live[encounter_id] = LiveEncounter(self.store, row, history, self.lane(row.id), now)
            return self.live[encounter_id]
        finally:
            del self._opening[encounter_id]

    async def encounter(self, grant: Grant, encounter_id: str) -> LiveEncounter:
        """An encounter that the token is good for. It may be behind the store, which a write sees to
        itself."""
        grant.check_encounter(encounter_id)
        encounter = self.live.get(encounter_id)
        if encounter is None or encounter.gone:
            if len(encounter_id) > 64 or not encounter_id.isalnum():
                raise unknown_encounter()
            if encounter_id not in self._opening:
                self._opening[encounter_id] = asyncio.create_task(self._open(encounter_id))
            encounter = await asyncio.shield(self._opening[encounter_id])
        encounter.used = time.monotonic()
        return encounter

    async def current(self, grant: Grant, encounter_id: str) -> LiveEncounter:
        """As `encounter`, with all that has been acknowledged anywhere."""
        encounter = await self.encounter(grant, encounter_id)
        if encounter.may_be_behind:
            await encounter.catch_up()
        return encounter

    async def delete(self, encounter_id: str) -> None:
        """Removes an encounter, and ends its calls and tokens, even if the caller gives up."""

        async def whole() -> None:
            try:
                await self.store.streams.delete(encounter_id)
            finally:
                if not await self.store.directory.find(encounter_id):
                    if encounter := self.live.pop(encounter_id, None):
                        encounter.end(unknown_encounter)
                    await self.participants_changed(encounter_id)

        await asyncio.shield(whole())

    async def participants_changed(self, stream_id: str) -> None:
        await self.access.refresh(stream_id)
        if stream := self.live.get(stream_id):
            stream.watchers.wake()
        self._interrupt()

    def check_serving(self) -> None:
        if self.ending:
            raise Refusal(Code.UNAVAILABLE, *self.ending)

    @contextlib.asynccontextmanager
    async def incoming(self, grant: Grant) -> AsyncIterator[None]:
        """Holds a call that waits for its client's messages, and ends it with its token or the server."""
        self.check_serving()
        try:
            async with asyncio.timeout(None) as scope:
                self._incoming[scope] = grant
                yield
        except TimeoutError:
            grant.check_valid()
            self.check_serving()
            raise
        finally:
            self._incoming.pop(scope, None)

    def _interrupt(self) -> None:
        for scope, grant in list(self._incoming.items()):
            if grant.revoked or self.ending is _STOPPING:
                del self._incoming[scope]
                scope.reschedule(0)

    def followed(self) -> set[str]:
        """The streams that have a watch or another long call open."""
        watched = {stream.id for stream in self.live.values() if stream.watchers.count}
        return watched | {grant.encounter_id for grant in self._incoming.values() if grant.encounter_id}

    async def _settle_doubts(self) -> None:
        """A write that failed may have been stored all the same, and watchers must not miss it."""
        while not self.store.shared:
            await asyncio.sleep(POLL_SECONDS)
            for stream in [stream for stream in self.live.values() if stream.may_be_behind]:
                with contextlib.suppress(Refusal):
                    await stream.catch_up()

    async def _tick(self) -> None:
        """One timer serves every watch's heartbeat, and drops idle streams from memory."""
        while True:
            await asyncio.sleep(min(self.heartbeat_seconds, self._idle_seconds) / 5)
            if self.store.shared and self.ending is not _STOPPING:
                # Other nodes may be playing on, and heartbeats would pass an old view off as the present one.
                self.ending = _CUT_OFF if self.health.lost else None
            for index, stream in enumerate(list(self.live.values())):
                stream.watchers.wake()
                # A stream that was loaded anew during a commit would stay behind the log.
                if stream.watchers.count or stream.busy:
                    stream.used = time.monotonic()
                elif (
                    time.monotonic() - stream.used > self._idle_seconds and self.live.get(stream.id) is stream
                ):
                    del self.live[stream.id]
                    stream.end(unavailable)
                if index % 20 == 19:
                    await asyncio.sleep(0)
            self.access.forget_all_but(self.live)

    def end_watches(self) -> None:
        self.ending = _STOPPING
        self._interrupt()
        for stream in self.live.values():
            stream.watchers.wake()

    @property
    def healthy(self) -> bool:
        return not self.health.problem and not self.ending

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        if loops := [stream.end(unavailable) for stream in self.live.values()]:
            await asyncio.wait(loops, timeout=5)
        await self.store.close()
