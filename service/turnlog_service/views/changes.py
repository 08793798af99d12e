"""The difference between two views, as a `ViewChange`. `turnlog.changes` applies one."""

from collections.abc import Sequence
from itertools import compress

from turnlog.v1.turn_pb2 import Slot
from turnlog.v1.view_pb2 import KeptPrompts, Splice, View, ViewChange
from turnlog_service.views.pieces import Asked, CombatantPiece, Pieces, SlotPiece, differing
from turnlog_service.views.view import FRAME_FIELDS, MOMENT_FIELDS, STANDPOINT_FIELDS
from turnlog_service.wire import as_field


def _replacing(names: Sequence[str]) -> bytes:
    numbers = [View.DESCRIPTOR.fields_by_name[name].number for name in names]
    return ViewChange(replaced=numbers).SerializeToString()


_NEW_FRAME, _NEW_MOMENT = _replacing(FRAME_FIELDS), _replacing(MOMENT_FIELDS)
_NEW_STANDPOINT = _replacing(STANDPOINT_FIELDS)
_NEW_PROMPTS, _NEW_NOTICES = _replacing(["prompts"]), _replacing(["notices"])


def _shared_start(old: Sequence[str], new: Sequence[str]) -> int:
    return next(
        (i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new))
    )


def _splice(field: int, old: list[str], new: list[str]) -> bytes:
    if old == new:
        return b""
    start = end = 0
    if len(new) > 1:
        start = _shared_start(old, new)
        end = _shared_start(old[start:][::-1], new[start:][::-1])
    splice = Splice()
    splice.start, splice.removed = start, len(old) - start - end
    splice.ids.extend(new[start : len(new) - end])
    return as_field(field, splice.SerializeToString())


def _some_places(slot_id: str, old: SlotPiece | None, new: SlotPiece) -> bytes:
    """A serialized `Slot` with only the places that have changed. Empty if more than places has."""
    if old is None or old.head != new.head or len(new.places) < 3:
        return b""
    # Places that are not seen must not decide the form of a change.
    before, seen = ([*compress(places, places.values())] for places in (old.places, new.places))
    if len(seen) < 3 or before != seen:
        return b""
    changed = [
        key for key in differing(old.places, new.places) if old.places.get(key, b"") != new.places[key]
    ]
    return Slot(id=slot_id).SerializeToString() + b"".join(new.places[key] for key in changed)


def _combatant(before: CombatantPiece | None, piece: CombatantPiece) -> bytes:
    if before is None or piece.sheet != before.sheet:
        return piece.whole
    return (
        b""
        if piece.condition == before.condition
        else as_field(View.COMBATANTS_FIELD_NUMBER, piece.condition)
    )


def as_own(before: CombatantPiece | None, piece: CombatantPiece | None) -> bytes:
    """Added to a change that many share, it gives one combatant again, as the viewer's own."""
    # A piece that is made anew but alike may follow from a secret, so it must add nothing.
    if piece is None or piece == before:
        return b""
    own = piece.as_yours()
    same_sheet = before is not None and before.sheet == own.sheet
    again = as_field(View.COMBATANTS_FIELD_NUMBER, own.condition) if same_sheet else own.whole
    return as_field(ViewChange.VIEW_FIELD_NUMBER, again)


def change(old: Pieces, new: Pieces) -> bytes:
    """A serialized `ViewChange`."""
    values = []
    parts = [
        _splice(ViewChange.ACTIVE_COMBATANT_IDS_FIELD_NUMBER, old.active_ids, new.active_ids),
        _splice(ViewChange.NEXT_COMBATANT_IDS_FIELD_NUMBER, old.next_ids, new.next_ids),
    ]
    if new.frame != old.frame:
        values.append(new.frame)
        parts.append(_NEW_FRAME)
    if new.moment != old.moment:
        values.append(new.moment)
        parts.append(_NEW_MOMENT)
    for key in differing(old.combatants, new.combatants):
        values.append(_combatant(old.combatants.get(key), new.combatants[key]))
    if new.known is not old.known:
        parts.append(_splice(ViewChange.COMBATANT_IDS_FIELD_NUMBER, [*old.combatants], [*new.combatants]))
    same_slots = new.fight.slots is old.fight.slots
    for key in differing(old.slots, new.slots):
        slot, earlier = new.slots[key], old.slots.get(key)
        same_slots = same_slots and earlier is not None and bool(earlier.whole) == bool(slot.whole)
        if earlier is None or slot.whole != earlier.whole:
            if places := _some_places(key, earlier, slot):
                parts.append(as_field(ViewChange.PLACES_FIELD_NUMBER, places))
            else:
                values.append(slot.whole)
    if not same_slots:
        ids = ([key for key, slot in slots.items() if slot.whole] for slots in (old.slots, new.slots))
        parts.append(_splice(ViewChange.SLOT_IDS_FIELD_NUMBER, *ids))
    return as_field(ViewChange.VIEW_FIELD_NUMBER, b"".join(values)) + b"".join(parts)


def _new_prompts(old: Sequence[bytes], new: Sequence[bytes]) -> tuple[bytes, bytes]:
    """Those that were not there before, and a serialized `ViewChange` that keeps the others."""
    if len(new) < 2:
        return b"".join(new), b""
    was_at = {prompt: index for index, prompt in enumerate(old)}
    fresh, runs = [], list[list[int]]()
    for at, prompt in enumerate(new):
        if (start := was_at.get(prompt)) is None:
            fresh.append(prompt)
        elif runs and runs[-1][0] + runs[-1][2] == start and runs[-1][1] + runs[-1][2] == at:
            runs[-1][2] += 1
        else:
            runs.append([start, at, 1])
    kept = [KeptPrompts(start=start, at=at, count=count) for start, at, count in runs]
    return b"".join(fresh), ViewChange(kept_prompts=kept).SerializeToString() if kept else b""


def rest_of_change(old: Asked, new: Asked, standpoint: bytes) -> bytes:
    """What a watcher needs beside `change`, as a serialized `ViewChange`."""
    values, rest = standpoint, _NEW_STANDPOINT
    if old.prompts != new.prompts:
        fresh, kept = _new_prompts(old.prompts, new.prompts)
        values, rest = values + fresh, rest + _NEW_PROMPTS + kept
    if old.notices != new.notices:
        values, rest = values + new.notices, rest + _NEW_NOTICES
    return as_field(ViewChange.VIEW_FIELD_NUMBER, values) + rest
