"""Moving places in the order by hand."""

from msgspec import Struct
from msgspec.structs import replace

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.command_pb2 import MoveInOrder
from turnlog.v1.view_pb2 import PHASE_TURNS
from turnlog_service.encounter.state import Combatant, Fight, Place, Rank, Slot
from turnlog_service.encounter.system import Placing
from turnlog_service.encounter.table import Table
from turnlog_service.encounter.turns import active_turn, order
from turnlog_service.refusal import invalid, not_found, not_now, quoted


class _Move(Struct, frozen=True):
    # None for someone who has no place yet.
    source: Slot | None
    places: list[Place]
    rank: Rank


def _slot(fight: Fight, slot_id: str) -> Slot:
    if slot := next((slot for slot in fight.slots if slot.id == slot_id), None):
        return slot
    raise not_found("UNKNOWN_SLOT", "There is no slot with that id.", "Take one from the view.")


def _source(fight: Fight, who: Combatant, slot_id: str = "") -> Slot | None:
    held = fight.slots_of(who.id)
    if slot_id:
        if (named := _slot(fight, slot_id)) not in held:
            raise not_now("NO_PLACE", f"{quoted(who.name)} has no turn in that slot.", "Name one of theirs.")
        return named
    turn = fight.active
    acting = (slot for slot in held if turn and slot.id == turn.slot_id and who.id in turn.waiting_ids)
    return next(acting, None) or next(filter(fight.waiting, held), held[-1] if held else None)


def _places(source: Slot | None, who: Combatant, whole_slot: bool = False) -> list[Place]:
    if source is None:
        return [Place(who.id, "placed by the game master")]
    moving = (place for place in source.places if whole_slot or place.combatant_id == who.id)
    return [replace(place, reason=f"moved from {source.label} by the game master") for place in moving]


def _moves(table: Table, command: MoveInOrder) -> list[_Move]:
    fight, mover = table.fight, table.find(command.combatant_id)
    if fight.phase != PHASE_TURNS:
        raise not_now(
            "NO_PLACE", "This round's order is not settled yet.", "Wait for it, or set their initiative."
        )
    source = _source(fight, mover, command.slot_id)
    if not command.swap_with_id:
        before = _slot(fight, command.before_slot_id) if command.before_slot_id else None
        rank = order.rank_before(fight, before.rank) if before else order.rank_last(fight)
        return [_Move(source, _places(source, mover, command.whole_slot), rank)]
    other = table.find(command.swap_with_id)
    theirs = _source(fight, other)
    if command.before_slot_id:
        raise invalid("BAD_FIELD", "A move is either to a slot or a swap.", "Give one of the two.")
    if source is None or theirs is None or source is theirs:
        raise not_now("NO_PLACE", "A swap needs two who have places in different slots.", "Move one instead.")
    return [
        _Move(source, _places(source, mover, command.whole_slot), order.rank_before(fight, theirs.rank)),
        _Move(theirs, _places(theirs, other, command.whole_slot), order.rank_before(fight, source.rank)),
    ]


def move_in_order(table: Table, command: MoveInOrder) -> None:
    moves, fight = _moves(table, command), table.fight
    leaving, to_come, had, withdrawn = [], list[Placing](), list[Placing](), []
    for move in moves:
        source = move.source
        active = source and fight.active and source.id == fight.active.slot_id
        for place in move.places:
            key = place.combatant_id
            if active and active_turn.can_withdraw(fight, key):
                withdrawn.append(key)
            elif active and fight.active and key in fight.active.waiting_ids:
                cause = f"{quoted(fight.combatants[key].name)} has begun this turn."
                raise not_now("TURN_BEGUN", cause, "End it first, or undo what they did.", combatant_id=key)
            once = source.once if source else not table.system.keeps_order(fight)
            # Someone who came too late for their place, or was down when it was reached, gets it now.
            waits = source is None or fight.waiting(source) or key in withdrawn or key not in fight.acted
            (to_come if waits else had).append(Placing(move.rank, "moved", place, once))
            leaving += [(source, key)] if source else []
    if withdrawn:
        active_turn.withdraw(table, withdrawn)
    moved = [placing.place.combatant_id for placing in (*to_come, *had)]
    override = ev.OrderChanged(
        overridden_ids=moved, seated_ids=[key for key in moved if key in fight.unseated]
    )
    order.change_by_hand(table, leaving=leaving, to_come=to_come, had=had, override=override)
