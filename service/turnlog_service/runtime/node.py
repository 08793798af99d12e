"""One server's live encounters."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator

from turnlog_service.log.store import Store
from turnlog_service.refusal import Code, Refusal
from turnlog_service.runtime.access import Access, Grant
from turnlog_service.runtime.gathering import Gathering
from turnlog_service.runtime.history import unknown_encounter
from turnlog_service.runtime.peers import Peers
from turnlog_service.runtime.pulse import POLL_SECONDS, Pulse
from turnlog_service.runtime.room import Room

HEARTBEAT_SECONDS = 15.0
IDLE_SECONDS = 600.0

_STOPPING = ("SERVER_STOPPING", "The server is stopping. Connect again shortly.")
_CUT_OFF = ("STORE_UNAVAILABLE", "This node has lost its database. Connect again shortly.")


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
        self.rooms: dict[str, Room] = {}
        self.watchers = 0
        self.pulse = Pulse(store)
        self.gathering = Gathering()
        # Why every stream must end, while there is such a reason.
        self.ending: tuple[str, str] | None = None
        self._idle_seconds = idle_seconds
        self._opening: dict[str, asyncio.Task[Room]] = {}
        self._incoming: dict[asyncio.Timeout, Grant] = {}
        loops = [self._tick(), self._settle_doubts(), self.pulse.take()]
        if store.shared:
            peers = Peers(self)
            loops += [peers.poll(), peers.heed_hints()]
        self._tasks = [asyncio.create_task(loop) for loop in loops]

    async def _open(self, encounter_id: str) -> Room:
        try:
            row = await self.store.encounter(encounter_id)
            if row is None:
                raise unknown_encounter()
            room = Room(self.store, self.gathering, row)
            await room.load()
            # A deletion during the load would have found no room to mark.
            if await self.store.encounter(encounter_id) != row:
                raise unknown_encounter()
            self.rooms[encounter_id] = room
            return room
        finally:
            del self._opening[encounter_id]

    async def room(self, grant: Grant, encounter_id: str) -> Room:
        """An encounter that the token is good for. With other nodes about, it may be behind the store."""
        grant.check_encounter(encounter_id)
        room = self.rooms.get(encounter_id)
        if room is None or room.deleted:
            if len(encounter_id) > 64 or not encounter_id.isalnum():
                raise unknown_encounter()
            if encounter_id not in self._opening:
                self._opening[encounter_id] = asyncio.create_task(self._open(encounter_id))
            room = await asyncio.shield(self._opening[encounter_id])
        room.used = time.monotonic()
        return room

    async def current(self, grant: Grant, encounter_id: str) -> Room:
        """As `room`, with all that has been acknowledged anywhere."""
        room = await self.room(grant, encounter_id)
        if self.store.shared or room.unsure:
            await room.catch_up()
        return room

    async def delete(self, encounter_id: str) -> None:
        """Removes an encounter, and ends its streams and tokens, even if the caller gives up."""

        async def whole() -> None:
            await self.store.delete(encounter_id)
            if room := self.rooms.pop(encounter_id, None):
                room.deleted = True
                room.wake()
            await self.participants_changed(encounter_id)

        await asyncio.shield(whole())

    async def participants_changed(self, encounter_id: str) -> None:
        await self.access.refresh(encounter_id)
        if room := self.rooms.get(encounter_id):
            room.wake()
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

    def streamed(self) -> set[str]:
        """The encounters that have a stream open."""
        watched = {room.id for room in self.rooms.values() if room.watchers}
        return watched | {grant.encounter_id for grant in self._incoming.values() if grant.encounter_id}

    async def _settle_doubts(self) -> None:
        """A write that failed may have been stored all the same, and watchers must not miss it."""
        while True:
            await asyncio.sleep(POLL_SECONDS)
            for room in [room for room in self.rooms.values() if room.unsure and not room.deleted]:
                with contextlib.suppress(Refusal):
                    await room.catch_up()

    async def _tick(self) -> None:
        """One timer serves every stream's heartbeat, and drops idle encounters from memory."""
        while True:
            await asyncio.sleep(min(self.heartbeat_seconds, self._idle_seconds) / 5)
            if self.store.shared and self.ending is not _STOPPING:
                # Other nodes may be playing on, and heartbeats would pass an old view off as the present one.
                self.ending = _CUT_OFF if self.pulse.lost else None
            now = time.monotonic()
            for room in list(self.rooms.values()):
                room.wake()
                # A room loaded anew during a commit would stay behind the log.
                if room.watchers or room.writing:
                    room.used = now
                elif room.deleted or now - room.used > self._idle_seconds:
                    del self.rooms[room.id]
            self.access.forget_all_but(self.rooms)

    def end_watches(self) -> None:
        self.ending = _STOPPING
        self._interrupt()
        for room in self.rooms.values():
            room.wake()

    @property
    def healthy(self) -> bool:
        return self.pulse.healthy and not self.ending

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await self.store.close()
