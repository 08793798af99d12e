"""A view's parts, serialized, and how to bring them up to date without making all of them again.

Serialized messages merge when they are joined, so the pieces together are a `View`. They all come from
`view.py`. This module knows which parts of a fight each piece is made from, and nothing of who may see what.
"""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Mapping
from itertools import compress
from operator import attrgetter, is_not
from typing import NamedTuple

from msgspec import Struct

from turnlog.v1.view_pb2 import View
from turnlog_service.encounter.state import Caller, Fight, Slot, by_rank
from turnlog_service.views import view
from turnlog_service.views.knowledge import Acquaintance, Knowledge
from turnlog_service.wire import as_field

# Each field of a `Fight` is in one of these lists, or else a change to it makes every piece anew.
_OF_FRAME = ("name", "options", "ruleset_options", "settings", "sides", "groups", "external_ids")
_OF_COMBATANTS = ("combatants", "effects", "declarations", "castings", "delaying", "acted", "reacted")
_OF_ORDER = ("slots", "reached", "passed", "active", "phase", "round", "turn")
_NOT_IN_PIECES = (
    "checks",
    "completed",
    "earlier_declarations",
    "last_turn",
    "memory",
    "moves",
    "opened",
    "paused",
    "put_off",
    "recent",
    "rolls",
    "ruleset_memory",
    "round_revisions",
    "taken",
    "taken_at",
    "unseated",
)
_LISTED = {*_OF_FRAME, *_OF_COMBATANTS, *_OF_ORDER, *_NOT_IN_PIECES}
_the_rest = attrgetter(*(name for name in Fight.__struct_fields__ if name not in _LISTED))
_the_frame, _the_order = attrgetter(*_OF_FRAME), attrgetter(*_OF_ORDER)


class CombatantPiece(NamedTuple):
    # Each a serialized `CombatantView`.
    sheet: bytes
    condition: bytes
    # The two as a field of a `View`.
    whole: bytes

    @classmethod
    def of(cls, sheet: bytes, condition: bytes) -> "CombatantPiece":
        return cls(sheet, condition, as_field(View.COMBATANTS_FIELD_NUMBER, sheet + condition))


class Pieces(Struct, frozen=True):
    """One viewer's view of one fight, apart from prompts, notices and `view.standpoint`. Never changed in
    place."""

    fight: Fight
    frame: bytes = b""
    moment: bytes = b""
    active_slot_id: str = ""
    active_ids: list[str] = []
    # By id, in the view's order.
    known: dict[str, Acquaintance] = {}
    combatants: dict[str, CombatantPiece] = {}
    # By id, in the fight's order. One that the viewer does not see is empty.
    slots: dict[str, bytes] = {}


NOTHING = Pieces(Fight())


def differing(old: Mapping[str, object], new: Mapping[str, object]) -> list[str]:
    """The keys of `new` that have another object in `old`, or none."""
    return [] if old is new else [*compress(new, map(is_not, new.values(), map(old.get, new)))]


def _changed_combatants(old: Fight, new: Fight) -> set[str]:
    changed = set(differing(old.combatants, new.combatants))
    for then, now in ((old.acted, new.acted), (old.reacted, new.reacted)):
        if then is not now:
            changed.update(then ^ now)
    for name in ("declarations", "castings", "delaying"):
        if (before := getattr(old, name)) is not (after := getattr(new, name)):
            changed.update(differing(before, after), before.keys() - after.keys())
    if old.effects is not new.effects:
        changed.update(new.effects[key].bearer_id for key in differing(old.effects, new.effects))
        changed.update(old.effects[key].bearer_id for key in old.effects.keys() - new.effects.keys())
    return changed


def _combatants(
    old: Pieces, knowledge: Knowledge, known: dict[str, Acquaintance], changed: Collection[str]
) -> dict[str, CombatantPiece]:
    if not changed and known is old.known:
        return old.combatants
    fight, borne = knowledge.fight, view.effects_by_bearer(knowledge.fight)
    pieces = old.combatants.copy()
    for key in filter(known.__contains__, changed):
        who = fight.combatants[key]
        same_sheet = old.known.get(key) == known[key] and old.fight.combatants[key].sheet is who.sheet
        sheet = old.combatants[key].sheet if same_sheet else view.sheet(knowledge, who).SerializeToString()
        condition = view.condition(knowledge, who, borne.get(key, ())).SerializeToString()
        pieces[key] = CombatantPiece.of(sheet, condition)
    return pieces if known is old.known else {key: pieces[key] for key in known}


def _slots_passed(old: Fight, new: Fight) -> Iterable[Slot]:
    """The slots between the two fights' places in the round, and those at either end."""
    low, high = sorted((old.reached, new.reached))
    first = bisect_right(new.slots, low, key=by_rank)
    return new.slots[max(0, first - 1) : bisect_right(new.slots, high, key=by_rank)]


def _slots(old: Pieces, knowledge: Knowledge, active_id: str, met: Collection[str]) -> dict[str, bytes]:
    """`met` are the combatants who are known better or worse than before."""
    then, fight = old.fight, knowledge.fight
    stale = [*_slots_passed(then, fight)]
    marked = {old.active_slot_id, active_id} - {"", *(slot.id for slot in stale)}
    if fight.slots is then.slots and fight.passed == then.passed and not met and not marked:
        pieces = old.slots.copy()
    else:
        earlier, marked = {slot.id: slot for slot in then.slots}, marked | (fight.passed ^ then.passed)
        pieces = {slot.id: old.slots.get(slot.id, b"") for slot in fight.slots}
        stale += [
            slot
            for slot in fight.slots
            if earlier.get(slot.id) is not slot
            or slot.id in marked
            or (met and any(place.combatant_id in met for place in slot.places))
        ]
    for slot in stale:
        shown = view.slot(knowledge, slot, active_id)
        pieces[slot.id] = as_field(View.SLOTS_FIELD_NUMBER, shown.SerializeToString()) if shown else b""
    return pieces


def updated(old: Pieces, caller: Caller, fight: Fight) -> Pieces:
    """`old` are the same caller's pieces of any other moment, or `NOTHING`."""
    if old.fight is fight:
        return old
    if any(map(is_not, _the_rest(old.fight), _the_rest(fight))):
        old = NOTHING
    knowledge, then = Knowledge(caller, fight), old.fight
    changed, known, frame, met = _changed_combatants(then, fight), old.known, old.frame, set[str]()
    same_cast = len(then.combatants) == len(fight.combatants) and all(
        key in then.combatants and then.combatants[key].sheet is fight.combatants[key].sheet
        for key in changed
        if key in fight.combatants
    )
    if not same_cast or any(map(is_not, _the_frame(then), _the_frame(fight))):
        known = {key: level for key in fight.combatants if (level := knowledge.of(key))}
        met = {key for key, _ in known.items() ^ old.known.items()}
        # An effect names its source and whose turn times it.
        changed |= met | {effect.bearer_id for effect in fight.effects.values() if met}
        frame = view.frame(knowledge).SerializeToString()
    combatants = _combatants(old, knowledge, known, changed)
    if not met and old is not NOTHING and _the_order(then) == _the_order(fight):
        return Pieces(
            fight, frame, old.moment, old.active_slot_id, old.active_ids, known, combatants, old.slots
        )
    moment = view.moment(knowledge)
    active_id, active_ids = moment.active_slot_id, view.active_ids(knowledge)
    slots = _slots(old, knowledge, active_id, met)
    return Pieces(fight, frame, moment.SerializeToString(), active_id, active_ids, known, combatants, slots)
