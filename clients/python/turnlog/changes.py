"""Applies a `ViewChange` to the view that it was made for."""

from collections.abc import Sequence
from typing import Any

from turnlog.v1.view_pb2 import Splice, View, ViewChange

_NAMES = {field.number: field.name for field in View.DESCRIPTOR.fields}


def _spliced(ids: Sequence[str], splice: Splice) -> list[str]:
    return [*ids[: splice.start], *splice.ids, *ids[splice.start + splice.removed :]]


def _by_id(items: Any) -> dict[str, Any]:
    return {item.id: item for item in items}


def _update(items: Any, changed: Any, splice: Splice) -> dict[str, Any]:
    """Changes a view's combatants or slots in place, and gives them by id."""
    found = _by_id(items)
    if splice.removed or splice.ids:
        known = found | {key: item for key, item in _by_id(changed).items() if key not in found}
        ordered = [known[key] for key in _spliced(list(found), splice)]
        del items[:]
        items.extend(ordered)
        found = _by_id(items)
    return found


def apply_change(view: View, change: ViewChange) -> View:
    """Gives a new view. Raises `KeyError` if the change was made for another."""
    new, values = View(), change.view
    new.CopyFrom(view)
    for number in change.replaced:
        if number in _NAMES:
            new.ClearField(_NAMES[number])  # type: ignore[arg-type]
    new.MergeFrom(View(**{f.name: value for f, value in values.ListFields() if f.number in change.replaced}))
    if change.kept_prompts:
        prompts = values.prompts[:]
        for kept in change.kept_prompts:
            prompts[kept.at : kept.at] = view.prompts[kept.start : kept.start + kept.count]
        del new.prompts[:]
        new.prompts.extend(prompts)
    new.active_combatant_ids[:] = _spliced(view.active_combatant_ids, change.active_combatant_ids)
    new.next_combatant_ids[:] = _spliced(view.next_combatant_ids, change.next_combatant_ids)
    if values.combatants or change.HasField("combatant_ids"):
        combatants = _update(new.combatants, values.combatants, change.combatant_ids)
        for who in values.combatants:
            own = combatants[who.id]
            same = type(who)() if who.HasField("sheet") else type(who)(sheet=own.sheet, actions=own.actions)
            own.ParseFromString(who.SerializeToString() + same.SerializeToString())
    if values.slots or change.places or change.HasField("slot_ids"):
        slots = _update(new.slots, values.slots, change.slot_ids)
        for slot in values.slots:
            if slot.id in slots:
                slots[slot.id].CopyFrom(slot)
        for changed in change.places:
            places = {place.combatant_id: place for place in slots[changed.id].places}
            for place in changed.places:
                places[place.combatant_id].CopyFrom(place)
    return new
