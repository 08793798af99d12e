"""A worker's part of an import: it verifies an archive, and makes the rows to store."""

from collections.abc import Callable, Mapping
from hashlib import sha256
from typing import IO, NamedTuple

from turnlog.v1.campaign_pb2 import CampaignImported
from turnlog.v1.log_pb2 import StoredRevision
from turnlog_service.audit.archive import Header
from turnlog_service.audit.campaign import OWN_FILE, CampaignVerifier, file_of, verifier_for
from turnlog_service.audit.importable import ImportFold
from turnlog_service.audit.verify import Checked, Verifier
from turnlog_service.campaign.fights import needs_report
from turnlog_service.dice.sources import CommittedSeeds
from turnlog_service.encounter.engine.decide import Context, enact
from turnlog_service.encounter.state import Caller
from turnlog_service.encounter.table import Table
from turnlog_service.log.database import Statement
from turnlog_service.log.directory import unreported_statement
from turnlog_service.log.streams import CAMPAIGN, StreamRow
from turnlog_service.refusal import invalid
from turnlog_service.runtime.campaign import records_of, with_records
from turnlog_service.runtime.copying import Copy, Rows, Spooled, new_row
from turnlog_service.runtime.encounter import new_id, now_ms, sealed
from turnlog_service.runtime.requests import RequestId
from turnlog_service.views.cache import ViewCache
from turnlog_service.views.knowledge import Knowledge

Opener = Callable[[], IO[bytes]]


def check_importable(header: Header) -> None:
    if not header.complete:
        cause = f"A {header.audience}'s archive lacks the secret events."
        raise invalid("ARCHIVE_REDACTED", cause, "Import the game master's.")


class Outline(NamedTuple):
    """What an archive's headers say."""

    # Of the fight, or of the campaign's own log.
    revisions: int
    # It stands for the whole archive, however the upload was cut.
    heads: str
    # The files of a campaign's fights. None for a fight's archive.
    fights: list[str] | None


def outline(opener: Opener) -> Outline:
    source = verifier_for(opener())
    check_importable(source.header)
    fights = sorted(source.files.keys() - {OWN_FILE}) if isinstance(source, CampaignVerifier) else None
    return Outline(source.header.revisions, "".join(header.head for header in source.headers), fights)


class _ImportedLog(Copy):
    """Making one reads and verifies all of the log."""

    def __init__(
        self, row: StreamRow, rows: Rows | None, verifier: Verifier, request: RequestId | None
    ) -> None:
        super().__init__(row, rows, request)
        self.fold = ImportFold(verifier)
        # The last revision that a campaign would have to be told of.
        self.changed_at = 0
        for _ in verifier.steps(self._take):
            pass
        self.row = row._replace(system_id=verifier.created.system_id)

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


def read_fight(opener: Opener, row: StreamRow, rows: Rows, request: RequestId) -> Spooled:
    verifier = Verifier(opener())
    log = _ImportedLog(row, rows, verifier, request)
    if verifier.created.campaign:
        cause = "This is a campaign's log without its fights."
        raise invalid("FIGHT_ONLY", cause, "Import the whole ZIP file that it came in.")
    return log.spooled()


def fight_id(request: RequestId, file: str) -> str:
    """The new id of a campaign's fight."""
    return sha256(request.derived_id().encode() + request.digest + file.encode()).hexdigest()[:16]


class SpooledCampaign(NamedTuple):
    own: Spooled
    fights: list[Spooled]
    # They go into the campaign's commit, since a mark without a campaign would be taken as dealt with.
    unreported: list[Statement]


def _note_new_ids(log: _ImportedLog, request: RequestId, caller: Caller, run: str) -> None:
    state, rules, imported = log.end.state, log.fold.rules, CampaignImported()
    for key, record in records_of(state).fights.items():
        ids = imported.encounter_ids if record.known else imported.prepared_ids
        ids[key] = fight_id(request, file_of(key))
    dice, knowledge = CommittedSeeds(log.row.master_seed, run, new_id), Knowledge(caller, state.fight)
    context = Context(
        rules=rules, caller=caller, knowledge=knowledge, time_ms=now_ms(), new_id=new_id, dice=dice
    )

    def note(table: Table) -> None:
        table.emit(imported)

    decision = with_records(state, enact(state, context, note))
    draft = sealed(log.row, log.end, decision, ViewCache(rules, log.row.id))
    log.add(draft.state, decision.events[0], draft.head, draft.body)


def read_campaign(
    opener: Opener, rows: Rows, request: RequestId, caller: Caller, run: str, stored: Mapping[str, int]
) -> SpooledCampaign:
    """`caller` is the account. `stored` has the last revision of each fight left by an earlier attempt."""
    archive = verifier_for(opener())
    assert isinstance(archive, CampaignVerifier)
    logs, own_row = archive.logs(), new_row(request.derived_id(), caller.id)._replace(kind=CAMPAIGN)
    own = _ImportedLog(own_row, rows, next(logs), request)
    _note_new_ids(own, request, caller, run)
    campaign = SpooledCampaign(own.spooled(), [], [])
    for verifier in logs:
        assert verifier.listing
        row = new_row(fight_id(request, verifier.file), caller.id)._replace(campaign_id=own_row.id)
        log = _ImportedLog(row, None if row.id in stored else rows, verifier, None)
        revision = stored.get(row.id, log.end.revision)
        if log.changed_at > verifier.listing.revision or revision > log.end.revision:
            campaign.unreported.append(unreported_statement(row, revision))
        if row.id not in stored:
            campaign.fights.append(log.spooled())
    return campaign
