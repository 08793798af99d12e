"""What a player or spectator gets of each kind of event. A kind that is not named here is withheld."""

from collections.abc import Callable, Mapping, MutableSequence
from typing import Any

from msgspec import Struct

from turnlog.v1 import campaign_pb2
from turnlog.v1 import event_pb2 as ev
from turnlog.v1.event_pb2 import Event
from turnlog.v1.turn_pb2 import Slot
from turnlog_service.encounter import concentration
from turnlog_service.encounter.events.evolve import LEDGER_KINDS
from turnlog_service.encounter.state import Fight
from turnlog_service.views.knowledge import Knowledge
from turnlog_service.views.shown_fields import FOE_SHEET, SHOWN, clear_secret_fields, keep_only


class Viewing(Struct, frozen=True):
    """One viewer's look at the events of one revision."""

    knowledge: Knowledge
    # Whether the viewer sent the revision's request.
    sent_it: bool
    # Whether the revision holds a secret roll, which an amount of damage could give away.
    secret_roll: bool
    before: Fight
    after: Fight


# Takes a copy of an event's payload, clears what the viewer may not know, and says whether to show the rest.
# Fields that `SHOWN` does not name are cleared afterwards.
Rule = Callable[[Any, Viewing], bool]


def _always(payload: object, viewing: Viewing) -> bool:
    return True


def _keep_seen(combatant_ids: MutableSequence[str], viewing: Viewing) -> bool:
    """Says whether anyone is left."""
    seen = viewing.knowledge.seen(combatant_ids[:])
    if len(seen) < len(combatant_ids):
        combatant_ids[:] = seen
    return bool(seen)


def _about_several(payload: Any, viewing: Viewing) -> bool:
    return _keep_seen(payload.combatant_ids, viewing)


def _created(created: ev.EncounterCreated, viewing: Viewing) -> bool:
    if created.prepared:
        created.name = ""
    return True


def _member_set(change: campaign_pb2.MemberSet, viewing: Viewing) -> bool:
    _keep_seen(change.member.combatant_ids, viewing)
    return not change.member.waiting


def _fight_reported(report: campaign_pb2.FightReported, viewing: Viewing) -> bool:
    if report.fight.status == campaign_pb2.FIGHT_STATUS_PREPARED:
        report.fight.name = ""
    return report.known


def _side_set(change: ev.SideSet, viewing: Viewing) -> bool:
    if change.former_name not in viewing.knowledge.sides:
        change.former_name = ""
    return change.side.name in viewing.knowledge.sides


def _sheet(change: ev.CombatantAdded | ev.CombatantEdited, viewing: Viewing) -> bool:
    key, knowledge = change.combatant_id, viewing.knowledge
    knowledge.narrow_sheet(key, change.sheet)
    knowledge.narrow_vitals(key, change.vitals)
    if not knowledge.is_ally(key):
        keep_only(change, "combatant_id sheet vitals revealed changed")
    if isinstance(change, ev.CombatantEdited):
        shown = (SHOWN["Sheet"] if knowledge.is_ally(key) else FOE_SHEET).split()
        change.changed[:] = [name for name in change.changed if name in shown and not change.revealed]
    return knowledge.sees(key)


def _rolled(made: ev.Rolled, viewing: Viewing) -> bool:
    for_nobody = not made.combatant_ids
    for_someone_seen = _keep_seen(made.combatant_ids, viewing)
    if not made.roll.secret:
        return (for_nobody or for_someone_seen) and (not made.side or made.side in viewing.knowledge.sides)
    # A roll with a key was due, so the service may have made it during anyone's request.
    own = any(map(viewing.knowledge.caller.plays, made.combatant_ids)) if made.key else viewing.sent_it
    return own and not made.sealed


def _initiative_set(given: ev.InitiativeSet, viewing: Viewing) -> bool:
    own = any(map(viewing.knowledge.caller.plays, given.combatant_ids))
    return _keep_seen(given.combatant_ids, viewing) and (own or not given.secret)


def _narrow_slots(slots: MutableSequence[Slot], viewing: Viewing) -> None:
    for index in reversed(range(len(slots))):
        viewing.knowledge.narrow_places(slots[index].places, reached=False)
        if not slots[index].places:
            del slots[index]


def _order_settled(order: ev.OrderSettled, viewing: Viewing) -> bool:
    _narrow_slots(order.slots, viewing)
    return True


def _order_changed(change: ev.OrderChanged, viewing: Viewing) -> bool:
    _narrow_slots(change.slots, viewing)
    if not change.overridden_ids:
        return bool(change.slots)
    # The slot that an unseen mover left would say where they stood.
    placed = {place.combatant_id for slot in change.slots for place in slot.places}
    change.overridden_ids[:] = [key for key in change.overridden_ids if key in placed]
    return bool(change.overridden_ids)


def _turn_began(began: ev.TurnBegan, viewing: Viewing) -> bool:
    viewing.knowledge.narrow_places(began.places, reached=True)
    return bool(began.places)


def _choice_made(made: ev.ChoiceMade, viewing: Viewing) -> bool:
    knowledge, about = viewing.knowledge, made.option.combatant_id
    _keep_seen(made.combatant_ids, viewing)
    return any(map(knowledge.is_ally, made.combatant_ids)) and (not about or knowledge.sees(about))


def _ruled(ruled: ev.Ruled, viewing: Viewing) -> bool:
    knowledge = viewing.knowledge
    return (
        ruled.public
        and all(map(knowledge.sees, ruled.combatant_ids))
        and (not ruled.side or ruled.side in knowledge.sides)
    )


def _moved_on(moved: ev.MovedOn, viewing: Viewing) -> bool:
    moved.combatant_ids[:] = list(filter(viewing.knowledge.is_ally, moved.combatant_ids))
    return True


def _action(action: ev.ActionRecorded, viewing: Viewing) -> bool:
    _keep_seen(action.target_ids, viewing)
    return viewing.knowledge.sees(action.actor_id)


def _attempt(change: ev.Judged | ev.Overruled, viewing: Viewing) -> bool:
    """An attack by someone unseen is withheld. A save against them is not, since its roller knows of it."""
    attempt, knowledge = change.attempt, viewing.knowledge
    actor_seen = knowledge.sees(attempt.actor_id)
    if not actor_seen:
        attempt.actor_id, attempt.action_sequence = "", 0
    if isinstance(change, ev.Overruled):
        knowledge.narrow_vitals(attempt.target_id, change.vitals)
        if change.HasField("casting") and not knowledge.is_ally(attempt.target_id):
            keep_only(change.casting, "combatant_id spell")
    told = actor_seen or bool(attempt.save) or isinstance(change, ev.Overruled)
    knows = knowledge.is_ally if attempt.check else knowledge.sees
    return told and not attempt.secret and knows(attempt.target_id)


def _dealt_openly(change: ev.Damaged | ev.Healed, viewing: Viewing) -> bool:
    if not isinstance(change, ev.Damaged) or change.secret_amount:
        return False
    # Damage by hand does not say whether its roll was secret.
    return bool(change.judged_sequence) or viewing.sent_it or not viewing.secret_roll


def _hit_points(change: ev.Damaged | ev.Healed, viewing: Viewing) -> bool:
    key, knowledge = change.target_id, viewing.knowledge
    if change.source_id and not knowledge.sees(change.source_id):
        change.source_id, change.action_sequence = "", 0
    if not knowledge.knows_hit_points(key):
        openly = _dealt_openly(change, viewing)
        always = (
            "target_id source_id damage_type temporary vitals action_sequence judged_sequence critical parts"
        )
        keep_only(change, f"{always} amount roll_sequence" if openly else always)
        for part in change.parts if isinstance(change, ev.Damaged) else ():
            keep_only(part, "damage_type amount" if openly else "damage_type")
        knowledge.narrow_vitals(key, change.vitals)
    return knowledge.sees(key)


def _vitals_set(change: ev.VitalsSet, viewing: Viewing) -> bool:
    viewing.knowledge.narrow_vitals(change.combatant_id, change.vitals)
    return viewing.knowledge.sees(change.combatant_id)


def _effect(
    change: ev.EffectApplied | ev.EffectChanged | ev.EffectEnded | ev.EffectResisted, viewing: Viewing
) -> bool:
    viewing.knowledge.narrow_effect(change.effect)
    return viewing.knowledge.sees_effect(change.effect)


def _concentration(check: ev.ConcentrationTested | ev.ConcentrationSettled, viewing: Viewing) -> bool:
    key = check.combatant_id
    effects = (
        effect for fight in (viewing.before, viewing.after) for effect in concentration.held(fight, key)
    )
    return viewing.knowledge.is_ally(key) and any(not effect.secret for effect in effects)


def _spell_lost(lost: ev.SpellLost, viewing: Viewing) -> bool:
    key, knowledge = lost.casting.combatant_id, viewing.knowledge
    if not knowledge.is_ally(key):
        keep_only(lost.casting, "combatant_id spell")
    if not knowledge.sees(lost.source_id):
        lost.source_id = ""
    return knowledge.sees(key)


def _request_refused(refused: ev.RequestRefused, viewing: Viewing) -> bool:
    if not viewing.sent_it:
        refused.Clear()
    return True


_RULES: Mapping[str, Rule] = {
    "encounter_created": _created,
    "configured": _always,
    "side_set": _side_set,
    "combatant_added": _sheet,
    "combatant_edited": _sheet,
    "combatant_removed": lambda p, v: v.knowledge.sees(p.combatant_id),
    "round_opened": _always,
    # Even that a foe declares is withheld: one who does not is surprised, held or casting.
    "declared": lambda p, v: v.knowledge.is_ally(p.combatant_id),
    "rolled": _rolled,
    "initiative_set": _initiative_set,
    "order_settled": _order_settled,
    "order_changed": _order_changed,
    "turn_began": _turn_began,
    "turn_ended": _about_several,
    "slot_skipped": _about_several,
    "turn_delayed": _about_several,
    "delay_ended": _about_several,
    "choice_made": _choice_made,
    "ruled": _ruled,
    "moved_on": _moved_on,
    "action_recorded": _action,
    "damaged": _hit_points,
    "healed": _hit_points,
    "vitals_set": _vitals_set,
    "effect_applied": _effect,
    # Only a condition's value is seen to change.
    "effect_changed": lambda p, v: _effect(p, v) and bool(p.effect.value),
    "effect_ended": _effect,
    "effect_resisted": _effect,
    "judged": _attempt,
    "overruled": _attempt,
    "counter_set": lambda p, v: v.knowledge.is_ally(p.combatant_id),
    "concentration_tested": _concentration,
    "concentration_settled": _concentration,
    "casting_began": lambda p, v: v.knowledge.is_ally(p.casting.combatant_id),
    "casting_completed": lambda p, v: v.knowledge.sees(p.casting.combatant_id),
    "spell_lost": _spell_lost,
    "fight_ended": _always,
    "note_added": lambda p, v: p.public or v.sent_it,
    "undone": _always,
    "redone": _always,
    "seed_committed": _always,
    "seed_revealed": lambda p, v: not p.secret,
    "entropy_added": _always,
    "request_refused": _request_refused,
    "command_passed_over": lambda p, v: v.sent_it,
    "party_taken": _always,
    "joined_campaign": _always,
    "member_set": _member_set,
    "fight_reported": _fight_reported,
    "clash_settled": lambda p, v: v.knowledge.sees(p.character_id),
    "rested": _about_several,
    "absence_set": _about_several,
    "joining_set": _always,
    "campaign_imported": _always,
}
# Of a fight that is still being prepared, only what verifying it needs is shown.
_WHILE_PREPARED = {
    "encounter_created",
    "joined_campaign",
    "undone",
    "redone",
    "request_refused",
    *LEDGER_KINDS,
}
_ENVELOPE = " ".join(["sequence revision round time_ms sender format", *_RULES])


def redact(event: Event, kind: str, viewing: Viewing) -> Event:
    """The event as the viewer may see it. A withheld one has no kind."""
    shown = Event()
    rule = None if viewing.knowledge.fight.prepared and kind not in _WHILE_PREPARED else _RULES.get(kind)
    shown.CopyFrom(event)
    if rule and rule(payload := getattr(shown, kind), viewing):
        clear_secret_fields(payload)
        clear_secret_fields(shown.sender)
        keep_only(shown, _ENVELOPE)
        return shown
    return Event(sequence=event.sequence, revision=event.revision, round=event.round)
