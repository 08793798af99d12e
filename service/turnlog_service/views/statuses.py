"""Where each place and each combatant stands in the round, and who is next. Front ends work none of this
out."""

from collections.abc import Mapping, Sequence

from turnlog.v1 import turn_pb2 as pb
from turnlog.v1 import view_pb2
from turnlog.v1.view_pb2 import PHASE_TURNS, TurnStatus
from turnlog_service.encounter.state import Combatant, Fight, Place, Slot
from turnlog_service.encounter.system import System
from turnlog_service.views.knowledge import Knowledge

# Each combatant's places, with the slot of each, by the combatant's id.
Seating = Mapping[str, Sequence[tuple[Slot, Place]]]


def seating_of(fight: Fight) -> Seating:
    seating: dict[str, list[tuple[Slot, Place]]] = {}
    for slot in fight.slots:
        for place in slot.places:
            seating.setdefault(place.combatant_id, []).append((slot, place))
    return seating


def place_status(fight: Fight, slot: Slot, place: Place) -> pb.PlaceStatus.ValueType:
    key, turn = place.combatant_id, fight.active
    missed = pb.PLACE_STATUS_LOST if place.completes_casting else pb.PLACE_STATUS_SKIPPED
    if fight.waiting(slot):
        return pb.PLACE_STATUS_WAITING if fight.takes(place) else missed
    if turn and slot.id == turn.slot_id and key in turn.waiting_ids:
        return pb.PLACE_STATUS_ACTIVE
    if fight.missed and (slot.id, key) in fight.missed:
        return missed
    return pb.PLACE_STATUS_DONE if place.extra or key in fight.acted else pb.PLACE_STATUS_SKIPPED


def sees_place(knowledge: Knowledge, slot: Slot, place: Place) -> bool:
    """A veiled place of a foe is shown once its slot is reached."""
    key = place.combatant_id
    if place.veiled and knowledge.fight.waiting(slot):
        return knowledge.is_ally(key)
    return knowledge.sees(key)


def turn_status(
    system: System, knowledge: Knowledge, who: Combatant, seating: Seating
) -> TurnStatus.ValueType:
    """By the places that the viewer can see."""
    fight, key = knowledge.fight, who.id
    if fight.active and key in fight.active.waiting_ids:
        return view_pb2.TURN_STATUS_ACTING
    if who.down:
        return view_pb2.TURN_STATUS_DOWN
    if fight.phase != PHASE_TURNS:
        return view_pb2.TURN_STATUS_UNSPECIFIED
    own = [
        (slot, place)
        for slot, place in seating.get(key, ())
        if not place.extra and sees_place(knowledge, slot, place)
    ]
    statuses = [place_status(fight, slot, place) for slot, place in own]
    if (
        pb.PLACE_STATUS_WAITING in statuses
        or key in fight.delaying
        or (system.picks_turns and key not in fight.acted)
    ):
        return view_pb2.TURN_STATUS_TO_COME
    if key in fight.unseated and (key not in fight.acted or key in fight.put_off):
        return (
            view_pb2.TURN_STATUS_TO_ROLL
            if system.joins_mid_round(fight)
            else view_pb2.TURN_STATUS_JOINS_NEXT_ROUND
        )
    if pb.PLACE_STATUS_LOST in statuses:
        return view_pb2.TURN_STATUS_LOST
    if key in fight.acted:
        return view_pb2.TURN_STATUS_DONE
    if statuses:
        return view_pb2.TURN_STATUS_JOINS_NEXT_ROUND
    # That a foe has no place at all must look like having a veiled one.
    return view_pb2.TURN_STATUS_NO_ACTION if knowledge.is_ally(key) else view_pb2.TURN_STATUS_UNSPECIFIED


def _takers(knowledge: Knowledge, slot: Slot) -> list[str]:
    fight = knowledge.fight
    return [
        place.combatant_id
        for place in slot.places
        if fight.takes(place) and (knowledge.is_ally if place.veiled else knowledge.sees)(place.combatant_id)
    ]


def next_up(system: System, knowledge: Knowledge) -> tuple[list[str], bool]:
    """Whose turn begins next, and whether that is in the next round."""
    fight = knowledge.fight
    if fight.phase != PHASE_TURNS:
        return [], False
    for slot in fight.waiting_slots():
        if ids := _takers(knowledge, slot):
            return ids, False
    for slot in fight.slots if system.keeps_order(fight) else ():
        if not slot.once and (ids := _takers(knowledge, slot)):
            return ids, True
    return [], False
