"""The part of a view that all who see the same combatants share.

Serialized messages merge when they are joined. So each combatant and slot is kept serialized, beside all that
it was built from, and is built again only when that changes.
"""

from collections.abc import Collection, Iterable, Sequence
from itertools import compress
from operator import attrgetter, is_not

from google.protobuf.struct_pb2 import Struct

from turnlog.v1.effect_pb2 import Effect
from turnlog.v1.view_pb2 import View
from turnlog_service.encounter.state import Caller, Combatant, Encounter, Fight
from turnlog_service.encounter.system import System
from turnlog_service.views.prompts import Prompts
from turnlog_service.views.sight import Sight, shown_whole
from turnlog_service.views.slots import Slots

_KNOWN = 3
# Where in a board's parts the prompts are.
PROMPTS = -2

# What each part is built from. Comparing these is quick, since unchanged state is the same object.
_framing = attrgetter("name", "options", "settings")
_marks = attrgetter("delaying", "reacted", "declarations", "castings", "effects")
_moment = attrgetter("turn", "phase", "round", "active")


class _Settled(Sight):
    """A sight whose levels were worked out once."""

    def __init__(self, caller: Caller, fight: Fight, levels: dict[str, int]) -> None:
        self.caller, self._fights, self._ends, self._levels = caller, (fight,), (), levels

    def level(self, combatant_id: str) -> int:
        return self._levels.get(combatant_id, 0)

    def sees(self, combatant_id: str) -> bool:
        return combatant_id in self._levels


class Board:
    # What the fight awaits, once one is shown.
    awaited: Prompts

    def __init__(self, system: System, encounter_id: str, caller: Caller) -> None:
        self._system, self._encounter_id, self._caller = system, encounter_id, caller
        self._all = caller.game_master
        self._levels: dict[str, int] = {}
        self._sheets: dict[str, tuple[object, bytes]] = {}
        self._combatants: dict[str, tuple[object, dict[bool, bytes]]] = {}
        self._slots = Slots()
        self._frame = self._moment = b""
        self._active_id = ""
        self.encounter: Encounter | None = None
        # Serialized parts of a `View`: each combatant, then the prompts, then all else.
        self.parts = [b"", b""]
        self.positions: dict[str, int] = {}
        # Those of whom something is kept back.
        self.veiled: set[str] = set()

    def show(self, encounter: Encounter, head: bytes) -> None:
        fight, last = encounter.fight, self.encounter.fight if self.encounter else None
        # If anything below fails, the next call starts afresh.
        self.encounter = None
        changed = self._changed(fight, last) if last else None
        if changed is None:
            self._recast(fight)
            changed, last = fight.combatants, None
        self._sight = sight = _Settled(self._caller, fight, self._levels)
        if last is None or fight.groups is not last.groups or _framing(fight) != _framing(last):
            self._frame = self._framed(fight)
        if changed:
            self._show_combatants(fight, changed)
        if last is None or _moment(fight) != _moment(last):
            self._show_moment(fight)

        view = View()
        view.revision, view.head = encounter.revision, head.hex()
        for notice in self._system.notices(fight):
            if self._all or (notice.public and all(map(sight.sees, notice.combatant_ids))):
                view.notices.add(text=notice.text)
        order = self._slots.shown(fight, self._active_id, sight)
        self.parts[-1] = b"".join((self._frame, order, self._moment, view.SerializeToString()))
        self.awaited = Prompts(self._system, fight)
        self.parts[PROMPTS] = self.awaited.shown(sight)
        self.encounter = encounter

    def sight(self, caller: Caller, fight: Fight) -> Sight:
        """For a caller who sees the same combatants as this board, in the fight that it shows."""
        return _Settled(caller, fight, self._levels)

    def _changed(self, fight: Fight, last: Fight) -> Collection[str] | None:
        """The combatants who may look different. None if it may have changed who is seen, or how well."""
        now, then = fight.combatants, last.combatants
        if fight.sides is not last.sides or len(now) != len(then):
            return None
        changed = []
        if now is not then:
            pairs = zip(now.values(), then.values(), strict=True)
            for who, old in compress(pairs, map(is_not, now.values(), then.values())):
                if who.sheet is not old.sheet:
                    return None
                changed.append(who.id)
        if _marks(fight) != _marks(last):
            return now
        return changed if fight.acted is last.acted else [*changed, *(fight.acted ^ last.acted)]

    def _recast(self, fight: Fight) -> None:
        sight = Sight(self._caller, (fight,))
        levels = {key: _KNOWN if self._all else sight.level(key) for key in fight.combatants}
        levels = {key: level for key, level in levels.items() if level}
        if levels != self._levels:
            self._slots = Slots()
            self._sheets = {key: kept for key, kept in self._sheets.items() if key in levels}
            self._combatants = {key: kept for key, kept in self._combatants.items() if key in levels}
        self._levels, self.parts = levels, [b""] * (len(levels) + 2)
        self.positions = {key: position for position, key in enumerate(levels)}
        self.veiled = {key for key in fight.combatants if levels.get(key) != _KNOWN}

    def _show_moment(self, fight: Fight) -> None:
        view, self._active_id = View(), ""
        view.turn, view.phase, view.round = fight.turn, fight.phase, fight.round
        if (turn := fight.active) and (actor_ids := self._sight.seen(turn.waiting_ids)):
            view.active_combatant_ids.extend(actor_ids)
            view.active_slot_id = self._active_id = turn.slot_id
        self._moment = view.SerializeToString()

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
            self.parts[self.positions[key]] = kept[1][acted]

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
