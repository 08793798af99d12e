"""An encounter's state and turn order as one caller may see them."""

from collections.abc import Hashable, Sequence

from google.protobuf.struct_pb2 import Struct

from turnlog.v1 import combatant_pb2, turn_pb2
from turnlog.v1.access_pb2 import ROLE_GAME_MASTER, ROLE_PLAYER
from turnlog.v1.effect_pb2 import Effect
from turnlog.v1.view_pb2 import CombatantView, View
from turnlog_service.encounter.order import place_message
from turnlog_service.encounter.state import Caller, Combatant, Encounter, Fight, Slot
from turnlog_service.encounter.system import System
from turnlog_service.encounter.undo import redoable, undoable
from turnlog_service.views.prompts import prompts
from turnlog_service.views.sight import Sight, shown_whole


def audience(caller: Caller) -> Hashable:
    """Callers with the same audience see the same."""
    return caller if caller.role == ROLE_PLAYER else caller.game_master


class Viewer:
    """Builds one audience's views of one encounter.

    Serialized messages merge when they are joined. So each combatant and slot is kept serialized, beside all
    that it was built from, and is built again only when that changes.
    """

    def __init__(self, system: System, encounter_id: str, caller: Caller) -> None:
        self._system = system
        self._encounter_id = encounter_id
        self._caller = caller
        self._all = caller.game_master
        self._combatants: dict[str, tuple[object, bytes]] = {}
        self._slots: dict[str, tuple[object, bytes]] = {}
        self._frame: tuple[object, bytes] = (None, b"")

    def view(self, encounter: Encounter, head: bytes) -> View:
        fight, caller = encounter.fight, self._caller
        sight = Sight(caller, (fight,))
        levels = {} if self._all else {key: sight.level(key) for key in fight.combatants}
        parts = [self._framed(fight, levels), *self._roster(fight, sight, levels), *self._order(fight, sight)]
        view = View.FromString(b"".join(parts))
        view.revision, view.head, view.turn = encounter.revision, head.hex(), fight.turn
        view.undo_revision, view.redo_revision = undoable(encounter, caller), redoable(encounter, caller)
        if turn := fight.active:
            view.active_combatant_ids.extend(turn.waiting_ids if self._all else sight.seen(turn.waiting_ids))
            if view.active_combatant_ids:
                view.active_slot_id = turn.slot_id
        view.prompts.extend(prompts(self._system, fight, sight))
        for notice in self._system.notices(fight):
            if self._all or (notice.public and all(map(sight.sees, notice.combatant_ids))):
                view.notices.add(text=notice.text)
        return view

    def _framed(self, fight: Fight, levels: dict[str, int]) -> bytes:
        """All that seldom changes."""
        sides = set(fight.sides) if self._all else {c.side for c in fight.combatants.values() if levels[c.id]}
        basis = (
            fight.name,
            fight.options,
            fight.settings,
            fight.phase,
            fight.round,
            fight.sides,
            fight.groups,
            sides,
            levels,
        )
        if basis != self._frame[0]:
            view = View(
                encounter_id=self._encounter_id,
                name=fight.name,
                system_id=fight.system_id,
                options=Struct.FromString(fight.options),
                settings=fight.settings if self._all else shown_whole(fight.settings),
                phase=fight.phase,
                round=fight.round,
                role=ROLE_GAME_MASTER if self._all else self._caller.role,
                parent=fight.parent if self._all or not fight.parent else shown_whole(fight.parent),
            )
            for side in fight.sides.values():
                if side.name in sides:
                    view.sides.add(
                        name=side.name, stance=side.stance, coalition=side.coalition if self._all else ""
                    )
            for group in fight.groups.values() if self._all else ():
                view.groups.append(
                    combatant_pb2.Group(name=group.name, separate_initiative=group.separate_initiative)
                )
            self._frame = (basis, view.SerializeToString())
            # What is shown of a slot depends on `levels` too.
            self._slots = {}
        return self._frame[1]

    def _roster(self, fight: Fight, sight: Sight, levels: dict[str, int]) -> list[bytes]:
        borne: dict[str, list[Effect]] = {}
        for effect in fight.effects.values():
            if shown := effect if self._all else sight.effect(effect):
                borne.setdefault(effect.bearer_id, []).append(shown)
        acted, delaying, reacted = fight.acted, fight.delaying, fight.reacted
        declared, casting, effects_on = fight.declarations.get, fight.castings.get, borne.get
        kept, fresh, parts = self._combatants.get, {}, []
        for key, who in fight.combatants.items():
            if level := levels.get(key, 3):
                basis = (
                    who,
                    level,
                    key in acted,
                    key in delaying,
                    key in reacted,
                    declared(key),
                    casting(key),
                    effects_on(key),
                )
                entry = kept(key)
                if entry is None or entry[0] != basis:
                    shown_as = self._combatant(fight, sight, who, effects_on(key, ()))
                    entry = (basis, View(combatants=[shown_as]).SerializeToString())
                fresh[key] = entry
                parts.append(entry[1])
        self._combatants = fresh
        return parts

    def _combatant(
        self, fight: Fight, sight: Sight, who: Combatant, effects: Sequence[Effect]
    ) -> CombatantView:
        known = self._all or sight.knows(who.id)
        acted = who.id in fight.acted
        declaration, casting = fight.declarations.get(who.id), fight.castings.get(who.id)
        return CombatantView(
            id=who.id,
            sheet=who.sheet if self._all else sight.sheet(who.id, who.sheet),
            vitals=who.vitals() if self._all else sight.vitals(who.id, who.vitals()),
            effects=effects,
            yours=who.id in self._caller.combatant_ids,
            acted=acted,
            delaying=who.id in fight.delaying,
            reacted=who.id in fight.reacted,
            declared=declaration.summary if declaration and (known or acted) else "",
            casting=(casting if self._all else shown_whole(casting)) if casting and known else None,
        )

    def _order(self, fight: Fight, sight: Sight) -> list[bytes]:
        turn = fight.active
        active_id = turn.slot_id if turn and (self._all or sight.seen(turn.waiting_ids)) else ""
        reached, passed = fight.reached, fight.passed
        kept, fresh, parts = self._slots.get, {}, []
        for slot in fight.slots:
            key = slot.id
            if key == active_id:
                status = turn_pb2.SLOT_STATUS_ACTIVE
            elif slot.rank > reached and key not in passed:
                status = turn_pb2.SLOT_STATUS_WAITING
            else:
                status = turn_pb2.SLOT_STATUS_DONE
            basis, entry = (slot, status), kept(key)
            if entry is None or entry[0] != basis:
                entry = (basis, self._slot(sight, slot, status))
            fresh[key] = entry
            parts.append(entry[1])
        self._slots = fresh
        return parts

    def _slot(self, sight: Sight, slot: Slot, status: turn_pb2.SlotStatus.ValueType) -> bytes:
        if self._all:
            places = [place_message(place) for place in slot.places]
        else:
            places = sight.places(slot.places, reached=status != turn_pb2.SLOT_STATUS_WAITING)
        shown = turn_pb2.Slot(id=slot.id, label=slot.label, status=status, once=slot.once, places=places)
        return View(slots=[shown]).SerializeToString() if places else b""
