"""Applies a campaign's own events to its book. Nothing here judges or refuses."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from msgspec.structs import replace

from turnlog.v1 import campaign_pb2 as pb
from turnlog.v1.event_pb2 import Event
from turnlog_service.campaign.state import Book, Campaign, FightRecord
from turnlog_service.encounter.table import Table


def _member_set(book: Book, change: pb.MemberSet, event: Event) -> Book:
    member = change.member
    asked = book.asked + (member.waiting and member.id not in book.members)
    return replace(book, members=book.members | {member.id: member}, asked=asked)


def _library_changed(book: Book, change: pb.LibraryChanged, event: Event) -> Book:
    library = book.library | {entry.sheet.name.casefold(): entry for entry in change.saved}
    for name in change.removed:
        library.pop(name.casefold(), None)
    return replace(book, library=library)


def _fight_reported(book: Book, report: pb.FightReported, event: Event) -> Book:
    fights, key = book.fights.copy(), report.fight.encounter_id
    counted, clashes = {e.id: e for e in report.counted}, {c.character_id: c for c in report.clashes}
    fights[key] = FightRecord(report.fight, report.known, report.taken_at, counted, clashes)
    # What a deleted fight did to a character still waits to be settled.
    if report.fight.status == pb.FIGHT_STATUS_DELETED and not clashes:
        del fights[key]
    return replace(book, fights=fights)


def _clash_settled(book: Book, settled: pb.ClashSettled, event: Event) -> Book:
    record, key = book.fights[settled.encounter_id], settled.character_id
    clashes = record.clashes.copy()
    record = replace(record, counted=record.counted | {key: clashes.pop(key).after}, clashes=clashes)
    return replace(book, fights=book.fights | {settled.encounter_id: record})


def _absence_set(book: Book, change: pb.AbsenceSet, event: Event) -> Book:
    ids = change.combatant_ids
    return replace(book, absent=book.absent.union(ids) if change.absent else book.absent.difference(ids))


def _imported(book: Book, imported: pb.CampaignImported, event: Event) -> Book:
    fights, new_ids = {}, {**imported.encounter_ids, **imported.prepared_ids}
    for old_id, record in book.fights.items():
        listing = pb.FightListing()
        listing.CopyFrom(record.listing)
        listing.encounter_id = new_ids.get(old_id, old_id)
        fights[listing.encounter_id] = replace(record, listing=listing)
    return replace(book, fights=fights, opened=0)


_APPLY: Mapping[str, Callable[[Book, Any, Event], Book]] = {
    "member_set": _member_set,
    "library_changed": _library_changed,
    "fight_reported": _fight_reported,
    "clash_settled": _clash_settled,
    "absence_set": _absence_set,
    "joining_set": lambda book, change, event: replace(book, opened=event.sequence * change.open, asked=0),
    "campaign_imported": _imported,
}


def book_after(book: Book, events: Iterable[Event]) -> Book:
    for event in events:
        kind = event.WhichOneof("kind") or ""
        if apply := _APPLY.get(kind):
            book = apply(book, getattr(event, kind), event)
    return book


def book_at(table: Table) -> Book:
    """As the request's events so far have left it."""
    return book_after(table.encounter.book if isinstance(table.encounter, Campaign) else Book(), table.events)
