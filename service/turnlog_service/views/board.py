"""The part of a view that all who see the same combatants share.

Serialized messages merge when they are joined. So each combatant and slot is kept serialized, beside all that
it was built from, and is built again only when that changes.
"""

from collections.abc import Iterable, Sequence

from google.protobuf.struct_pb2 import Struct

from turnlog.v1 import turn_pb2
from turnlog.v1.effect_pb2 import Effect
from turnlog.v1.turn_pb2 import SLOT_STATUS_ACTIVE, SLOT_STATUS_DONE, SLOT_STATUS_WAITING
from turnlog.v1.view_pb2 import View
from turnlog_service.encounter.order import place_message
from turnlog_service.encounter.state import Caller, Combatant, Encounter, Fight, Slot
from turnlog_service.encounter.system import System
from turnlog_service.views.prompts import prompts
from turnlog_service.views.sight import Sight, shown_whole

_KNOWN = 3


class _Settled(Sight):
    """A sight whose levels were worked out once."""

    def __init__(self, caller: Caller, fight: Fight, levels: dict[str, int]) -> None:
        super().__init__(caller, (fight,))
        self._levels = levels

    def level(self, combatant_id: str) -> int:
        return self._levels.get(combatant_id, 0)


class Board:
    def __init__(self, system: System, encounter_id: str, caller: Caller) -> None:
        self._system, self._encounter_id, self._caller = system, encounter_id, caller
        self._all = caller.game_master
        self._encounter: Encounter | None = None
        self._levels: dict[str, int] = {}
        self._sheets: dict[str, tuple[object, bytes]] = {}
        self._combatants: dict[str, tuple[object, dict[bool, bytes]]] = {}
        self._slots: dict[str, tuple[Slot, dict[int, bytes]]] = {}
        self._frame = self._order = b""
        self._active_id = ""
        # Serialized parts of a `View`: each combatant by id, the prompts, and all else.
        self.roster: dict[str, bytes] = {}
        self.prompts = self.rest = b""
        # Those whom a prompt is about, and those of whom something is kept back.
        self.prompted: set[str] = set()
        self.veiled: set[str] = set()

    def show(self, encounter: Encounter, head: bytes) -> None:
        if encounter is self._encounter:
            return
        fight, last = encounter.fight, self._encounter.fight if self._encounter else None
        # If anything below fails, the next call starts afresh.
        self._encounter = None
        changed = self._changed(fight, last) if last else None
        if changed is None:
            self._recast(fight)
        self._sight = sight = self.sight(self._caller, fight)
        if last is None or changed is None or _framing(fight) != _framing(last):
            self._frame = self._framed(fight)
        self._show_combatants(fight, fight.combatants if changed is None else changed)

        view = View()
        view.revision, view.head, view.turn = encounter.revision, head.hex(), fight.turn
        view.phase, view.round = fight.phase, fight.round
        active_id = ""
        if (turn := fight.active) and (actor_ids := sight.seen(turn.waiting_ids)):
            view.active_combatant_ids.extend(actor_ids)
            view.active_slot_id = active_id = turn.slot_id
        if (
            last is None
            or changed is None
            or active_id != self._active_id
            or _progress(fight) != _progress(last)
        ):
            self._order, self._active_id = self._ordered(fight, active_id), active_id
        for notice in self._system.notices(fight):
            if self._all or (notice.public and all(map(sight.sees, notice.combatant_ids))):
                view.notices.add(text=notice.text)
        self.rest = self._frame + self._order + view.SerializeToString()

        asked = prompts(self._system, fight, sight)
        view.Clear()
        view.prompts.extend(asked)
        self.prompts = view.SerializeToString()
        self.prompted = {key for prompt in asked for key in prompt.combatant_ids[:]}
        self._encounter = encounter

    def sight(self, caller: Caller, fight: Fight) -> Sight:
        """For a caller who sees the same combatants as this board, in the fight that it shows."""
        return _Settled(caller, fight, self._levels)

    def _changed(self, fight: Fight, last: Fight) -> Iterable[str] | None:
        """The combatants who may look different. None if it may have changed who is seen, or how well."""
        if fight.sides is not last.sides or len(fight.combatants) != len(last.combatants):
            return None
        changed = []
        if fight.combatants is not last.combatants:
            for who, old in zip(fight.combatants.values(), last.combatants.values(), strict=True):
                if who is not old:
                    if who.sheet is not old.sheet:
                        return None
                    changed.append(who.id)
        if _marks(fight) != _marks(last):
            return fight.combatants
        return changed if fight.acted is last.acted else [*changed, *(fight.acted ^ last.acted)]

    def _recast(self, fight: Fight) -> None:
        sight = Sight(self._caller, (fight,))
        levels = {key: _KNOWN if self._all else sight.level(key) for key in fight.combatants}
        levels = {key: level for key, level in levels.items() if level}
        if levels != self._levels:
            self._slots = {}
            self._sheets = {key: kept for key, kept in self._sheets.items() if key in levels}
            self._combatants = {key: kept for key, kept in self._combatants.items() if key in levels}
        self._levels, self.roster = levels, {}
        self.veiled = {key for key in fight.combatants if levels.get(key) != _KNOWN}

    def _framed(self, fight: Fight) -> bytes:
        view = View(
            encounter_id=self._encounter_id,
            name=fight.name,
            system_id=fight.system_id,
            options=Struct.FromString(fight.options),
            settings=fight.settings if self._all else shown_whole(fight.settings),
            parent=fight.parent if self._all or not fight.parent else shown_whole(fight.parent),
        )
        seen = {fight.combatants[key].side for key in self._levels}
        for side in fight.sides.values():
            if self._all or side.name in seen:
                view.sides.add(
                    name=side.name, stance=side.stance, coalition=side.coalition if self._all else ""
                )
        for group in fight.groups.values() if self._all else ():
            view.groups.add(name=group.name, separate_initiative=group.separate_initiative)
        return view.SerializeToString()

    def _show_combatants(self, fight: Fight, combatant_ids: Iterable[str]) -> None:
        borne: dict[str, list[Effect]] = {}
        for effect in fight.effects.values():
            borne.setdefault(effect.bearer_id, []).append(effect)
        for key in combatant_ids:
            if not (level := self._levels.get(key)):
                continue
            who, acted = fight.combatants[key], key in fight.acted
            effects: Sequence[Effect] = borne.get(key, ())
            if effects and not self._all:
                effects = list(filter(None, map(self._sight.effect, effects)))
            declared, casting = fight.declarations.get(key), fight.castings.get(key)
            # Hit points that are not shown change nothing, until they change the word.
            body = who if level > 1 else (who.sheet, who.health, who.defeated)
            basis = (body, level, key in fight.delaying, key in fight.reacted, declared, casting, effects)
            kept = self._combatants.get(key)
            if kept is None or kept[0] != basis:
                kept = self._combatants[key] = (basis, {})
            if acted not in kept[1]:
                kept[1][acted] = self._combatant(fight, who, level, effects)
            self.roster[key] = kept[1][acted]

    def _combatant(self, fight: Fight, who: Combatant, level: int, effects: Sequence[Effect]) -> bytes:
        key, sight = who.id, self._sight
        kept = self._sheets.get(key)
        if kept is None or kept[0] != (who.sheet, level):
            view = View()
            view.combatants.add(id=key, sheet=who.sheet if self._all else sight.sheet(key, who.sheet))
            kept = self._sheets[key] = ((who.sheet, level), view.SerializeToString())
        view = View.FromString(kept[1])
        shown = view.combatants[0]
        vitals = who.vitals()
        shown.vitals.CopyFrom(vitals if self._all else sight.vitals(key, vitals))
        shown.acted = acted = key in fight.acted
        shown.delaying, shown.reacted = key in fight.delaying, key in fight.reacted
        if effects:
            shown.effects.extend(effects)
        if (declaration := fight.declarations.get(key)) and (level == _KNOWN or acted):
            shown.declared = declaration.summary
        if (casting := fight.castings.get(key)) and level == _KNOWN:
            shown.casting.CopyFrom(casting if self._all else shown_whole(casting))
        return view.SerializeToString()

    def _ordered(self, fight: Fight, active_id: str) -> bytes:
        reached, passed, cached = fight.reached, fight.passed, self._slots
        if len(cached) > 2 * len(fight.slots):
            cached.clear()
        parts = []
        for slot in fight.slots:
            key = slot.id
            if key == active_id:
                status = SLOT_STATUS_ACTIVE
            else:
                status = (
                    SLOT_STATUS_WAITING if slot.rank > reached and key not in passed else SLOT_STATUS_DONE
                )
            kept = cached.get(key)
            if kept is None or kept[0] is not slot:
                kept = cached[key] = (slot, {})
            if status not in kept[1]:
                kept[1][status] = self._slot(slot, status)
            parts.append(kept[1][status])
        return b"".join(parts)

    def _slot(self, slot: Slot, status: turn_pb2.SlotStatus.ValueType) -> bytes:
        if self._all:
            places = [place_message(place) for place in slot.places]
        else:
            places = self._sight.places(slot.places, reached=status != SLOT_STATUS_WAITING)
        shown = turn_pb2.Slot(id=slot.id, label=slot.label, status=status, once=slot.once, places=places)
        return View(slots=[shown]).SerializeToString() if places else b""


# What each part is built from. Comparing these is quick, since unchanged state is the same object.


def _framing(fight: Fight) -> object:
    return fight.name, fight.options, fight.settings, *fight.groups.values()


def _marks(fight: Fight) -> object:
    return fight.delaying, fight.reacted, fight.declarations, fight.castings, fight.effects


def _progress(fight: Fight) -> object:
    return fight.slots, fight.reached, fight.passed
