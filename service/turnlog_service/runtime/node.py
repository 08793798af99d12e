"""One server's live encounters."""

import asyncio
import contextlib
import time

from turnlog_service.log.store import Store
from turnlog_service.refusal import Refusal
from turnlog_service.runtime.access import Access, Grant
from turnlog_service.runtime.room import Room, unknown_encounter

HEARTBEAT_SECONDS = 15.0
IDLE_SECONDS = 600.0


class Node:
    def __init__(self, store: Store, owner_token: str, heartbeat_seconds: float = HEARTBEAT_SECONDS) -> None:
        self.store = store
        self.access = Access(store, owner_token)
        self.heartbeat_seconds = heartbeat_seconds
        self.rooms: dict[str, Room] = {}
        self.watchers = 0
        self.stopping = False
        self.healthy = True
        self._opening: dict[str, asyncio.Task[Room]] = {}
        self._ticker = asyncio.create_task(self._tick())

    async def _open(self, encounter_id: str) -> Room:
        try:
            row = await self.store.encounter(encounter_id)
            if row is None:
                raise unknown_encounter()
            room = Room(self.store, row)
            await room.load()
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

    async def participants_changed(self, encounter_id: str) -> None:
        await self.access.refresh(encounter_id)
        if room := self.rooms.get(encounter_id):
            room.wake()

    async def _tick(self) -> None:
        """One timer serves every stream's heartbeat, and drops idle encounters from memory."""
        while True:
            await asyncio.sleep(self.heartbeat_seconds / 5)
            for room in list(self.rooms.values()):
                if room.unsure:
                    with contextlib.suppress(Refusal):
                        await room.catch_up()
                if room.watchers:
                    room.used = time.monotonic()
                    room.wake()
                elif room.deleted or time.monotonic() - room.used > IDLE_SECONDS:
                    self.rooms.pop(room.id, None)

    def end_watches(self) -> None:
        self.stopping = True
        for room in self.rooms.values():
            room.wake()

    async def close(self) -> None:
        self._ticker.cancel()
        await self.store.close()
