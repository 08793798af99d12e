"""Reads one encounter's past from the store."""

import asyncio
import logging
from collections.abc import AsyncIterator, Hashable, Mapping, Sequence

from msgspec import Struct

from turnlog.v1.log_pb2 import ParsedRevision, Revision
from turnlog_service.encounter.replay import Replay, evolve
from turnlog_service.encounter.state import Caller, Encounter
from turnlog_service.encounter.system import System
from turnlog_service.log import chain, snapshots
from turnlog_service.log.store import EncounterRow, Link, Store
from turnlog_service.refusal import Code, Refusal, not_found
from turnlog_service.views.history import Change, disclose
from turnlog_service.views.turn_order import audience

_log = logging.getLogger(__name__)

# Revisions that are read and folded before other tables get their turn.
PAGE = 64


def unknown_encounter() -> Refusal:
    return not_found("UNKNOWN_ENCOUNTER", "There is no encounter with that id. Check it against the list.")


class Committed(Struct):
    """A stored revision, with the states around it. Each audience's copy is made once."""

    _system: System
    before: Encounter
    after: Encounter
    _past: Mapping[int, Encounter]
    head: bytes
    body: bytes
    _changes: list[Change] = []
    _shown: dict[Hashable, Revision] = {}

    def changes(self) -> list[Change]:
        if not self._changes:
            events = ParsedRevision.FromString(self.body).events[:]
            evolve(self._system, self.before, events, self._past, lambda *c: self._changes.append(Change(*c)))
        return self._changes

    def shown_to(self, caller: Caller) -> Revision:
        key = audience(caller)
        if key not in self._shown:
            events = disclose(caller, self.changes(), chain.digests_of(self.body))
            self._shown[key] = Revision(revision=self.after.revision, head=self.head.hex(), events=events)
        return self._shown[key]


class History:
    def __init__(self, store: Store, row: EncounterRow, system: System) -> None:
        self._store = store
        self._row = row
        self._system = system

    async def _unreadable(self, revision: int) -> Refusal:
        # A deletion takes revisions away from under a reader.
        if await self._store.encounter(self._row.id) != self._row:
            return unknown_encounter()
        _log.error("A log is damaged", extra={"fields": {"encounter": self._row.id, "revision": revision}})
        message = f"Revision {revision} is damaged or missing. Restore it from a backup or archive."
        return Refusal(Code.DATA_LOSS, "LOG_DAMAGED", message)

    async def check(self, page: Sequence[Link], after: int) -> None:
        for revision, head, body, checksum in page:
            after += 1
            if revision != after or chain.checksum(head, body) != checksum:
                raise await self._unreadable(after)

    async def pages(self, after: int, through: int) -> AsyncIterator[Sequence[Link]]:
        """The stored revisions in a range, each checked for damage."""
        while after < through:
            page = await self._store.read(self._row.id, after, min(PAGE, through - after))
            if not page:
                raise await self._unreadable(after + 1)
            await self.check(page, after)
            after += len(page)
            yield page
            await asyncio.sleep(0)

    async def _fold_from(self, at_most: int, through: int) -> tuple[Replay, bytes]:
        """A fold from the latest snapshot that no undo up to `through` reaches behind."""
        while True:
            stored = await self._store.snapshot(self._row.id, at_most)
            start = stored[0] if stored else 0
            targets = await self._store.restored(self._row.id, start, through)
            earliest = min(targets, default=start)
            decoded = snapshots.decode(stored[1]) if stored and earliest >= start else None
            if decoded or not stored:
                state, head = decoded or (None, chain.GENESIS)
                return Replay(self._system, targets, state), head
            at_most = min(earliest, start - 1)

    async def _fold_to(self, revision: int, through: int) -> tuple[Replay, bytes]:
        fold, head = await self._fold_from(revision, through)
        apply, parse = fold.apply, ParsedRevision.FromString
        async for page in self.pages(fold.state.revision, revision):
            for link in page:
                apply(parse(link[2]).events[:])
            head = page[-1][1]
        return fold, head

    async def at(self, revision: int) -> tuple[Encounter, bytes]:
        """The state and the chain's head after a revision that exists."""
        fold, head = await self._fold_to(revision, revision)
        return fold.state, head

    async def revisions(self, after: int, through: int) -> AsyncIterator[Committed]:
        fold, _ = await self._fold_to(after, through)
        async for page in self.pages(after, through):
            for _, head, body, _ in page:
                before, events = fold.state, ParsedRevision.FromString(body).events[:]
                yield Committed(self._system, before, fold.apply(events), fold.past, head, body)
