"""Replays a player's or spectator's archive of format 1, which holds events but no views.

The events go through the encounter's own `evolve`, once what redaction took from them is made up for. They do
not say where a new slot stands, so it is taken to be last until it is reached.
"""

from collections.abc import Iterable
from contextlib import suppress

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.event_pb2 import Event
from turnlog.v1.turn_pb2 import Slot
from turnlog_service.encounter.events.evolve import APPLY
from turnlog_service.encounter.state import Fight
from turnlog_service.encounter.turns import order


def _apply(fight: Fight, **payload: object) -> Fight:
    event = Event(**payload)  # type: ignore[arg-type]
    ((kind, _),) = payload.items()
    return APPLY[kind](fight, getattr(event, kind), event)


def _with_combatant(fight: Fight, seen: ev.CombatantAdded | ev.CombatantEdited) -> Fight:
    """An edit may be the first news of a combatant, and of their side."""
    if seen.sheet.side not in fight.sides:
        fight = _apply(fight, side_set={"id": seen.sheet.side, "side": {"name": seen.sheet.side}})
    return _apply(
        fight, combatant_added={"combatant_id": seen.combatant_id, "sheet": seen.sheet, "vitals": seen.vitals}
    )


def _with_slots(fight: Fight, slots: Iterable[Slot], reached: bool = False) -> Fight:
    for slot in slots:
        held = next((other for other in fight.slots if other.id == slot.id), None)
        rank = order.rank_next(fight) if reached else held.rank if held else order.rank_last(fight)
        once = slot.once or bool(held and held.once)
        ranked = Slot(id=slot.id, label=slot.label, places=slot.places, rank=rank, once=once)
        fight = _apply(fight, order_changed={"slots": [ranked]})
    return fight


def evolve_redacted(fight: Fight, event: Event) -> Fight:
    kind = event.WhichOneof("kind") or ""
    if kind in ("combatant_added", "combatant_edited"):
        return _with_combatant(fight, getattr(event, kind))
    if kind == "order_settled":
        return _with_slots(_apply(fight, order_settled={}), event.order_settled.slots)
    if kind == "order_changed":
        return _with_slots(fight, event.order_changed.slots)
    if kind == "turn_began":
        began = event.turn_began
        following = fight.next_slot()
        slot = Slot(id=began.slot_id, label=began.label, places=began.places)
        fight = _with_slots(fight, [slot], reached=not following or following.id != slot.id)
    # It may be about someone or something that the reader was never shown.
    with suppress(LookupError, StopIteration, AssertionError):
        return APPLY[kind](fight, getattr(event, kind), event)
    return fight
