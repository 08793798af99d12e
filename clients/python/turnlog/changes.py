"""Applies a `ViewChange` to the view that it was made for."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from turnlog.v1.turn_pb2 import Slot
from turnlog.v1.view_pb2 import CombatantView, Splice, View, ViewChange

_Item = TypeVar("_Item", CombatantView, Slot)


def _spliced(ids: Sequence[str], splice: Splice) -> list[str]:
    return [*ids[: splice.start], *splice.ids, *ids[splice.start + splice.removed :]]


def _by_id(items: Iterable[_Item]) -> dict[str, _Item]:
    return {item.id: item for item in items}


def _in_order(old: Mapping[str, _Item], changed: Iterable[_Item], splice: Splice) -> list[_Item]:
    items = {**old, **_by_id(changed)}
    return [items[key] for key in _spliced(list(old), splice)]


def apply_change(view: View, change: ViewChange) -> View:
    """Gives a new view. Raises `KeyError` if the change was made for another."""
    replaced = set(change.replaced)
    fields = {field.name: value for field, value in view.ListFields() if field.number not in replaced}
    fields |= {field.name: value for field, value in change.view.ListFields() if field.number in replaced}
    combatants = _by_id(view.combatants)
    fields["combatants"] = _in_order(combatants, change.view.combatants, change.combatant_ids)
    fields["slots"] = _in_order(_by_id(view.slots), change.view.slots, change.slot_ids)
    fields["active_combatant_ids"] = _spliced(view.active_combatant_ids, change.active_combatant_ids)
    fields["next_combatant_ids"] = _spliced(view.next_combatant_ids, change.next_combatant_ids)
    new = View(**fields)
    slots = _by_id(new.slots) if change.places else {}
    for changed in change.places:
        places = {place.combatant_id: place for place in slots[changed.id].places}
        for place in changed.places:
            places[place.combatant_id].CopyFrom(place)
    for who in new.combatants:
        if not who.HasField("sheet"):
            who.sheet.CopyFrom(combatants[who.id].sheet)
    return new
