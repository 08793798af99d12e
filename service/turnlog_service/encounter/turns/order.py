"""Builds and changes a round's slots."""

from collections.abc import Container, Iterable, Sequence

from msgspec.structs import replace

from turnlog.v1 import event_pb2 as ev
from turnlog.v1 import turn_pb2
from turnlog_service.encounter.state import Combatant, Fight, Place, Rank, Slot, by_rank
from turnlog_service.encounter.system import Placing
from turnlog_service.encounter.table import Table

# Below any number that a system or an override puts in a rank.
_AT_ONCE = -1_000_000_000


def place_message(place: Place, into: turn_pb2.Place | None = None) -> turn_pb2.Place:
    message = turn_pb2.Place() if into is None else into
    message.combatant_id, message.reason = place.combatant_id, place.reason
    if place.note or place.completes_casting or place.extra or place.veiled:
        message.note, message.completes_casting = place.note, place.completes_casting
        message.extra, message.veiled = place.extra, place.veiled
    return message


def slot_messages(slots: Iterable[Slot]) -> list[turn_pb2.Slot]:
    return [
        turn_pb2.Slot(id=s.id, label=s.label, rank=s.rank, once=s.once, places=map(place_message, s.places))
        for s in sorted(slots, key=by_rank)
    ]


def _merged(table: Table, placings: Iterable[Placing], slots: Iterable[Slot]) -> list[Slot]:
    """The slots that the placings make or join."""
    existing = {slot.rank: slot for slot in slots}
    grouped: dict[Rank, list[Placing]] = {}
    for placing in placings:
        grouped.setdefault(placing.rank, []).append(placing)
    touched = []
    for rank, equals in grouped.items():
        places = tuple([placing.place for placing in equals])
        if slot := existing.get(rank):
            touched.append(replace(slot, places=slot.places + places))
        else:
            touched.append(Slot(table.new_id(), equals[0].label, rank, places, equals[0].once))
    return touched


def settle(table: Table, entrants: Sequence[Combatant]) -> None:
    for casting in list(table.system.castings(table.fight, entrants)):
        table.emit(ev.CastingBegan(casting=casting))
    slots = _merged(table, table.system.placings(table.fight, entrants), ())
    table.emit(ev.OrderSettled(slots=slot_messages(slots), seated_ids=[entrant.id for entrant in entrants]))
    table.system.after_order(table)


def change(
    table: Table,
    placings: Iterable[Placing],
    *,
    leaving: Sequence[tuple[Slot, str]] = (),
    seated_ids: Sequence[str] = (),
    played: bool = False,
) -> None:
    """Adds places, and takes combatants out of slots. If `played`, new slots wait for the next round."""
    fight = table.fight
    slots = {slot.id: slot for slot in fight.slots}
    changed: dict[str, Slot] = {}
    for slot, combatant_id in leaving:
        places = tuple(place for place in slots[slot.id].places if place.combatant_id != combatant_id)
        slots[slot.id] = changed[slot.id] = replace(slot, places=places)
    changed |= {slot.id: slot for slot in _merged(table, placings, slots.values())}
    passed = [key for key in changed if key in fight.passed or (played and key not in slots)]
    event = ev.OrderChanged(
        slots=slot_messages(changed.values()), seated_ids=seated_ids, passed_slot_ids=passed
    )
    table.emit(event)


def change_by_hand(
    table: Table,
    *,
    leaving: Iterable[tuple[Slot, str]] = (),
    to_come: Iterable[Placing] = (),
    had: Iterable[Placing] = (),
    override: ev.OrderChanged | None = None,
) -> None:
    """As `change`, but a place `to_come` is played wherever it falls, and one that is `had` is not played
    again.

    `override` has the event's other fields.
    """
    fight, event = table.fight, override or ev.OrderChanged()
    slots, changed = {slot.id: slot for slot in fight.slots}, dict[str, Slot]()
    gone: dict[str, set[str]] = {}
    for slot, combatant_id in leaving:
        gone.setdefault(slot.id, set()).add(combatant_id)
    for key, ids in gone.items():
        places = tuple(place for place in slots[key].places if place.combatant_id not in ids)
        slots[key] = changed[key] = replace(slots[key], places=places)
    passed, owed = fight.passed.intersection(changed), set(event.owed_slot_ids)
    for placings, waits in ((to_come, True), (had, False)):
        # A place joins a slot of its rank only if that slot is as far as the place is.
        alike = [
            s
            for s in slots.values()
            if s.places
            and (fight.waiting(s) or s.id in owed) == waits
            and s.id not in (passed if waits else owed)
        ]
        others = {slot.rank for slot in slots.values() if slot.places}.difference(slot.rank for slot in alike)
        for slot in _merged(table, (_clear_of(others, placing) for placing in placings), alike):
            slots[slot.id] = changed[slot.id] = slot
            passed, owed = (passed, owed | {slot.id}) if waits else (passed | {slot.id}, owed)
    event.slots.extend(slot_messages(changed.values()))
    event.passed_slot_ids.extend(sorted(passed))
    event.owed_slot_ids[:] = sorted(key for key in owed if slots[key].rank <= fight.reached)
    table.emit(event)


def _clear_of(ranks: Container[Rank], placing: Placing) -> Placing:
    """Straight after its rank, if another slot has that."""
    while placing.rank in ranks:
        placing = replace(placing, rank=(*placing.rank, 0))
    return placing


def rank_next(fight: Fight, priority: int = 0) -> Rank:
    """A rank straight after the active or latest turn. Of several, the lowest priority goes first."""
    # Counting down with the rounds puts it before whoever moved into this gap in an earlier one.
    return (*fight.reached, _AT_ONCE - fight.opened, priority)


def rank_last(fight: Fight) -> Rank:
    """A rank after every slot so far."""
    latest = max(fight.reached, fight.slots[-1].rank if fight.slots else ())
    return (latest[0] + 1,) if latest else (0,)


def rank_before(fight: Fight, rank: Rank) -> Rank:
    """A free rank straight before another, and still ahead if that one is."""
    ranks = [other.rank for other in fight.slots] + [fight.reached]
    lower = max((other for other in ranks if other < rank), default=())
    if rank[: len(lower)] == lower:
        return (*lower, rank[len(lower)] - 1, -_AT_ONCE)
    return (*lower, -_AT_ONCE)
