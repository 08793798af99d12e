"""Stores the archive of a fight or of a campaign, once all of it is verified."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress
from hashlib import sha256
from typing import IO

from turnlog.v1.campaign_pb2 import CampaignImported
from turnlog.v1.log_pb2 import StoredRevision
from turnlog_service.audit.archive import Header
from turnlog_service.audit.campaign import OWN_FILE, CampaignLog, CampaignVerifier, file_of
from turnlog_service.audit.importable import ImportFold
from turnlog_service.audit.verify import Checked, Verifier
from turnlog_service.campaign.fights import needs_report
from turnlog_service.encounter.decide import enact
from turnlog_service.encounter.state import Caller
from turnlog_service.encounter.table import Table
from turnlog_service.log.database import Conflict, Statement
from turnlog_service.log.directory import Listing, unreported_statement
from turnlog_service.log.streams import CAMPAIGN, StreamRow
from turnlog_service.refusal import Refusal, invalid
from turnlog_service.runtime import quota, reporting
from turnlog_service.runtime.access import Grant
from turnlog_service.runtime.campaign import book_of, with_book
from turnlog_service.runtime.copying import Copy, Spooled, copied_key, new_row
from turnlog_service.runtime.encounter import context_for, now_ms, sealed
from turnlog_service.runtime.node import Node
from turnlog_service.runtime.requests import RequestId
from turnlog_service.runtime.spool import spooled
from turnlog_service.views.cache import ViewCache

# On a shared store, another node may still be at work on an import that stored a fight this recently.
_UNDER_WAY_MS = 3_600_000


def check_importable(header: Header) -> None:
    if not header.complete:
        cause = f"A {header.audience}'s archive lacks the secret events."
        raise invalid("ARCHIVE_REDACTED", cause, "Import the game master's.")


class _ImportedLog(Copy):
    def __init__(
        self, row: StreamRow, spool: IO[bytes], verifier: Verifier, request: RequestId | None
    ) -> None:
        super().__init__(row, spool, request)
        self.fold, self._verifier = ImportFold(verifier), verifier
        # The last revision that a campaign would have to be told of.
        self.changed_at = 0

    def _take(self, checked: Checked) -> None:
        revision, entries, before = checked.sealed, checked.sealed.entries, self.end.state.fight
        state = self.fold.apply(revision)
        body = StoredRevision(
            events=[entry.stored for entry in entries],
            salts=b"".join(entry.salt for entry in entries),
            public_record=revision.public_record,
        )
        self.add(state, entries[0].event, revision.head, body.SerializeToString())
        if needs_report(before, state.fight):
            self.changed_at = revision.revision

    def steps(self) -> Iterator[int]:
        """Each gives the bytes that there are to store so far."""
        for _ in self._verifier.steps(self._take):
            yield self.end.size
        self.row = self.row._replace(system_id=self._verifier.created.system_id)


async def _verify_within_quota(node: Node, request: RequestId, account_id: str, sizes: Iterator[int]) -> None:
    """An archive that cannot fit is refused without being read to its end."""
    checked = 0
    async for steps in node.lane(request.derived_id()).in_slices(sizes):
        if steps[-1] > 2 * checked:
            await quota.check_room(node.store, account_id, more_bytes=(checked := steps[-1]))


async def import_fight(node: Node, grant: Grant, request: RequestId, verifier: Verifier) -> None:
    await quota.check_room(node.store, grant.account_id, more_logs=1)
    with spooled() as spool:
        log = _ImportedLog(new_row(request.derived_id(), grant.account_id), spool, verifier, request)
        await _verify_within_quota(node, request, grant.account_id, log.steps())
        if verifier.created.campaign:
            cause = "This is a campaign's log without its fights."
            raise invalid("FIGHT_ONLY", cause, "Import the whole ZIP file that it came in.")
        await log.store_in(node)


async def _was_played(node: Node, fight: Listing) -> bool:
    return await node.store.streams.repeat(fight.row.id, copied_key(fight.revision)) is None


async def _remove_leftovers(node: Node, account_id: str) -> list[Listing]:
    """Removes the fights of imports that stopped before their campaign was stored. Gives those that stay."""
    found, staying = await node.store.directory.without_their_campaign(account_id), []
    recent = now_ms() - _UNDER_WAY_MS
    under_way = {one.row.campaign_id for one in found if node.store.shared and one.row.created_ms > recent}
    for fight in found:
        if fight.row.campaign_id in under_way or await _was_played(node, fight):
            staying.append(fight)
        else:
            await node.delete(fight.row._replace(campaign_id=""))
    return staying


class CampaignImport:
    """The fights are stored first, and the campaign last. So a campaign never lacks a fight, and a repeat
    after a crash finds no campaign and begins again."""

    def __init__(self, node: Node, grant: Grant, request: RequestId, archive: CampaignVerifier) -> None:
        self._node, self._grant, self._request, self._archive = node, grant, request, archive
        self._id = request.derived_id()
        # Those of its fights that an earlier attempt has stored, by id.
        self._stored: dict[str, Listing] = {}
        self._campaign: _ImportedLog
        self._fights: list[Spooled] = []
        self._size = 0
        # They go into the campaign's commit, since a mark without a campaign would be taken as dealt with.
        self._unreported: list[Statement] = []

    def _new_id(self, file: str) -> str:
        return sha256(self._id.encode() + self._request.digest + file.encode()).hexdigest()[:16]

    def _fight_steps(self, verifier: CampaignLog, spool: IO[bytes]) -> Iterator[int]:
        assert verifier.listing
        row = new_row(self._new_id(verifier.file), self._grant.account_id)._replace(campaign_id=self._id)
        log, stored = _ImportedLog(row, spool, verifier, None), self._stored.get(row.id)
        for size in log.steps():
            yield self._size + (0 if stored else size)
        revision = stored.revision if stored else log.end.revision
        if log.changed_at > verifier.listing.revision or revision > log.end.revision:
            self._unreported.append(unreported_statement(row, revision))
        if not stored:
            self._fights.append(log.spooled())
            self._size += log.end.size

    def _note_new_ids(self, caller: Caller) -> None:
        log, imported = self._campaign, CampaignImported()
        state, rules = log.end.state, log.fold.rules
        for key, record in book_of(state).fights.items():
            (imported.encounter_ids if record.known else imported.prepared_ids)[key] = self._new_id(
                file_of(key)
            )
        context = context_for(self._node.store, log.row, rules, caller, state.fight)

        def note(table: Table) -> None:
            table.emit(imported)

        decision = with_book(state, enact(state, context, note))
        draft = sealed(log.row, log.end, decision, ViewCache(rules, log.row.id))
        log.add(draft.state, decision.events[0], draft.head, draft.body)

    def _steps(self, spool: IO[bytes]) -> Iterator[int]:
        logs, row = self._archive.logs(), new_row(self._id, self._grant.account_id)._replace(kind=CAMPAIGN)
        self._campaign = _ImportedLog(row, spool, next(logs), self._request)
        yield from self._campaign.steps()
        self._note_new_ids(self._grant.caller)
        self._size = self._campaign.end.size
        for verifier in logs:
            yield from self._fight_steps(verifier, spool)

    async def _store(self, fights: Sequence[Spooled]) -> None:
        node, time_ms = self._node, now_ms() - len(fights)
        try:
            for fight in fights:
                # Lists go by this time, so no two may have the same.
                time_ms = max(time_ms + 1, now_ms() - len(fights))
                # Another node may be at work on the same request.
                with suppress(Conflict):
                    await fight.store_in(node.store, time_ms)
            await self._campaign.store_in(node, *self._unreported)
        except Refusal:
            with suppress(Refusal):
                await _remove_leftovers(node, self._grant.account_id)
            raise
        with suppress(Refusal):
            await reporting.report_fights(node, self._id)

    async def run(self) -> None:
        """An account may run one at a time on a node."""
        node, account_id = self._node, self._grant.account_id
        leftovers = await _remove_leftovers(node, account_id)
        self._stored = {one.row.id: one for one in leftovers if one.row.campaign_id == self._id}
        if self._stored.keys() - {self._new_id(file) for file in self._archive.files.keys() - {OWN_FILE}}:
            self._request.check_repeats(b"")
        logs = len(self._archive.files) - len(self._stored)
        await quota.check_room(node.store, account_id, more_logs=logs)
        with spooled() as spool:
            await _verify_within_quota(node, self._request, account_id, self._steps(spool))
            await quota.check_room(node.store, account_id, more_logs=logs, more_bytes=self._size)
            # A caller who gives up now must not leave half of it behind.
            storing = asyncio.create_task(self._store(self._fights))
            try:
                await asyncio.shield(storing)
            finally:
                await asyncio.gather(storing, return_exceptions=True)
