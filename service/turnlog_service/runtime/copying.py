"""Stores a log that was played elsewhere: an imported one, or the beginning of a fork.

A worker makes its rows, which wait in a spool of the server's until all of them are known to be good.
"""

import pickle
import secrets
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import IO, NamedTuple

from turnlog.v1.event_pb2 import Event, Parent
from turnlog_service import games
from turnlog_service.audit.fork import ForkRewriter
from turnlog_service.dice.sources import CommittedSeeds
from turnlog_service.encounter.engine.decide import Decision
from turnlog_service.encounter.engine.replay import Replay, restores
from turnlog_service.encounter.state import Encounter
from turnlog_service.log import chain
from turnlog_service.log.database import Statement
from turnlog_service.log.store import Store
from turnlog_service.log.streams import RevisionRow, StreamRow
from turnlog_service.pool import Payer, callback
from turnlog_service.runtime import indexes, quota
from turnlog_service.runtime.campaign import reducer_for
from turnlog_service.runtime.encounter import (
    events_of,
    new_id,
    now_ms,
    sealed,
)
from turnlog_service.runtime.history import SNAPSHOT_EVERY, StateAt
from turnlog_service.runtime.node import Node
from turnlog_service.runtime.requests import RequestId
from turnlog_service.runtime.spool import spooled
from turnlog_service.runtime.stored_log import StoredLog, long_cap
from turnlog_service.systems import registry
from turnlog_service.views.cache import ViewCache

_PIECE_BYTES = 2**18
_MOST_SNAPSHOT_BYTES = 16 * 2**20
_FORKING = long_cap("A fork", "Fork at an earlier revision, or start anew with the survivors.")


def new_row(stream_id: str, account_id: str) -> StreamRow:
    return StreamRow(stream_id, "", now_ms(), secrets.token_bytes(32), account_id)


def copied_key(revision: int) -> str:
    """No sender has an empty id, so no later request can collide with this request key."""
    return f":{revision}"


class Rows:
    """A worker's end of the spool. `append` takes its next bytes, and how many there are to store so far."""

    def __init__(self, append: Callable[[bytes, int], None]) -> None:
        self._append, self._waiting = append, bytearray()
        self.position = self.to_store = 0

    @classmethod
    def into(cls, spool: IO[bytes], store: Store, account_id: str) -> "Rows":
        async def append(data: bytes, to_store: int) -> None:
            """What cannot fit is refused without being read to its end."""
            await quota.check_room(store, account_id, more_bytes=to_store)
            spool.write(data)

        return cls(callback(append))

    def add(self, row: RevisionRow) -> None:
        self._waiting += (data := pickle.dumps(tuple(row)))
        self.position += len(data)
        self.to_store += len(row.body)
        if len(self._waiting) >= _PIECE_BYTES:
            self.flush()

    def flush(self) -> None:
        while self._waiting:
            self._append(bytes(self._waiting[: 2 * _PIECE_BYTES]), self.to_store)
            del self._waiting[: 2 * _PIECE_BYTES]


class Spooled(NamedTuple):
    """A whole log that waits in a spool, with what is to be stored beside it."""

    row: StreamRow
    start: int
    revisions: int
    size: int
    also: Sequence[Statement]
    # Of its end, or empty.
    snapshot: bytes

    def _rows(self, spool: IO[bytes]) -> Iterator[RevisionRow]:
        spool.seek(self.start)
        for _ in range(self.revisions):
            yield RevisionRow(*pickle.load(spool))

    async def store_in(self, store: Store, spool: IO[bytes], time_ms: int, *more: Statement) -> None:
        await quota.check_room(store, self.row.account_id, more_logs=1, more_bytes=self.size)
        await store.streams.create(
            self.row._replace(created_ms=time_ms), self._rows(spool), *self.also, *more
        )
        if self.snapshot:
            store.streams.keep_snapshot(self.row.id, self.revisions, self.snapshot)


class Copy:
    """A log that a worker is making."""

    def __init__(self, row: StreamRow, rows: Rows | None, request: RequestId | None) -> None:
        """A repeat of `request` finds this log. With no `rows`, it is not to be stored."""
        self.row, self.end = row, StateAt(Encounter())
        self._request, self._rows, self._start = request, rows, rows.position if rows else 0

    def add(self, state: Encounter, first: Event, head: bytes, body: bytes) -> None:
        self.end = self.end.after(state, head, body)
        number, request = self.end.revision, self._request
        key, digest = (request.key, request.digest) if request and number == 1 else (copied_key(number), b"")
        if self._rows:
            checksum = chain.checksum(head, body)
            self._rows.add(
                RevisionRow(self.row.id, number, key, digest, restores(first), head, body, checksum)
            )

    def spooled(self) -> Spooled:
        assert self._rows
        self._rows.flush()
        # Without its campaign, the fight is not marked as unreported. Whoever stores the campaign sees to
        # that.
        alone, end = self.row._replace(campaign_id=""), self.end
        also = indexes.statements(alone, StateAt(Encounter()), end.state, end.size)
        # A campaign may have many fights, and most are never opened again.
        wanted = end.revision >= SNAPSHOT_EVERY and not self.row.campaign_id
        snapshot = reducer_for(alone).snapshots.encode(end) if wanted else b""
        fitting = snapshot if len(snapshot) <= _MOST_SNAPSHOT_BYTES else b""
        return Spooled(self.row, self._start, end.revision, end.size, also, fitting)


def _forked(old: StoredLog, copy: Copy, parent: Parent, name: str, run: str) -> Spooled:
    row, replay = copy.row, Replay(registry.for_replay(old.row.system_id), old.targets())
    rewriter = ForkRewriter(row.id, name, parent, CommittedSeeds(row.master_seed, run, new_id))
    views: ViewCache | None = None
    for _, _, body, _ in old.revisions():
        events = list(events_of(body))
        rewriter.rewrite(events)
        state = replay.apply(events)
        views = views or ViewCache(games.rules_of(state.fight), row.id)
        draft = sealed(row, copy.end, Decision(events, state), views)
        copy.add(draft.state, events[0], draft.head, draft.body)
    return copy.spooled()


async def fork_log(
    node: Node, payer: Payer, request: RequestId, old: StreamRow, parent: Parent, name: str
) -> None:
    """The fork is the payer's."""
    store, row = node.store, new_row(request.derived_id(), payer.account_id)._replace(system_id=old.system_id)
    with spooled() as spool:
        copy = Copy(row, Rows.into(spool, store, row.account_id), request)
        work = partial(_forked, StoredLog.of(node, old, parent.revision), copy, parent, name, store.run)
        fork = await node.pool.run(payer, _FORKING, work)
        await fork.store_in(store, spool, now_ms())
