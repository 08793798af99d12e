"""What a player or spectator gets of each kind of event. A kind that is not named here is withheld."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from google.protobuf.message import Message
from msgspec import Struct

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.event_pb2 import Event
from turnlog.v1.turn_pb2 import Slot
from turnlog_service.encounter.state import Fight
from turnlog_service.views.sight import Sight, only, shown_whole


class Moment(Struct, frozen=True):
    sight: Sight
    event: Event
    # The fight before the event.
    fight: Fight
    # Whether the revision holds a secret roll, which an amount of damage could give away.
    secret_roll: bool

    @property
    def sent_it(self) -> bool:
        return self.event.sender.id == self.sight.caller.id


Rule = Callable[[Any, Moment], Message | None]


def _public(fields: str) -> Rule:
    return lambda payload, moment: only(payload, fields)


def _about_several(fields: str = "") -> Rule:
    def rule(payload: Any, moment: Moment) -> Message | None:
        seen = moment.sight.seen(payload.combatant_ids)
        return only(payload, fields, combatant_ids=seen) if seen else None

    return rule


def _side_set(change: ev.SideSet, m: Moment) -> Message | None:
    if not m.sight.sees_side(change.side.name):
        return None
    former = change.former_name if m.sight.sees_side(change.former_name) else ""
    return only(change, "id", side=only(change.side, "name stance"), former_name=former)


def _sheet(change: ev.CombatantAdded | ev.CombatantEdited, m: Moment) -> Message | None:
    who, sight = change.combatant_id, m.sight
    if not sight.sees(who):
        return None
    fields = "combatant_id revealed initiative" if sight.knows(who) else "combatant_id revealed"
    return only(change, fields, sheet=sight.sheet(who, change.sheet), vitals=sight.vitals(who, change.vitals))


def _declared(made: ev.Declared, m: Moment) -> Message | None:
    """Even that a foe declares is withheld: one who does not is surprised, held or casting."""
    return only(made, "combatant_id declaration summary") if m.sight.knows(made.combatant_id) else None


def _rolled(made: ev.Rolled, m: Moment) -> Message | None:
    seen = m.sight.seen(made.combatant_ids)
    if made.roll.secret:
        # A roll with a key was due, so the service may have made it during anyone's request.
        allowed = not made.sealed and (any(map(m.sight.caller.plays, seen)) if made.key else m.sent_it)
    else:
        allowed = bool(seen or not made.combatant_ids) and (not made.side or m.sight.sees_side(made.side))
    return only(made, "purpose side key roll", combatant_ids=seen) if allowed else None


def _slots(slots: Iterable[Slot], m: Moment) -> list[Slot]:
    shown = (only(slot, "id label once", places=m.sight.places(slot.places, reached=False)) for slot in slots)
    return [slot for slot in shown if slot.places]


def _order_changed(change: ev.OrderChanged, m: Moment) -> Message | None:
    slots = _slots(change.slots, m)
    placed = {place.combatant_id for slot in slots for place in slot.places}
    moved = [combatant_id for combatant_id in change.overridden_ids if combatant_id in placed]
    # The slot that an unseen mover left would say where they stood.
    if not (moved if change.overridden_ids else slots):
        return None
    return ev.OrderChanged(slots=slots, overridden_ids=moved)


def _turn_began(began: ev.TurnBegan, m: Moment) -> Message | None:
    places = m.sight.places(began.places, reached=True)
    return only(began, "slot_id label refreshes_reactions", places=places) if places else None


def _choice_made(made: ev.ChoiceMade, m: Moment) -> Message | None:
    about = made.option.combatant_id
    if not any(map(m.sight.knows, made.combatant_ids)) or (about and not m.sight.sees(about)):
        return None
    return only(made, "text option", combatant_ids=m.sight.seen(made.combatant_ids))


def _ruled(ruled: ev.Ruled, m: Moment) -> Message | None:
    seen = all(map(m.sight.sees, ruled.combatant_ids)) and (not ruled.side or m.sight.sees_side(ruled.side))
    return only(ruled, "text public combatant_ids side") if ruled.public and seen else None


def _action(action: ev.ActionRecorded, m: Moment) -> Message | None:
    if not m.sight.sees(action.actor_id):
        return None
    return only(action, "actor_id kind name outcome reaction", target_ids=m.sight.seen(action.target_ids))


def _hit_points(change: ev.Damaged | ev.Healed, m: Moment) -> Message | None:
    who, sight = change.target_id, m.sight
    if not sight.sees(who):
        return None
    if sight.counts(who):
        numbers = "amount taken gained"
    else:
        numbers = "amount" if isinstance(change, ev.Damaged) and (m.sent_it or not m.secret_roll) else ""
    source_id, vitals = sight.id_or_blank(change.source_id), sight.vitals(who, change.vitals)
    return only(change, f"target_id damage_type temporary {numbers}", source_id=source_id, vitals=vitals)


def _vitals_set(change: ev.VitalsSet, m: Moment) -> Message | None:
    who = change.combatant_id
    return (
        only(change, "combatant_id", vitals=m.sight.vitals(who, change.vitals)) if m.sight.sees(who) else None
    )


def _effect(change: ev.EffectApplied | ev.EffectEnded, m: Moment) -> Message | None:
    effect = m.sight.effect(change.effect)
    return only(change, "cause", effect=effect) if effect else None


def _concentration(check: ev.ConcentrationTested | ev.ConcentrationSettled, m: Moment) -> Message | None:
    who = check.combatant_id
    known = m.sight.knows(who) and any(not effect.secret for effect in m.fight.concentration(who))
    return only(check, "combatant_id dc held") if known else None


def _spell_lost(lost: ev.SpellLost, m: Moment) -> Message | None:
    who = lost.casting.combatant_id
    if not m.sight.sees(who):
        return None
    casting = shown_whole(lost.casting) if m.sight.knows(who) else only(lost.casting, "combatant_id spell")
    return ev.SpellLost(casting=casting, source_id=m.sight.id_or_blank(lost.source_id))


_RULES: Mapping[str, Rule] = {
    "encounter_created": _public("format_version encounter_id name system_id options settings parent"),
    "configured": _public("name settings options"),
    "side_set": _side_set,
    "combatant_added": _sheet,
    "combatant_edited": _sheet,
    "combatant_removed": lambda p, m: only(p, "combatant_id") if m.sight.sees(p.combatant_id) else None,
    "round_opened": _public("round reset keeps_order refreshes_reactions"),
    "declared": _declared,
    "rolled": _rolled,
    "order_settled": lambda p, m: ev.OrderSettled(slots=_slots(p.slots, m)),
    "order_changed": _order_changed,
    "turn_began": _turn_began,
    "turn_ended": _about_several("last"),
    "slot_skipped": _about_several("slot_id"),
    "turn_delayed": _about_several(),
    "delay_ended": _about_several("lost"),
    "choice_made": _choice_made,
    "ruled": _ruled,
    "moved_on": lambda p, m: ev.MovedOn(combatant_ids=filter(m.sight.knows, p.combatant_ids)),
    "action_recorded": _action,
    "damaged": _hit_points,
    "healed": _hit_points,
    "vitals_set": _vitals_set,
    "effect_applied": _effect,
    "effect_ended": _effect,
    "concentration_tested": _concentration,
    "concentration_settled": _concentration,
    "casting_began": lambda p, m: only(p, "casting") if m.sight.knows(p.casting.combatant_id) else None,
    "casting_completed": lambda p, m: only(p, "casting") if m.sight.sees(p.casting.combatant_id) else None,
    "spell_lost": _spell_lost,
    "fight_ended": _public(""),
    "note_added": lambda p, m: only(p, "text public") if p.public or m.sent_it else None,
    "undone": _public("revision restores"),
    "redone": _public("revision"),
    "seed_committed": _public("secret commitment"),
    "seed_revealed": lambda p, m: None if p.secret else only(p, "seed rolls"),
    "entropy_added": _public("text"),
}


def redact(moment: Moment) -> Event:
    """The event as the viewer may see it. A withheld one has no kind."""
    event = moment.event
    kind = event.WhichOneof("kind") or ""
    rule = _RULES.get(kind)
    payload = rule(getattr(event, kind), moment) if rule else None
    if payload is None:
        return only(event, "sequence revision round")
    return only(event, "sequence revision round time_ms sender", **{kind: payload})
