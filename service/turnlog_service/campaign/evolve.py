"""Applies a campaign's own events to its records. Nothing here judges or refuses."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from msgspec.structs import replace

from turnlog.v1 import campaign_pb2 as pb
from turnlog.v1.event_pb2 import Event
from turnlog_service.campaign.state import Campaign, CampaignRecords, FightRecord
from turnlog_service.encounter.table import Table


def _member_set(records: CampaignRecords, change: pb.MemberSet, event: Event) -> CampaignRecords:
    member = change.member
    asked = records.asked + (member.waiting and member.id not in records.members)
    return replace(records, members=records.members | {member.id: member}, asked=asked)


def _library_changed(records: CampaignRecords, change: pb.LibraryChanged, event: Event) -> CampaignRecords:
    library = records.library | {entry.sheet.name.casefold(): entry for entry in change.saved}
    for name in change.removed:
        library.pop(name.casefold(), None)
    return replace(records, library=library)


def _fight_reported(records: CampaignRecords, report: pb.FightReported, event: Event) -> CampaignRecords:
    fights, key = records.fights.copy(), report.fight.encounter_id
    counted, clashes = {e.id: e for e in report.counted}, {c.character_id: c for c in report.clashes}
    fights[key] = FightRecord(report.fight, report.known, report.taken_at, counted, clashes)
    # What a deleted fight did to a character still waits to be settled.
    if report.fight.status == pb.FIGHT_STATUS_DELETED and not clashes:
        del fights[key]
    return replace(records, fights=fights)


def _clash_settled(records: CampaignRecords, settled: pb.ClashSettled, event: Event) -> CampaignRecords:
    record, key = records.fights[settled.encounter_id], settled.character_id
    clashes = record.clashes.copy()
    record = replace(record, counted=record.counted | {key: clashes.pop(key).after}, clashes=clashes)
    return replace(records, fights=records.fights | {settled.encounter_id: record})


def _absence_set(records: CampaignRecords, change: pb.AbsenceSet, event: Event) -> CampaignRecords:
    ids = change.combatant_ids
    return replace(
        records, absent=records.absent.union(ids) if change.absent else records.absent.difference(ids)
    )


def _imported(records: CampaignRecords, imported: pb.CampaignImported, event: Event) -> CampaignRecords:
    fights, new_ids = {}, {**imported.encounter_ids, **imported.prepared_ids}
    for old_id, record in records.fights.items():
        listing = pb.FightListing()
        listing.CopyFrom(record.listing)
        listing.encounter_id = new_ids.get(old_id, old_id)
        fights[listing.encounter_id] = replace(record, listing=listing)
    return replace(records, fights=fights, opened=0)


_APPLY: Mapping[str, Callable[[CampaignRecords, Any, Event], CampaignRecords]] = {
    "member_set": _member_set,
    "library_changed": _library_changed,
    "fight_reported": _fight_reported,
    "clash_settled": _clash_settled,
    "absence_set": _absence_set,
    "joining_set": lambda records, change, event: replace(
        records, opened=event.sequence * change.open, asked=0
    ),
    "campaign_imported": _imported,
}


def records_after(records: CampaignRecords, events: Iterable[Event]) -> CampaignRecords:
    for event in events:
        kind = event.WhichOneof("kind") or ""
        if apply := _APPLY.get(kind):
            records = apply(records, getattr(event, kind), event)
    return records


def records_at(table: Table) -> CampaignRecords:
    """As the request's events so far have left it."""
    return records_after(
        table.encounter.records if isinstance(table.encounter, Campaign) else CampaignRecords(), table.events
    )
