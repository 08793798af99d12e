"""Stores a log that was played elsewhere: an imported one, or the beginning of a fork."""

import pickle
import secrets
from collections.abc import Iterator, Sequence
from functools import partial
from typing import IO

from turnlog.v1.event_pb2 import Event, Parent
from turnlog.v1.log_pb2 import StoredRevision
from turnlog_service.audit.fork import ForkRewriter
from turnlog_service.audit.replay import ArchiveFold
from turnlog_service.audit.verify import Checked, Verifier
from turnlog_service.dice.sources import CommittedSeeds
from turnlog_service.encounter import limits
from turnlog_service.encounter.decide import Decision
from turnlog_service.encounter.replay import Replay, restores
from turnlog_service.encounter.state import Encounter
from turnlog_service.log import chain
from turnlog_service.log.streams import ReadRevision, RevisionRow, StreamRow
from turnlog_service.refusal import invalid, over_limit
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
from turnlog_service.systems import registry
from turnlog_service.views.cache import ViewCache
from turnlog_service.views.knowledge import GAME_MASTER, SPECTATOR


class _Copy:
    """Rows wait in a file until all of them are known to be good."""

    def __init__(self, request: RequestId, account_id: str, spool: IO[bytes]) -> None:
        self.id = request.derived_id()
        self.row = StreamRow(self.id, "", now_ms(), secrets.token_bytes(32), account_id)
        self.end = Point(Encounter())
        self._request, self._spool = request, spool

    def add(self, state: Encounter, first: Event, head: bytes, body: bytes) -> None:
        self.end = self.end.after(state, head, body)
        number = self.end.revision
        # No sender has an empty id, so no later request can collide with these keys.
        key, digest = (self._request.key, self._request.digest) if number == 1 else (f":{number}", b"")
        pickle.dump(
            (self.id, number, key, digest, restores(first), head, body, chain.checksum(head, body)),
            self._spool,
        )

    def _rows(self) -> Iterator[RevisionRow]:
        self._spool.seek(0)
        for _ in range(self.end.revision):
            yield RevisionRow(*pickle.load(self._spool))

    async def store_in(self, node: Node, system_id: str) -> None:
        row, end = self.row._replace(system_id=system_id), self.end
        await quota.check_room(node.store, row.account_id, more_logs=1, more_bytes=end.size)
        also = indexes.statements(row, Point(Encounter()), end.state, end.size)
        await node.store.streams.create(row, self._rows(), *also)
        if end.revision >= SNAPSHOT_EVERY:
            await History(node.store, row, reducer_for(row), node.lane(row.id)).keep_snapshot(end)


def check_importable(verifier: Verifier) -> None:
    if not verifier.header.complete:
        cause = f"A {verifier.header.audience}'s archive lacks the secret events."
        raise invalid("ARCHIVE_REDACTED", cause, "Import the game master's.")


def _check_size(state: Encounter) -> None:
    # The request that fills a log may pass the limit, and so may the one that ends it.
    if state.sequence > limits.MAX_EVENTS + 2 * limits.MAX_EVENTS_IN_REQUEST:
        raise over_limit(
            f"An encounter may hold at most {limits.MAX_EVENTS:,} events.", "This archive has more."
        )
    if len(state.fight.combatants) > limits.MAX_COMBATANTS:
        raise over_limit(
            f"An encounter may have at most {limits.MAX_COMBATANTS:,} combatants.", "This has more."
        )


async def import_archive(node: Node, request: RequestId, account_id: str, verifier: Verifier) -> None:
    fold, lane = ArchiveFold(verifier), node.lane(request.derived_id())
    with spooled() as spool:
        copy = _Copy(request, account_id, spool)

        def observe(checked: Checked) -> None:
            revision, entries = checked.sealed, checked.sealed.entries
            fold.apply(revision)
            _check_size(fold.state)
            body = StoredRevision(
                events=[entry.stored for entry in entries],
                salts=b"".join(entry.salt for entry in entries),
                public_record=revision.public_record,
            )
            copy.add(fold.state, entries[0].event, revision.head, body.SerializeToString())

        async for _ in lane.in_slices(verifier.steps(observe)):
            pass
        if verifier.created.campaign:
            raise invalid(
                "FIGHT_ONLY", "This is a campaign's log without its fights.", "Import its whole archive."
            )
        system_id = verifier.created.system_id
        if not system_id.isprintable() or not 0 < len(system_id) <= limits.MAX_NAME:
            raise invalid("UNKNOWN_SYSTEM", "The archive names no system.", "Get a fresh export.")
        for caller in (GAME_MASTER, SPECTATOR) if system_id in registry.installed() else ():
            await lane.run(partial(fold.view, caller))
        await copy.store_in(node, system_id)


async def fork_log(
    node: Node, request: RequestId, account_id: str, old: LiveEncounter, parent: Parent, name: str
) -> None:
    replay = Replay(old.rules.system, await node.store.streams.restored(old.id, 0, parent.revision))
    with spooled() as spool:
        copy = _Copy(request, account_id, spool)
        rewriter = ForkRewriter(
            copy.id, name, parent, CommittedSeeds(copy.row.master_seed, node.store.run, new_id)
        )
        views = ViewCache(old.rules, copy.id)

        def take(page: Sequence[ReadRevision]) -> Iterator[None]:
            for _, _, body, _ in page:
                events = list(events_of(body))
                rewriter.rewrite(events)
                draft = sealed(copy.row, copy.end, Decision(events, replay.apply(events)), views)
                copy.add(draft.state, events[0], draft.head, draft.body)
                yield

        async for page in old.history.pages(0, parent.revision):
            async for _ in old.lane.in_slices(take(page)):
                pass
        await copy.store_in(node, old.row.system_id)
