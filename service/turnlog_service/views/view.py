"""An encounter's view, part by part. Each part is made whole, and then loses what the viewer may not know."""

from collections.abc import Iterable

from google.protobuf.struct_pb2 import Struct

from turnlog.v1 import turn_pb2
from turnlog.v1.access_pb2 import ROLE_GAME_MASTER, Role
from turnlog.v1.effect_pb2 import Effect
from turnlog.v1.view_pb2 import CombatantView, View
from turnlog_service.encounter.engine.undo import redoable, undoable
from turnlog_service.encounter.health import counters
from turnlog_service.encounter.rules import Rules
from turnlog_service.encounter.state import Caller, Combatant, Encounter, Fight, Place, Slot
from turnlog_service.encounter.system import Reactions, System
from turnlog_service.encounter.turns.order import place_message
from turnlog_service.views import statuses
from turnlog_service.views.actions import action_view
from turnlog_service.views.knowledge import Knowledge
from turnlog_service.views.prompts import NO_SEATS, Awaited, Seats, notices, prompts
from turnlog_service.views.shown_fields import clear_secret_fields
from turnlog_service.views.statuses import Seating
from turnlog_service.wire import MAX_ANSWER_BYTES

# The fields of a `View` that `frame`, `moment` and `standpoint` fill.
FRAME_FIELDS = (
    *("name", "system_id", "options", "takes_totals", "ruleset_id", "ruleset_options"),
    *("settings", "parent", "sides", "groups", "external_ids"),
)
MOMENT_FIELDS = ("phase", "round", "turn", "active_slot_id", "next_round", "turn_began_ms")
STANDPOINT_FIELDS = (
    *("revision", "head", "campaign_id"),
    *("role", "undo_revision", "redo_revision", "overrule_from"),
)
# A viewer's role, and the revisions that they can undo and redo.
Rights = tuple[Role.ValueType, int, int]


def frame(system: System, knowledge: Knowledge) -> View:
    """What seldom changes."""
    fight = knowledge.fight
    view = View(
        name=fight.name if knowledge.everything or not fight.prepared else "",
        system_id=fight.system_id,
        options=Struct.FromString(fight.options),
        takes_totals=system.takes_totals,
        ruleset_id=fight.ruleset_id,
        ruleset_options=Struct.FromString(fight.ruleset_options),
        settings=fight.settings,
        parent=fight.parent,
    )
    for side in fight.sides.values():
        if side.name in knowledge.sides:
            view.sides.add(name=side.name, stance=side.stance, coalition=side.coalition)
    if knowledge.everything:
        view.external_ids.update(fight.external_ids)
        for group in fight.groups.values():
            view.groups.add(name=group.name, separate_initiative=group.separate_initiative)
    else:
        for part in (view.settings, *view.sides, *([view.parent] if fight.parent else [])):
            clear_secret_fields(part)
    return view


def active_ids(knowledge: Knowledge) -> list[str]:
    turn = knowledge.fight.active
    return knowledge.seen(turn.waiting_ids) if turn else []


def active_slot_id(knowledge: Knowledge) -> str:
    """While only hidden combatants act, no slot is marked."""
    turn = knowledge.fight.active
    return turn.slot_id if turn and any(map(knowledge.sees, turn.waiting_ids)) else ""


def moment(knowledge: Knowledge, next_round: bool) -> View:
    fight, view = knowledge.fight, View()
    view.phase, view.round, view.turn, view.next_round = fight.phase, fight.round, fight.turn, next_round
    if fight.active and (slot_id := active_slot_id(knowledge)):
        view.active_slot_id, view.turn_began_ms = slot_id, fight.active.began_ms
    return view


def effects_by_bearer(fight: Fight) -> dict[str, list[Effect]]:
    borne: dict[str, list[Effect]] = {}
    for effect in fight.effects.values():
        borne.setdefault(effect.bearer_id, []).append(effect)
    return borne


def sheet(system: System, knowledge: Knowledge, who: Combatant) -> CombatantView:
    """A combatant with their sheet, and what follows from that alone."""
    shown = CombatantView(sheet=who.sheet)
    if not knowledge.everything:
        clear_secret_fields(shown.sheet)
        knowledge.narrow_sheet(who.id, shown.sheet)
    for action in shown.sheet.actions:
        timing = system.timing(knowledge.fight, who, action)
        shown.actions.append(action_view(action.SerializeToString(), timing))
    return shown


def condition(
    system: System, knowledge: Knowledge, who: Combatant, borne: Iterable[Effect], seating: Seating
) -> CombatantView:
    """All of a combatant but their sheet."""
    fight, key, shown = knowledge.fight, who.id, CombatantView()
    ally = knowledge.is_ally(key)
    shown.id, shown.yours = key, key in knowledge.caller.combatant_ids
    shown.acted, shown.delaying = key in fight.acted, key in fight.delaying
    if key in fight.reacted:
        shown.reacted, shown.cannot_react = True, ally and system.reactions is not Reactions.UNLIMITED
    shown.status = statuses.turn_status(system, knowledge, who, seating)
    who.vitals(into=shown.vitals)
    for name, counter in who.counters.items() if ally else ():
        shown.counters.add(name=counter.name, left=counters.left(who, name), max=counter.max)
    if borne:
        shown.effects.extend(filter(knowledge.sees_effect, borne))
    if ally and (who.defeated or who.down or (borne and any(each.incapacitates for each in shown.effects))):
        shown.unable = shown.cannot_react = True
    if ally and who.spent:
        shown.used_up.extend(at for at, one in enumerate(who.sheet.actions) if counters.lacking(who, one))
    if (declaration := fight.declarations.get(key)) and (ally or shown.acted):
        shown.declared = declaration.summary
    if ally and (casting := fight.castings.get(key)):
        shown.casting.CopyFrom(casting)
    if not knowledge.everything:
        clear_secret_fields(shown)
        knowledge.narrow_vitals(key, shown.vitals)
        for effect in shown.effects if borne else ():
            knowledge.narrow_effect(effect)
    return shown


def slot_head(knowledge: Knowledge, held: Slot, active_id: str) -> turn_pb2.Slot:
    """A slot without its places."""
    shown = turn_pb2.Slot()
    shown.id, shown.label, shown.once = held.id, held.label, held.once
    if held.id == active_id:
        shown.status = turn_pb2.SLOT_STATUS_ACTIVE
    else:
        shown.status = (
            turn_pb2.SLOT_STATUS_WAITING if knowledge.fight.waiting(held) else turn_pb2.SLOT_STATUS_DONE
        )
    return shown


def place(knowledge: Knowledge, held: Slot, taken: Place) -> turn_pb2.Place | None:
    """None if the viewer may not know of it."""
    if not statuses.sees_place(knowledge, held, taken):
        return None
    shown = place_message(taken)
    if not knowledge.everything:
        clear_secret_fields(shown)
        knowledge.narrow_place(shown, reached=not knowledge.fight.waiting(held))
    shown.status = statuses.place_status(knowledge.fight, held, taken)
    return shown


def slot(knowledge: Knowledge, held: Slot, active_id: str) -> turn_pb2.Slot | None:
    """None if the viewer knows of nobody in it."""
    shown = slot_head(knowledge, held, active_id)
    shown.places.extend(filter(None, (place(knowledge, held, taken) for taken in held.places)))
    return shown if shown.places else None


def rights_of(caller: Caller, encounter: Encounter) -> Rights:
    role = ROLE_GAME_MASTER if caller.game_master else caller.role
    return role, undoable(encounter, caller), redoable(encounter, caller)


def standpoint(rights: Rights, encounter_id: str, encounter: Encounter, head: bytes, seats: Seats) -> View:
    """Which revision this is, whose eyes it is for, and what they can undo or overrule."""
    view = View()
    view.encounter_id, view.revision, view.head = encounter_id, encounter.revision, head.hex()
    view.campaign_id = seats.campaign_id
    view.role, view.undo_revision, view.redo_revision = rights
    if (recent := encounter.fight.recent) and recent.events and rights[0] == ROLE_GAME_MASTER:
        view.overrule_from = recent.events[0].sequence
    return view


def _beginning(text: str) -> str:
    return text if len(text) <= 16 else f"{text[:15]}…"


def fitted(whole: View) -> View:
    """The limits bound all of a view but declarations and `actions`. Those give way if it is too large."""
    if whole.ByteSize() > MAX_ANSWER_BYTES:
        for who in whole.combatants:
            who.declared = _beginning(who.declared)
            del who.actions[:]
        for place in (place for held in whole.slots for place in held.places):
            place.note, place.reason = _beginning(place.note), _beginning(place.reason)
    return whole


def view(
    rules: Rules,
    caller: Caller,
    encounter_id: str,
    encounter: Encounter,
    head: bytes,
    seats: Seats = NO_SEATS,
) -> View:
    fight = encounter.fight
    knowledge, borne = Knowledge(caller, fight), effects_by_bearer(fight)
    whole = standpoint(rights_of(caller, encounter), encounter_id, encounter, head, seats)
    whole.MergeFrom(frame(rules.system, knowledge))
    (next_ids, next_round), seating = statuses.next_up(rules.system, knowledge), statuses.seating_of(fight)
    whole.MergeFrom(moment(knowledge, next_round))
    whole.next_combatant_ids.extend(next_ids)
    whole.active_combatant_ids.extend(active_ids(knowledge))
    for who in filter(knowledge.sees_combatant, fight.combatants.values()):
        whole.combatants.append(sheet(rules.system, knowledge, who))
        whole.combatants[-1].MergeFrom(
            condition(rules.system, knowledge, who, borne.get(who.id, ()), seating)
        )
    whole.slots.extend(filter(None, (slot(knowledge, held, whole.active_slot_id) for held in fight.slots)))
    whole.prompts.extend(prompts(rules, knowledge, Awaited.of(rules, fight), seats))
    whole.notices.extend(notices(rules, knowledge))
    return fitted(whole)
