"""Verifies an archive. Everything else that reads one is handed its revisions from here."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import IO

from msgspec import Struct, field

from turnlog.v1.access_pb2 import ROLE_PLAYER
from turnlog.v1.event_pb2 import EncounterCreated
from turnlog_service.audit import archive
from turnlog_service.audit.archive import Damaged, Header
from turnlog_service.audit.disclosures import check_members, copies_in, misdisclosed
from turnlog_service.audit.entries import Entry, Names, Sealed
from turnlog_service.audit.extract import Extract
from turnlog_service.audit.first_pass import FirstPass
from turnlog_service.audit.recorded_views import RecordedViews
from turnlog_service.audit.rolls import Proof, RollChecker
from turnlog_service.encounter.events.evolve import FORMAT_VERSION
from turnlog_service.log import chain
from turnlog_service.refusal import invalid

_MAX_LISTED = 1_000


class Listed(Struct):
    """How often something happened, with the revision and the sentence of the first thousand."""

    count: int = 0
    first: list[tuple[int, str]] = []

    def add(self, revision: int, text: str) -> None:
        self.count += 1
        if self.count <= _MAX_LISTED:
            self.first.append((revision, text))


class Findings(Struct):
    """What an intact archive holds, and how much of it is proved."""

    header: Header
    events: int = 0
    rolls: Counter[Proof] = field(default_factory=Counter)
    # How many revisions are of format 1, which binds nothing but whole events to the chain.
    first_format_revisions: int = 0
    # Events that are not shown whole, but of which the chain proves all that everyone may see.
    public_copies: int = 0
    # Events and views to which a player's archive adds what only that player knows. That is not proved.
    own_copies: Listed = field(default_factory=Listed)
    own_views: int = 0
    # Events of format 1 of which the chain proves only the digest.
    partial: Listed = field(default_factory=Listed)
    withheld: Listed = field(default_factory=Listed)
    # Those of them that are alone in their revision, as an undo or a redo is.
    possible_undos: Listed = field(default_factory=Listed)
    # Rolls that are withheld, or whose faces the chain does not prove.
    unproved_rolls: Listed = field(default_factory=Listed)
    voided_rolls: Listed = field(default_factory=Listed)
    overrides: Listed = field(default_factory=Listed)
    abandoned_seeds: list[int] = []
    # The revision whose head the reader kept, if one was given.
    kept_revision: int = 0
    # Set if lines of format 1 could hide open rolls after this many.
    open_rolls_counted: int | None = None

    @property
    def views_in_doubt(self) -> bool:
        """Whether the views that the archive replays to rest on anything of format 1 that is not proved."""
        recorded = (
            self.first_format_revisions and self.header.turnlog_archive > 1 and not self.header.complete
        )
        return bool(recorded or self.partial.count or self.withheld.count)

    @property
    def all_proved(self) -> bool:
        return not (self.views_in_doubt or self.own_copies.count or self.own_views)


class Checked(Struct):
    """A revision that has passed."""

    sealed: Sealed
    # Of each entry: what is known of it as a roll, or None.
    proofs: list[Proof | None]
    void: bool

    def __iter__(self) -> Iterator[tuple[Entry, Proof | None]]:
        return zip(self.sealed.entries, self.proofs, strict=True)


Observer = Callable[[Checked], object]
Source = IO[bytes] | Extract


def head_to_find(given: str | None) -> str:
    """The start of a head that a reader kept. Empty if none is given."""
    head = (given or "").strip().lower()
    if given is not None and not re.fullmatch("[0-9a-f]{16,64}", head):
        raise invalid("BAD_HEAD", "A head is 64 hexadecimal digits.", "Give at least the first 16.")
    return head


class Verifier:
    """Reads its source once. An archive's revisions count as undone as of `through`; 0 means the last."""

    # Its place among the fights that are read together.
    number = 1
    # A revision is held in memory whole. Format 1 set no limit to one.
    most_revision_bytes = math.inf

    def __init__(self, source: Source, kept_head: str | None = None, through: int = 0) -> None:
        self._kept = head_to_find(kept_head)
        if isinstance(source, Extract):
            self.header, self.first_pass = source.header, source.first_pass
            self._first_steps: Iterable[None] = ()
            self._revisions, self._worded = source.revisions(), False
        else:
            self.header = archive.read_header(source)
            self.first_pass = FirstPass(through or self.header.revisions)
            self._first_steps = self.first_pass.read(source)
            self._revisions = archive.read_revisions(source, self.most_revision_bytes)
            self._worded = self.header.wording == archive.WORDING
        self.findings = Findings(self.header)
        self.names = Names()
        self.created = EncounterCreated()
        self._rolls = RollChecker(self.first_pass.seeds, self.header.complete)
        self._head = chain.GENESIS
        self._views = RecordedViews(self.header.combatant_ids)

    @property
    def name(self) -> str:
        """The last that the reader knows it by. It is set once the first revision has passed."""
        return self.first_pass.name or "A fight"

    @property
    def encounter_id(self) -> str:
        return self.created.encounter_id

    # With these three, a fight's archive is read in the same way as a campaign's.

    @property
    def headers(self) -> list[Header]:
        return [self.header]

    @property
    def revisions(self) -> int:
        return self.header.revisions

    def logs(self) -> Iterator["Verifier"]:
        yield self

    def steps(self, observe: Observer = lambda checked: None) -> Iterator[int]:
        """Verifies in small steps, and says after each how many revisions are done. Raises `Damaged`."""
        for _ in self._first_steps:
            yield 0
        done = 0
        for sealed in self._revisions:
            observe(self._check(sealed))
            done = sealed.revision
            yield done
        if done < self.header.revisions:
            raise Damaged(
                done + 1, f"the file is cut short, and should have {self.header.revisions} revisions"
            )
        if self._kept and not self.findings.kept_revision:
            message = (
                f"None of the archive's revisions, 1 to {done}, has that head. "
                "It was rewritten, ends before that head, or is of another encounter."
            )
            raise invalid("HEAD_NOT_FOUND", message)
        self.findings.abandoned_seeds = sorted(set(self._rolls.abandoned))
        self.findings.open_rolls_counted = self._rolls.counted if self._rolls.count_in_doubt else None

    def _check(self, sealed: Sealed) -> Checked:
        revision, last = sealed.revision, self.header.revisions
        self._head = chain.link(
            self._head, revision, [entry.digest for entry in sealed.entries], sealed.public_record
        )
        if self._head != sealed.head:
            raise Damaged(revision, "its events do not hash to its head")
        if revision > last or (revision == last and sealed.head.hex() != self.header.head):
            raise Damaged(revision, "the header gives another end for the log")
        if self._kept and sealed.head.hex().startswith(self._kept):
            self.findings.kept_revision = revision
        self._check_members(sealed)
        self.names.follow(sealed)
        copies, refused = copies_in(sealed), sealed.entries[0].kind == "request_refused"
        checked = Checked(sealed, [], refused or revision in self.first_pass.void)
        for entry in sealed.entries:
            self.findings.events += 1
            entry.proved = entry.whole or (copies is not None and entry.public is None)
            if (
                problem := self._misplaced(entry, sealed)
                or misdisclosed(self.header, entry, copies)
                or self._misworded(entry)
            ):
                raise Damaged(revision, f"event {self.findings.events} {problem}")
            checked.proofs.append(self._rolls.check(entry))
            self._tally(entry, checked)
        return checked

    def _check_members(self, sealed: Sealed) -> None:
        findings = self.findings
        check_members(self.header, sealed, findings.first_format_revisions < sealed.revision - 1)
        findings.first_format_revisions += sealed.public_record is None
        findings.own_views += sealed.own_view is not None
        # Following the views is slow, and is needed only to hold a player's own against them.
        if self.first_pass.has_own_views:
            self._views.follow(sealed)

    def _misplaced(self, entry: Entry, sealed: Sealed) -> str:
        event, kind = entry.event, entry.kind
        if (event.revision, event.sequence) != (sealed.revision, self.findings.events):
            return "is out of sequence"
        if (kind == "encounter_created") != (event.sequence == 1):
            return "should create the encounter" if event.sequence == 1 else "creates the encounter again"
        if kind == "encounter_created":
            self.created = event.encounter_created
        if max(event.format, self.created.format_version) > FORMAT_VERSION:
            raise invalid("NEWER_ARCHIVE", "A newer turnlog wrote this log.", "Upgrade turnlog to read it.")
        if kind == "request_refused" and entry is not sealed.entries[0]:
            return "refuses a request in the middle of its revision"
        undo, redo = event.undone, event.redone
        looks_back = 0 < undo.restores < undo.revision < event.revision or 0 < redo.revision < event.revision
        if kind in ("undone", "redone") and not (looks_back and entry is sealed.entries[0]):
            return "goes back to no earlier revision"
        return ""

    def _misworded(self, entry: Entry) -> str:
        try:
            text = self.names.tell(entry)
        except ValueError:
            return "holds a value that no event has"
        if self._worded and text != entry.text:
            return "has a sentence that does not agree with it"
        entry.text = text
        return ""

    def _tally(self, entry: Entry, checked: Checked) -> None:
        findings, revision, proof, void = (
            self.findings,
            entry.event.revision,
            checked.proofs[-1],
            checked.void,
        )
        text = entry.text or (f"Open roll {entry.open_roll} is withheld." if entry.open_roll else "")
        if entry.public:
            findings.own_copies.add(revision, text)
        elif not entry.proved:
            (findings.partial if entry.kind else findings.withheld).add(revision, text)
            if len(checked.sealed.entries) == 1:
                findings.possible_undos.add(revision, text)
        elif not entry.whole:
            findings.public_copies += 1
        for number in self._rolls.skipped:
            findings.rolls[Proof.UNPROVED] += 1
            findings.unproved_rolls.add(revision, f"Open roll {number} is withheld, here or earlier.")
        if proof:
            findings.rolls[proof] += 1
            if proof == Proof.UNPROVED:
                findings.unproved_rolls.add(revision, text)
            if void:
                findings.voided_rolls.add(revision, text)
        # A fight's wounds come back to its campaign by nobody's hand.
        elif _is_override(entry) and checked.sealed.entries[0].kind != "fight_reported":
            findings.overrides.add(revision, text + " (undone)" * void)


def _is_override(entry: Entry) -> bool:
    event = entry.event
    by_hand = entry.kind == "vitals_set" and not event.vitals_set.by_rule
    called = event.judged.attempt.called or event.action_recorded.called
    critical_by_hand = event.damaged.critical and not event.damaged.action_sequence
    called = called or (critical_by_hand and event.sender.role == ROLE_PLAYER)
    return by_hand or called or entry.kind == "overruled" or bool(event.order_changed.overridden_ids)


def verify(file: IO[bytes], kept_head: str | None = None) -> Findings:
    """Raises a `Refusal` unless the archive is intact: `Damaged`, if a first bad revision can be named."""
    verifier = Verifier(file, kept_head)
    for _ in verifier.steps():
        pass
    return verifier.findings
