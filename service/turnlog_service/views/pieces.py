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
from msgspec.structs import replace

from turnlog.v1 import turn_pb2
from turnlog.v1.view_pb2 import CombatantView, Notice, View
from turnlog_service.encounter.state import Caller, Fight, Place, Slot, by_rank
from turnlog_service.encounter.system import System
from turnlog_service.views import statuses, view
from turnlog_service.views.knowledge import Acquaintance, Knowledge
from turnlog_service.wire import as_field

# Each field of a `Fight` is in one of these lists, or else a change to it makes every piece anew.
_OF_FRAME = ("name", "options", "ruleset_options", "settings", "sides", "groups", "external_ids")
_OF_COMBATANTS = ("combatants", "effects", "declarations", "reacted")
_OF_ORDER = (
    *("slots", "reached", "passed", "owed", "missed", "active", "phase", "round", "turn"),
    *("acted", "put_off", "unseated", "castings", "delaying", "memory"),
)
_NOT_IN_PIECES = (
    *("checks", "completed", "earlier_declarations", "last_turn", "moves", "opened", "paused", "recent"),
    *("rolls", "round_revisions", "ruleset_memory", "taken", "taken_at"),
)
_LISTED = {*_OF_FRAME, *_OF_COMBATANTS, *_OF_ORDER, *_NOT_IN_PIECES}
_the_rest = attrgetter(*(name for name in Fight.__struct_fields__ if name not in _LISTED))
_the_frame, _the_order = attrgetter(*_OF_FRAME), attrgetter(*_OF_ORDER)
_YOURS = CombatantView(yours=True).SerializeToString()


class CombatantPiece(NamedTuple):
    # Each a serialized `CombatantView`.
    sheet: bytes
    condition: bytes
    # The two as a field of a `View`.
    whole: bytes

    @classmethod
    def of(cls, sheet: bytes, condition: bytes) -> "CombatantPiece":
        return cls(sheet, condition, as_field(View.COMBATANTS_FIELD_NUMBER, sheet + condition))

    def as_yours(self) -> "CombatantPiece":
        return self.of(self.sheet, self.condition + _YOURS)


class SlotPiece(NamedTuple):
    # Each a serialized `Slot`. The places are by combatant, and one that the viewer does not see is empty.
    head: bytes
    places: dict[str, bytes]
    # All that as a field of a `View`. It is empty if the viewer sees nobody in the slot.
    whole: bytes

    @classmethod
    def of(cls, head: bytes, places: dict[str, bytes]) -> "SlotPiece":
        seen = b"".join(places.values())
        return cls(head, places, as_field(View.SLOTS_FIELD_NUMBER, head + seen) if seen else b"")


class Asked(NamedTuple):
    # Each as a field of a `View`.
    prompts: list[bytes]
    notices: bytes

    @classmethod
    def of(cls, prompts: Iterable[turn_pb2.Prompt], notices: Iterable[Notice]) -> "Asked":
        each = [as_field(View.PROMPTS_FIELD_NUMBER, prompt.SerializeToString()) for prompt in prompts]
        return cls(each, View(notices=notices).SerializeToString())


class Pieces(Struct, frozen=True):
    """One viewer's view of one fight, apart from prompts, notices and `view.standpoint`."""

    fight: Fight
    frame: bytes = b""
    moment: bytes = b""
    active_slot_id: str = ""
    active_ids: list[str] = []
    next_ids: list[str] = []
    # By id, in the view's order.
    known: dict[str, Acquaintance] = {}
    combatants: dict[str, CombatantPiece] = {}
    # By id, in the fight's order.
    slots: dict[str, SlotPiece] = {}
    seating: statuses.Seating = {}


NOTHING = Pieces(Fight())


def differing(old: Mapping[str, object], new: Mapping[str, object]) -> list[str]:
    """The keys of `new` that have another object in `old`, or none."""
    return [] if old is new else [*compress(new, map(is_not, new.values(), map(old.get, new)))]


def _either(old: Mapping[str, object], new: Mapping[str, object]) -> Iterable[str]:
    return () if old is new else (*differing(old, new), *(old.keys() - new.keys()))


def _changed_in_themselves(old: Fight, new: Fight) -> set[str]:
    changed = {*differing(old.combatants, new.combatants), *_either(old.declarations, new.declarations)}
    if old.reacted is not new.reacted:
        changed |= old.reacted ^ new.reacted
    for key in _either(old.effects, new.effects):
        changed.add((new.effects.get(key) or old.effects[key]).bearer_id)
    return changed


def _changed_in_the_order(old: Fight, new: Fight) -> set[str]:
    """Those whose places may have another status, although their slots have not."""
    changed = {*_either(old.castings, new.castings), *_either(old.delaying, new.delaying)}
    for then, now in ((old.acted, new.acted), (old.put_off, new.put_off), (old.unseated, new.unseated)):
        if then is not now:
            changed |= then ^ now
    if old.missed is not new.missed:
        changed.update(key for _, key in old.missed ^ new.missed)
    if old.active is not new.active:
        before, after = (turn.waiting_ids if turn else () for turn in (old.active, new.active))
        changed.update(() if before is after else set(before).symmetric_difference(after))
    return changed


def _stale_slots(old: Pieces, fight: Fight, active_id: str) -> list[Slot]:
    """Those that are new or changed, and those that the round has reached or left."""
    then = old.fight
    low, high = sorted((then.reached, fight.reached))
    passed = fight.slots[
        bisect_right(fight.slots, low, key=by_rank) : bisect_right(fight.slots, high, key=by_rank)
    ]
    turns = [turn.slot_id if turn else "" for turn in (then.active, fight.active)]
    marked = {*(turns if turns[0] != turns[1] else ()), *({old.active_slot_id} ^ {active_id})}
    if fight.passed is not then.passed or fight.owed is not then.owed:
        marked |= (fight.passed ^ then.passed) | (fight.owed ^ then.owed)
    marked.difference_update(["", *(slot.id for slot in passed)])
    if fight.slots is then.slots:
        return [*passed, *(slot for slot in _around(fight, low, marked) if slot.id in marked)]
    earlier = {slot.id: slot for slot in then.slots}
    return [*passed, *(slot for slot in fight.slots if earlier.get(slot.id) is not slot or slot.id in marked)]


def _around(fight: Fight, rank: tuple[int, ...], wanted: Collection[str]) -> Iterable[Slot]:
    """Slots among which the wanted ones are. Usually that is the one whose turn has just ended."""
    index = bisect_right(fight.slots, rank, key=by_rank)
    last = fight.slots[max(0, index - 1) : index]
    return last if all(last and key == last[0].id for key in wanted) else fight.slots


def _place(knowledge: Knowledge, slot: Slot, place: Place) -> bytes:
    shown = view.place(knowledge, slot, place)
    return as_field(turn_pb2.Slot.PLACES_FIELD_NUMBER, shown.SerializeToString()) if shown else b""


def _slots(
    old: Pieces,
    knowledge: Knowledge,
    seating: statuses.Seating,
    active_id: str,
    stale: list[Slot],
    moved: Iterable[str],
) -> dict[str, SlotPiece]:
    fight, fresh = knowledge.fight, {}
    for slot in stale:
        head = view.slot_head(knowledge, slot, active_id).SerializeToString()
        fresh[slot.id] = SlotPiece.of(head, {p.combatant_id: _place(knowledge, slot, p) for p in slot.places})
    places: dict[str, dict[str, bytes]] = {}
    for key in moved:
        for slot, place in seating.get(key, ()):
            if slot.id not in fresh:
                places.setdefault(slot.id, {})[key] = _place(knowledge, slot, place)
    for key, changed in places.items():
        fresh[key] = SlotPiece.of(old.slots[key].head, old.slots[key].places | changed)
    if fight.slots is old.fight.slots:
        return old.slots | fresh if fresh else old.slots
    return {slot.id: fresh.get(slot.id) or old.slots[slot.id] for slot in fight.slots}


def _with_order(system: System, old: Pieces, knowledge: Knowledge, moved: set[str]) -> Pieces:
    """Remakes the moment and the slots. Adds to `moved` everyone whose status may follow from those."""
    then, fight = old.fight, knowledge.fight
    next_ids, next_round = statuses.next_up(system, knowledge)
    moment = view.moment(knowledge, next_round)
    seating = old.seating if fight.slots is then.slots else statuses.seating_of(fight)
    stale = _stale_slots(old, fight, moment.active_slot_id)
    moved |= _changed_in_the_order(then, fight)
    slots = _slots(old, knowledge, seating, moment.active_slot_id, stale, moved)
    moved.update(place.combatant_id for slot in stale for place in slot.places)
    if fight.slots is not then.slots:
        moved.update(key for key, had in old.seating.items() if len(had) != len(seating.get(key, ())))
    if fight.phase != then.phase:
        moved.update(fight.combatants)
    elif fight.unseated and (fight.options, fight.memory) != (then.options, then.memory):
        moved |= fight.unseated
    same_turn = fight.active and then.active and fight.active.waiting_ids is then.active.waiting_ids
    return replace(
        old,
        moment=moment.SerializeToString(),
        active_slot_id=moment.active_slot_id,
        active_ids=old.active_ids if same_turn else view.active_ids(knowledge),
        next_ids=next_ids,
        slots=slots,
        seating=seating,
    )


def _combatants(
    system: System,
    old: Pieces,
    knowledge: Knowledge,
    known: dict[str, Acquaintance],
    changed: Collection[str],
) -> dict[str, CombatantPiece]:
    if not changed and known is old.known:
        return old.combatants
    fight, borne = knowledge.fight, view.effects_by_bearer(knowledge.fight)
    pieces = old.combatants.copy()
    for key in filter(known.__contains__, changed):
        who = fight.combatants[key]
        same_sheet = old.known.get(key) == known[key] and old.fight.combatants[key].sheet is who.sheet
        sheet = (
            old.combatants[key].sheet
            if same_sheet
            else view.sheet(system, knowledge, who).SerializeToString()
        )
        condition = view.condition(
            system, knowledge, who, borne.get(key, ()), old.seating
        ).SerializeToString()
        pieces[key] = CombatantPiece.of(sheet, condition)
    return pieces if known is old.known else {key: pieces[key] for key in known}


def updated(system: System, old: Pieces, caller: Caller, fight: Fight) -> Pieces:
    """`old` are the same caller's pieces of any other moment, or `NOTHING`."""
    if old.fight is fight:
        return old
    if any(map(is_not, _the_rest(old.fight), _the_rest(fight))):
        old = NOTHING
    knowledge, then = Knowledge(caller, fight), old.fight
    changed, known, frame = _changed_in_themselves(then, fight), old.known, old.frame
    pairs = [(then.combatants.get(key), fight.combatants[key]) for key in changed if key in fight.combatants]
    moved = {now.id for before, now in pairs if before is None or before.defeated != now.defeated}
    same_cast = len(then.combatants) == len(fight.combatants) and all(
        b and b.sheet is now.sheet for b, now in pairs
    )
    reframed = not same_cast or any(map(is_not, _the_frame(then), _the_frame(fight)))
    if reframed:
        known = {key: level for key in fight.combatants if (level := knowledge.of(key))}
        met = {key for key, _ in known.items() ^ old.known.items()}
        # An effect names its source and whose turn times it.
        changed.update(effect.bearer_id for effect in fight.effects.values() if met)
        moved, frame = moved | met, view.frame(system, knowledge).SerializeToString()
    if moved or reframed or any(map(is_not, _the_order(then), _the_order(fight))):
        old = _with_order(system, old, knowledge, moved)
        old = replace(old, active_ids=view.active_ids(knowledge)) if reframed else old
    combatants = _combatants(system, old, knowledge, known, changed | moved)
    return replace(old, fight=fight, frame=frame, known=known, combatants=combatants)
