"""One live encounter: its commands are decided one at a time, and its state never runs ahead of the log."""

import asyncio
import secrets
import time
from collections import deque
from collections.abc import AsyncIterator, Hashable, Sequence
from functools import partial

from turnlog.v1.command_pb2 import Command
from turnlog.v1.view_pb2 import View
from turnlog_service.encounter.decide import decide
from turnlog_service.encounter.state import Caller, Encounter
from turnlog_service.encounter.table import Table
from turnlog_service.encounter.undo import needs_past
from turnlog_service.log import chain, snapshots
from turnlog_service.log.store import Conflict, EncounterRow, RevisionRow, Store
from turnlog_service.refusal import Code, Refusal, not_found, not_now, quoted
from turnlog_service.runtime.history import Committed, History
from turnlog_service.runtime.requests import RequestId
from turnlog_service.systems import registry
from turnlog_service.views.turn_order import Viewer, audience

_RECENT = 16
_MAX_AUDIENCES = 64


def new_id() -> str:
    """Opaque, so that ids say nothing of what lies between them."""
    return secrets.token_hex(6)


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def unknown_encounter() -> Refusal:
    return not_found("UNKNOWN_ENCOUNTER", "There is no encounter with that id. Check it against the list.")


class Room:
    def __init__(self, store: Store, row: EncounterRow) -> None:
        self.id = row.id
        self.row = row
        self.system = registry.for_replay(row.system_id)
        self.history = History(store, row.id, self.system)
        self.state = Encounter()
        self.head = chain.GENESIS
        self.watchers = 0
        self.used = time.monotonic()
        self.deleted = False
        # A write failed in a way that leaves open whether it was stored.
        self.unsure = False
        self._store = store
        self._lock = asyncio.Lock()
        self._recent: deque[Committed] = deque(maxlen=_RECENT)
        self._sleepers: list[asyncio.Future[None]] = []
        self._viewers: dict[Hashable, Viewer] = {}
        self._views: dict[Hashable, View] = {}

    async def load(self) -> None:
        self.state, self.head = await self.history.at(max(1, await self._store.latest(self.id)))

    def check_playable(self) -> None:
        if self.system is registry.STAND_IN:
            message = (
                f"The system {quoted(self.row.system_id)} is not installed. Install its plug-in, or export."
            )
            raise not_now("SYSTEM_MISSING", message)

    def view(self, caller: Caller) -> View:
        """The present view, built once for each audience."""
        key = audience(caller)
        view = self._views.get(key)
        if view is None:
            self.check_playable()
            if key not in self._viewers:
                if len(self._viewers) >= _MAX_AUDIENCES:
                    self._viewers.clear()
                self._viewers[key] = Viewer(self.system, self.id, caller)
            view = self._views[key] = self._viewers[key].view(self.state, self.head)
        return view

    def view_of(self, caller: Caller, state: Encounter, head: bytes) -> View:
        if state is self.state:
            return self.view(caller)
        self.check_playable()
        return Viewer(self.system, self.id, caller).view(state, head)

    def recent(self, revision: int) -> Committed | None:
        back = self.state.revision - revision
        return self._recent[-1 - back] if 0 <= back < len(self._recent) else None

    async def at(self, revision: int) -> tuple[Encounter, bytes]:
        if revision == self.state.revision:
            return self.state, self.head
        committed = self.recent(revision)
        return (committed.after, committed.head) if committed else await self.history.at(revision)

    async def revisions(self, after: int, through: int) -> AsyncIterator[Committed]:
        while after < through and (committed := self.recent(after + 1)):
            after += 1
            yield committed
        if after < through:
            async for committed in self.history.revisions(after, through):
                yield committed

    def changed(self) -> asyncio.Future[None]:
        """Completes at the next `wake`."""
        sleeper = asyncio.get_running_loop().create_future()
        self._sleepers.append(sleeper)
        return sleeper

    def wake(self) -> None:
        sleepers, self._sleepers = self._sleepers, []
        for sleeper in sleepers:
            if not sleeper.done():
                sleeper.set_result(None)

    def _publish(self, committed: Committed) -> None:
        # A catch-up can read a revision between its commit and its writer's wake-up.
        if committed.after.revision != self.state.revision + 1:
            return
        self.state, self.head = committed.after, committed.head
        self._recent.append(committed)
        self._views = {}
        if self._sleepers:
            self.wake()

    async def catch_up(self) -> bool:
        """Takes in what the store holds beyond this node's state. Says whether there was anything."""
        known, latest = self.state.revision, await self._store.latest(self.id)
        if not latest:
            self.deleted = True
            self.wake()
            raise unknown_encounter()
        async for committed in self.revisions(known, latest):
            self._publish(committed)
        self.unsure = False
        return latest > known

    def _stored(self, committed: Committed, outcome: asyncio.Future[None]) -> None:
        """Runs even if the caller has given up, so that a commit always reaches the watchers."""
        self._lock.release()
        if error := outcome.exception():
            self.unsure = self.unsure or not isinstance(error, Conflict)
            return
        self._publish(committed)
        if committed.after.revision % snapshots.SNAPSHOT_EVERY == 0:
            state = snapshots.encode(committed.after, committed.head)
            self._store.keep_snapshot(self.id, committed.after.revision, state)

    async def _commit(self, caller: Caller, request: RequestId, commands: Sequence[Command]) -> Committed:
        await self._lock.acquire()
        try:
            before, head = self.state, self.head
            restores = needs_past(before, commands)
            past = {restores: (await self.at(restores))[0]} if restores else {}
            table = Table(self.system, before, caller, self.row.master_seed, now_ms(), new_id)
            after = decide(table, commands, past)
            body, head = chain.seal(head, after.revision, table.events)
            checksum = chain.checksum(head, body)
            row = RevisionRow(
                self.id, after.revision, request.key, request.digest, restores, head, body, checksum
            )
            stored = self._store.append(row)
        except BaseException:
            self._lock.release()
            raise
        committed = Committed(self.system, before, after, table.events, past, head, body)
        stored.add_done_callback(partial(self._stored, committed))
        await asyncio.shield(stored)
        return committed

    async def submit(self, caller: Caller, request: RequestId, commands: Sequence[Command]) -> Committed:
        """Decides first and looks for a repeat only on failure: the store's unique keys make that safe."""
        self.check_playable()
        while True:
            seen = self.state.revision
            try:
                return await self._commit(caller, request, commands)
            except (Conflict, Refusal) as failure:
                if isinstance(failure, Refusal) and failure.code == Code.UNAVAILABLE:
                    raise
                first = await self._store.request(self.id, request.key)
                behind = await self.catch_up()
                if first:
                    request.check_repeats(first[1])
                    return await anext(self.revisions(first[0] - 1, first[0]))
                if not behind and (isinstance(failure, Refusal) or seen == self.state.revision):
                    raise
