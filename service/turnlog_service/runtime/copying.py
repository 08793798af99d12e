"""Stores a log that was played elsewhere: an imported one, or the beginning of a fork."""

import pickle
import secrets
from collections.abc import Iterator, Sequence
from typing import IO, NamedTuple

from turnlog.v1.event_pb2 import Event, Parent
from turnlog_service.audit.fork import ForkRewriter
from turnlog_service.dice.sources import CommittedSeeds
from turnlog_service.encounter.decide import Decision
from turnlog_service.encounter.replay import Replay, restores
from turnlog_service.encounter.state import Encounter
from turnlog_service.log import chain
from turnlog_service.log.database import Statement
from turnlog_service.log.store import Store
from turnlog_service.log.streams import ReadRevision, RevisionRow, StreamRow
from turnlog_service.runtime import indexes, quota
from turnlog_service.runtime.campaign import reducer_for
from turnlog_service.runtime.encounter import (
    LiveEncounter,
    events_of,
    new_id,
    now_ms,
    sealed,
)
from turnlog_service.runtime.history import SNAPSHOT_EVERY, History, Point
from turnlog_service.runtime.node import Node
from turnlog_service.runtime.requests import RequestId
from turnlog_service.runtime.spool import spooled
from turnlog_service.views.cache import ViewCache


def new_row(stream_id: str, account_id: str) -> StreamRow:
    return StreamRow(stream_id, "", now_ms(), secrets.token_bytes(32), account_id)


def copied_key(revision: int) -> str:
    """No sender has an empty id, so no later request can collide with this request key."""
    return f":{revision}"


class Spooled(NamedTuple):
    """A whole log that waits in a file, with what is to be stored beside it."""

    row: StreamRow
    file: IO[bytes]
    start: int
    revisions: int
    also: Sequence[Statement]

    def _rows(self) -> Iterator[RevisionRow]:
        self.file.seek(self.start)
        for _ in range(self.revisions):
            yield RevisionRow(*pickle.load(self.file))

    async def store_in(self, store: Store, time_ms: int, *more: Statement) -> None:
        await store.streams.create(self.row._replace(created_ms=time_ms), self._rows(), *self.also, *more)


class Copy:
    """Rows wait in a file until all of them are known to be good."""

    def __init__(self, row: StreamRow, spool: IO[bytes], request: RequestId | None) -> None:
        """A repeat of `request` finds this log."""
        self.row, self.end = row, Point(Encounter())
        self._request, self._spool, self._start = request, spool, spool.tell()

    def add(self, state: Encounter, first: Event, head: bytes, body: bytes) -> None:
        self.end = self.end.after(state, head, body)
        number, request = self.end.revision, self._request
        key, digest = (request.key, request.digest) if request and number == 1 else (copied_key(number), b"")
        pickle.dump(
            (self.row.id, number, key, digest, restores(first), head, body, chain.checksum(head, body)),
            self._spool,
        )

    def spooled(self) -> Spooled:
        # Without its campaign, the fight is not marked as unreported. Whoever stores the campaign sees to
        # that.
        alone, end = self.row._replace(campaign_id=""), self.end
        also = indexes.statements(alone, Point(Encounter()), end.state, end.size)
        return Spooled(self.row, self._spool, self._start, end.revision, also)

    async def store_in(self, node: Node, *more: Statement) -> None:
        row, end = self.row, self.end
        await quota.check_room(node.store, row.account_id, more_logs=1, more_bytes=end.size)
        await self.spooled().store_in(node.store, now_ms(), *more)
        if end.revision >= SNAPSHOT_EVERY:
            await History(node.store, row, reducer_for(row), node.lane(row.id)).keep_snapshot(end)


async def fork_log(
    node: Node, request: RequestId, account_id: str, old: LiveEncounter, parent: Parent, name: str
) -> None:
    replay = Replay(old.rules.system, await node.store.streams.restored(old.id, 0, parent.revision))
    with spooled() as spool:
        row = new_row(request.derived_id(), account_id)._replace(system_id=old.row.system_id)
        copy = Copy(row, spool, request)
        rewriter = ForkRewriter(row.id, name, parent, CommittedSeeds(row.master_seed, node.store.run, new_id))
        views = ViewCache(old.rules, row.id)

        def take(page: Sequence[ReadRevision]) -> Iterator[None]:
            for _, _, body, _ in page:
                events = list(events_of(body))
                rewriter.rewrite(events)
                draft = sealed(row, copy.end, Decision(events, replay.apply(events)), views)
                copy.add(draft.state, events[0], draft.head, draft.body)
                yield

        async for page in old.history.pages(0, parent.revision):
            async for _ in old.lane.in_slices(take(page)):
                pass
        await copy.store_in(node)
