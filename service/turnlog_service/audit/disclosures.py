"""What a revision's lines may leave out or add, given the archive's audience and the revision's format."""

from google.protobuf.message import DecodeError

from turnlog.v1.event_pb2 import Event
from turnlog.v1.log_pb2 import DISCLOSURE_WITHHELD
from turnlog_service.audit.archive import Damaged, Header
from turnlog_service.audit.containment import contains
from turnlog_service.audit.entries import Entry, Sealed, adds_to, public_copies

# The dice and the lineage rest on these, so no viewer is ever given less than all of one.
_NEVER_PARTIAL = {"seed_committed", "seed_revealed", "entropy_added", "undone", "redone"}
# Likewise on these fields of `EncounterCreated`. The name of a campaign's fight is secret until it starts.
_ALWAYS_CREATED_WITH = ("format_version", "parent", "campaign")
_NEVER_WITHHELD = _NEVER_PARTIAL | {"encounter_created", "request_refused", "round_opened"}
_WITHHELD_ONLY_BEFORE_THE_START = {"configured", "fight_ended"}
_NOT_IN_FORMAT_1 = {"request_refused", "command_passed_over"}


def check_members(header: Header, sealed: Sealed, after_format_2: bool) -> None:
    """Checks what a revision's last line holds besides its event."""
    if sealed.public_record is None and after_format_2:
        raise Damaged(sealed.revision, "it has no public record, though the revision before it has one")
    if sealed.public_record is not None and header.turnlog_archive == 1:
        raise Damaged(sealed.revision, "it has a public record, though the header gives format 1")
    needs_view = sealed.public_record is None and header.turnlog_archive > 1 and not header.complete
    if needs_view and sealed.view_change is None:
        raise Damaged(sealed.revision, "it does not say how the view changed")
    stray_own_view = sealed.own_view is not None and not header.combatant_ids
    if stray_own_view or (sealed.view_change is not None and not needs_view):
        raise Damaged(sealed.revision, "it has a view that the hash chain does not")


def copies_in(sealed: Sealed) -> dict[int, Event] | None:
    """The public record's copies, by their sequence numbers. None for a revision of format 1."""
    if sealed.public_record is None:
        return None
    try:
        copies = public_copies(sealed.public_record)
    except DecodeError:
        raise Damaged(sealed.revision, "its public record cannot be read") from None
    if not copies.keys() <= {entry.event.sequence for entry in sealed.entries}:
        raise Damaged(sealed.revision, "its public record has an event that it does not")
    return copies


def _may_be_copy(copy: Event, event: Event) -> bool:
    kind = event.WhichOneof("kind")
    if kind == "encounter_created" and copy.HasField("encounter_created"):
        shown, created = copy.encounter_created, event.encounter_created
        return all(getattr(shown, name) == getattr(created, name) for name in _ALWAYS_CREATED_WITH)
    if copy.WhichOneof("kind"):
        return kind not in _NEVER_PARTIAL
    if kind in _WITHHELD_ONLY_BEFORE_THE_START:
        return not event.round
    return kind not in _NEVER_WITHHELD or event.seed_revealed.secret


def _against_record(header: Header, entry: Entry, copy: Event | None) -> str:
    if entry.whole:
        if copy is None:
            return ""
        if header.audience == "spectator":
            return "is given whole, though no spectator may see all of it"
        # The public record is what the players were told, so a host could lie in it.
        honest = _may_be_copy(copy, entry.event) and contains(entry.event, copy)
        return "" if honest else "is not what the public record says it is"
    if copy != (entry.public or entry.event) or entry.open_roll:
        return "is not as the public record has it: what everyone may see was withheld or changed"
    if entry.public and not (
        header.audience == "player"
        and adds_to(entry.event, entry.public)
        and _may_be_copy(entry.public, entry.event)
        # No player is told more of these than everyone is.
        and entry.kind not in ("encounter_created", *_WITHHELD_ONLY_BEFORE_THE_START)
    ):
        return "has a player's own copy that does not agree with what everyone may see"
    return ""


def misdisclosed(header: Header, entry: Entry, copies: dict[int, Event] | None) -> str:
    """What is wrong with how much of an event a line gives. Empty if nothing is."""
    kind = entry.kind
    only_whole = kind in _NEVER_PARTIAL or (kind == "encounter_created" and copies is None)
    if not entry.whole and (header.complete or only_whole):
        return "should be given whole, but only its digest is"
    if (entry.disclosure == DISCLOSURE_WITHHELD) == bool(kind):
        return "is marked as withheld, but is not" if kind else "is of no known kind"
    if copies is not None:
        return _against_record(header, entry, copies.get(entry.event.sequence))
    if entry.public or entry.event.format or kind in _NOT_IN_FORMAT_1:
        return "is not of format 1, though its revision has no public record"
    return ""
