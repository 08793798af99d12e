"""Verifies a campaign's archive: its own log, each of its fights, and that they belong together."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import IO

from msgspec import Struct

from turnlog.v1.campaign_pb2 import FIGHT_STATUS_DELETED, FightListing
from turnlog.v1.event_pb2 import Event
from turnlog_service.audit import zip_file
from turnlog_service.audit.archive import Damaged, Header
from turnlog_service.audit.extract import Extract
from turnlog_service.audit.verify import Checked, Findings, Listed, Observer, Source, Verifier, head_to_find
from turnlog_service.campaign.evolve import records_after
from turnlog_service.campaign.fights import MAX_FIGHTS
from turnlog_service.campaign.state import CampaignRecords
from turnlog_service.refusal import Refusal, invalid, not_found, quoted

OWN_FILE = "campaign.jsonl"

# Each log, or a way to open it, by the name of its file.
Files = Mapping[str, Extract | Callable[[], IO[bytes]]]


def file_of(encounter_id: str) -> str:
    return f"fight-{encounter_id}.jsonl"


@contextmanager
def naming(file: str, name: str = "") -> Iterator[None]:
    """A refusal then says which log it is about."""
    try:
        yield
    except Refusal as refusal:
        cause = f"In {quoted(file)}{f', the fight {quoted(name)}' * bool(name)}: {refusal.cause}"
        raise Refusal(
            refusal.code, refusal.reason, cause, refusal.way_out, **refusal.facts, file=file
        ) from None


def _mismatch(cause: str, file: str) -> Refusal:
    return invalid("ARCHIVE_DAMAGED", cause, "Get a fresh export.", file=file)


class FightList:
    """The fights that a campaign's log tells of, by their present ids."""

    def __init__(self) -> None:
        self._records = CampaignRecords()
        # Those that had started.
        self.deleted = Listed()

    def follow(self, event: Event) -> None:
        fights, kind = self._records.fights, event.WhichOneof("kind")
        if kind == "fight_reported":
            report = event.fight_reported
            old = fights.get(report.fight.encounter_id)
            if report.known and report.fight.status == FIGHT_STATUS_DELETED:
                self.deleted.add(event.revision, report.fight.name or "A fight")
            elif report.known and old and not old.known:
                # Players first hear of it now. So that the order is the same for all, it goes to the end.
                del fights[report.fight.encounter_id]
            if len(fights) > 2 * MAX_FIGHTS:
                raise Damaged(event.revision, "it has more fights than a campaign can")
        elif kind == "campaign_imported":
            new_ids = {**event.campaign_imported.encounter_ids, **event.campaign_imported.prepared_ids}
            if not fights.keys() <= new_ids.keys() or len(set(new_ids.values())) < len(new_ids):
                raise Damaged(event.revision, "it does not give each fight a new id of its own")
        else:
            return
        self._records = records_after(self._records, [event])

    def listings(self, known: bool) -> list[FightListing]:
        """Those that have ever started, in that order, or else the others."""
        records = (record for record in self._records.fights.values() if record.known == known)
        return [record.listing for record in records if record.listing.status != FIGHT_STATUS_DELETED]


class LogFindings(Struct):
    """Of one fight, or with the number 0 of the campaign's own log."""

    number: int
    file: str
    name: str
    findings: Findings
    # The campaign's head vouches for the log up to this revision.
    vouched: int


class CampaignLog(Verifier):
    """One log of a campaign. Its steps count on from those of the logs before it."""

    # Or else a small ZIP file could fill the memory.
    most_revision_bytes = 128 * 2**20

    def __init__(self, whole: "CampaignVerifier", file: str, listing: FightListing | None) -> None:
        with naming(file, listing.name if listing else ""):
            super().__init__(whole.open(file))
        self.file, self.listing, self.number, self._whole = file, listing, len(whole.found), whole

    @property
    def encounter_id(self) -> str:
        return self.listing.encounter_id if self.listing else super().encounter_id

    def _follow(self, checked: Checked) -> None:
        sealed, listing, whole = checked.sealed, self.listing, self._whole
        if sealed.revision == 1:
            mine, campaigns = self.header, whole.header
            if (mine.audience, mine.combatant_ids) != (campaigns.audience, campaigns.combatant_ids):
                raise Damaged(1, "it was exported for someone else than the campaign's own log was")
            if self.created.campaign != (listing is None):
                raise Damaged(1, "it is a campaign's log" if listing else "it is no campaign's log")
        if whole.kept_head and sealed.head.hex().startswith(whole.kept_head):
            self.findings.kept_revision = sealed.revision
        if listing is None:
            for entry in sealed.entries:
                whole.fights.follow(entry.public or entry.event)
        elif sealed.revision == listing.revision and sealed.head.hex() != listing.head:
            raise Damaged(sealed.revision, "its head is not the one that the campaign has for this fight")

    def steps(self, observe: Observer = lambda checked: None) -> Iterator[int]:
        def both(checked: Checked) -> None:
            self._follow(checked)
            observe(checked)

        whole, last = self._whole, self.header.revisions
        vouched = self.listing.revision if self.listing else last
        with naming(self.file, self.listing.name if self.listing else ""):
            for done in super().steps(both):
                yield whole.done + done
            if not 0 < vouched <= last:
                raise Damaged(last + 1, f"it is cut short, since the campaign knows of revision {vouched}")
        whole.done += last
        whole.found.append(LogFindings(self.number, self.file, self.name, self.findings, vouched))


class CampaignVerifier:
    """Reads its files once, one at a time."""

    def __init__(self, files: Files, kept_head: str | None = None) -> None:
        if OWN_FILE not in files:
            cause = f"This ZIP file is no campaign's archive: it has no {OWN_FILE}."
            raise invalid("NOT_AN_ARCHIVE", cause, "If it holds a fight's archive, unpack it.")
        self.files, self.kept_head = files, head_to_find(kept_head)
        self.fights = FightList()
        # Of the logs that have passed.
        self.found: list[LogFindings] = []
        self.done = 0
        self.header = self._header_of(OWN_FILE)

    def open(self, file: str) -> Source:
        found = self.files[file]
        return found if isinstance(found, Extract) else found()

    def _header_of(self, file: str) -> Header:
        with naming(file):
            return Verifier(self.open(file)).header

    @cached_property
    def headers(self) -> list[Header]:
        """In the order of the files' names."""
        return [self._header_of(file) for file in sorted(self.files)]

    @property
    def revisions(self) -> int:
        return sum(header.revisions for header in self.headers)

    def logs(self) -> Iterator[CampaignLog]:
        """The campaign's own, and then its fights. Take all the steps of each before asking for the next."""
        yield CampaignLog(self, OWN_FILE, None)
        listed = self.fights.listings(known=True) + self.fights.listings(known=False)
        fights = {file_of(listing.encounter_id): listing for listing in listed}
        for file, listing in fights.items():
            if file not in self.files:
                raise _mismatch(f"The archive lacks {quoted(file)}, the fight {quoted(listing.name)}.", file)
        for file in sorted(self.files.keys() - {OWN_FILE, *fights}):
            raise _mismatch(f"The archive has {quoted(file)}, which is no fight of this campaign.", file)
        for file, listing in fights.items():
            yield CampaignLog(self, file, listing)
        if self.kept_head and not any(log.findings.kept_revision for log in self.found):
            cause = "No revision of the campaign or of its fights has that head."
            way_out = "It was rewritten, ends before that head, or is of another campaign or a deleted fight."
            raise invalid("HEAD_NOT_FOUND", cause, way_out)

    def file_numbered(self, number: int) -> str:
        """Once all the logs have passed."""
        if not 0 <= number < len(self.found):
            cause = f"There is no fight {number}: the campaign has {len(self.found) - 1:,}."
            raise not_found("UNKNOWN_ENCOUNTER", cause, "`turnlog verify` lists them.")
        return self.found[number].file

    def steps(self) -> Iterator[int]:
        for log in self.logs():
            yield from log.steps()


AnyVerifier = Verifier | CampaignVerifier


def verifier_for(file: IO[bytes], kept_head: str | None = None) -> AnyVerifier:
    """For a fight's archive or a campaign's."""
    if zip_file.is_zip(file):
        return CampaignVerifier(zip_file.archives_in(file), kept_head)
    return Verifier(file, kept_head)
