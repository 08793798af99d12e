"""Applies events to a fight. Nothing here rolls, judges or refuses."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from msgspec.structs import replace

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.combatant_pb2 import HEALTH_UNHURT, VISIBILITY_VISIBLE, Sheet
from turnlog.v1.event_pb2 import Event
from turnlog.v1.view_pb2 import PHASE_ENDED, PHASE_PARTY, PHASE_SETUP
from turnlog_service.dice.ledger import Ledger
from turnlog_service.encounter.events import earlier_formats
from turnlog_service.encounter.events import evolve_attempts as attempts
from turnlog_service.encounter.events import evolve_round as rounds
from turnlog_service.encounter.forms import pack
from turnlog_service.encounter.sheets.saved_actions import counters_of
from turnlog_service.encounter.state import Combatant, Fight, Group, Side

FORMAT_VERSION = 3

V = TypeVar("V")
# Takes the fight, the event's payload and the event.
Apply = Callable[[Fight, Any, Event], Fight]


def _without(entries: dict[str, V], key: str) -> dict[str, V]:
    if key in entries:
        entries = entries.copy()
        del entries[key]
    return entries


def _created(fight: Fight, created: ev.EncounterCreated, event: Event) -> Fight:
    return Fight(
        name=created.name,
        system_id=created.system_id,
        options=pack(created.options),
        ruleset_id=created.ruleset_id or earlier_formats.FIRST_RULESET,
        ruleset_options=pack(created.ruleset_options)
        if created.ruleset_id
        else earlier_formats.FIRST_RULESET_OPTIONS,
        settings=created.settings,
        external_ids=dict(created.external_ids),
        prepared=created.prepared,
        phase=PHASE_PARTY if created.campaign else PHASE_SETUP,
        parent=created.parent if created.HasField("parent") else None,
    )


def _configured(fight: Fight, configured: ev.Configured, event: Event) -> Fight:
    return replace(
        fight,
        name=configured.name,
        settings=configured.settings,
        options=pack(configured.options),
        ruleset_options=pack(configured.ruleset_options) if event.format else fight.ruleset_options,
        external_ids=dict(configured.external_ids),
    )


def _renamed(fight: Fight, field: str, old: str, new: str) -> dict[str, Combatant]:
    """The combatants, with those of one side or group moved to another name."""
    if not old or old == new:
        return fight.combatants
    combatants = dict(fight.combatants)
    for combatant in fight.combatants.values():
        if getattr(combatant, field) == old:
            sheet = Sheet()
            sheet.CopyFrom(combatant.sheet)
            setattr(sheet, field, new)
            combatants[combatant.id] = replace(combatant, sheet=sheet, **{field: new})
    return combatants


def _side_set(fight: Fight, change: ev.SideSet, event: Event) -> Fight:
    side = Side(change.id, change.side.name, change.side.stance, change.side.coalition)
    sides = {other.id: other for other in fight.sides.values()} | {side.id: side}
    return replace(
        fight,
        sides={other.name: other for other in sides.values()},
        combatants=_renamed(fight, "side", change.former_name, side.name),
    )


def _group_set(fight: Fight, change: ev.GroupSet, event: Event) -> Fight:
    group = Group(change.id, change.group.name, change.group.separate_initiative)
    return replace(
        fight,
        groups=_without(fight.groups, change.former_name) | {group.name: group},
        combatants=_renamed(fight, "group", change.former_name, group.name),
    )


def _group_removed(fight: Fight, removed: ev.GroupRemoved, event: Event) -> Fight:
    combatants = _renamed(fight, "group", removed.name, "")
    return replace(fight, groups=_without(fight.groups, removed.name), combatants=combatants)


def with_sheet(who: Combatant, sheet: Sheet) -> Combatant:
    return replace(
        who,
        name=sheet.name,
        side=sheet.side,
        group=sheet.group,
        hidden=sheet.visibility > VISIBILITY_VISIBLE,
        sheet=sheet,
        traits=pack(sheet.traits),
        stats=pack(sheet.stats),
        counters=counters_of(sheet),
        max_hp=sheet.max_hp if sheet.HasField("max_hp") else None,
    )


def newcomer(combatant_id: str, sheet: Sheet) -> Combatant:
    """With no hit points yet."""
    return with_sheet(
        Combatant(combatant_id, "", "", "", False, sheet, b"", None, None, 0, HEALTH_UNHURT, False), sheet
    )


def _added(fight: Fight, added: ev.CombatantAdded, event: Event) -> Fight:
    new = newcomer(added.combatant_id, added.sheet).with_vitals(added.vitals)
    if added.HasField("initiative"):
        new = replace(new, initiative=added.initiative)
    return replace(fight, combatants=fight.combatants | {new.id: new}, unseated=fight.unseated | {new.id})


def _edited(fight: Fight, edited: ev.CombatantEdited, event: Event) -> Fight:
    old = fight.combatants[edited.combatant_id]
    new = with_sheet(old, edited.sheet).with_vitals(edited.vitals)
    if (new.max_hp or 0) < (old.max_hp or 0) and (fight.round or old.hp != old.max_hp):
        new = replace(new, drained=True)
    return replace(fight, combatants=fight.combatants | {new.id: new})


def _removed(fight: Fight, removed: ev.CombatantRemoved, event: Event) -> Fight:
    gone = removed.combatant_id
    effects = {key: effect for key, effect in fight.effects.items() if effect.bearer_id != gone}
    return replace(
        fight,
        combatants=_without(fight.combatants, gone),
        effects=effects,
        owed_checks=attempts.paused_without(fight.owed_checks, gone),
        castings=_without(fight.castings, gone),
        completed=tuple(casting for casting in fight.completed if casting.combatant_id != gone),
        declarations=_without(fight.declarations, gone),
        earlier_declarations=_without(fight.earlier_declarations, gone),
        delaying=_without(fight.delaying, gone),
        unseated=fight.unseated - {gone},
        acted=fight.acted - {gone},
        reacted=fight.reacted - {gone},
        put_off=fight.put_off - {gone},
        slots=rounds.slots_without(fight.slots, gone),
        paused=attempts.paused_without(fight.paused, gone),
        recent=attempts.recent_without(fight.recent, gone),
    )


def _counter_set(fight: Fight, counter: ev.CounterSet, event: Event) -> Fight:
    who, key = fight.combatants[counter.combatant_id], counter.name.casefold()
    spent = who.spent | {key: counter.spent} if counter.spent else _without(who.spent, key)
    return replace(fight, combatants=fight.combatants | {who.id: replace(who, spent=spent)})


def _effect_set(fight: Fight, change: ev.EffectApplied | ev.EffectChanged, event: Event) -> Fight:
    return replace(fight, effects=fight.effects | {change.effect.id: change.effect})


def _effect_ended(fight: Fight, ended: ev.EffectEnded, event: Event) -> Fight:
    fight = attempts.noted(replace(fight, effects=_without(fight.effects, ended.effect.id)), event)
    if fight.paused:
        paused = tuple(pause for pause in fight.paused if pause.attempt.effect_id != ended.effect.id)
        fight = replace(fight, paused=paused)
    return earlier_formats.without_lapsed_checks(fight, event) if fight.owed_checks else fight


def _casting_began(fight: Fight, began: ev.CastingBegan, event: Event) -> Fight:
    """A spell whose turn was put off begins again, and so is no longer completed."""
    casting = began.casting
    completed = tuple(other for other in fight.completed if other != casting)
    return replace(fight, castings=fight.castings | {casting.combatant_id: casting}, completed=completed)


def _casting_completed(fight: Fight, completed: ev.CastingCompleted, event: Event) -> Fight:
    castings = _without(fight.castings, completed.casting.combatant_id)
    return replace(fight, castings=castings, completed=(*fight.completed, completed.casting))


def _party_taken(fight: Fight, party: ev.PartyTaken, event: Event) -> Fight:
    taken = {entry.id: entry for entry in party.characters}
    return replace(fight, prepared=False, taken=taken, taken_at=party.campaign_revision)


def _joined_campaign(fight: Fight, joined: ev.JoinedCampaign, event: Event) -> Fight:
    return replace(_party_taken(fight, joined.party, event), prepared=not fight.round, moves=fight.moves + 1)


def _ruled(fight: Fight, ruled: ev.Ruled, event: Event) -> Fight:
    memory = ruled.memory if ruled.HasField("memory") else fight.memory
    of_ruleset = ruled.ruleset_memory if ruled.HasField("ruleset_memory") else fight.ruleset_memory
    return replace(fight, memory=memory + ruled.memory_addition, ruleset_memory=of_ruleset)


APPLY: Mapping[str, Apply] = {
    "encounter_created": _created,
    "configured": _configured,
    "side_set": _side_set,
    "side_removed": lambda f, p, e: replace(f, sides=_without(f.sides, p.name)),
    "group_set": _group_set,
    "group_removed": _group_removed,
    "combatant_added": _added,
    "combatant_edited": _edited,
    "combatant_removed": _removed,
    "damaged": lambda f, p, e: attempts.with_vitals(f, p.target_id, p.vitals, e),
    "healed": lambda f, p, e: attempts.with_vitals(f, p.target_id, p.vitals, e),
    "vitals_set": lambda f, p, e: attempts.with_vitals(f, p.combatant_id, p.vitals, e),
    "counter_set": _counter_set,
    "effect_applied": _effect_set,
    "effect_changed": lambda f, p, e: attempts.noted(_effect_set(f, p, e), e),
    "effect_resisted": lambda f, p, e: f,
    "effect_ended": _effect_ended,
    "judged": attempts.judged,
    "overruled": attempts.overruled,
    "attempt_paused": attempts.paused,
    "attempt_resumed": attempts.resumed,
    "concentration_tested": earlier_formats.concentration_tested,
    "concentration_settled": earlier_formats.concentration_settled,
    "casting_began": _casting_began,
    "casting_completed": _casting_completed,
    "spell_lost": lambda f, p, e: attempts.noted(
        replace(f, castings=_without(f.castings, p.casting.combatant_id)), e
    ),
    "action_recorded": rounds.action_recorded,
    "ruled": _ruled,
    "party_taken": _party_taken,
    "rested": lambda f, p, e: f,
    "fight_ended": lambda f, p, e: replace(f, phase=PHASE_ENDED, active=None, turn=e.sequence),
    "note_added": lambda f, p, e: f,
    "command_passed_over": lambda f, p, e: f,
    "round_opened": rounds.opened,
    "declared": rounds.declared,
    "rolled": rounds.rolled,
    "initiative_set": rounds.initiative_set,
    "order_settled": rounds.settled,
    "order_changed": rounds.changed,
    "turn_began": rounds.turn_began,
    "turn_ended": rounds.turn_ended,
    "slot_skipped": rounds.skipped,
    "turn_delayed": rounds.delayed,
    "delay_ended": rounds.delay_ended,
    "choice_made": rounds.pause_passed,
    "moved_on": rounds.pause_passed,
}


# `campaign/` applies these. They leave the party as it is.
CAMPAIGN_KINDS = (
    *("member_set", "library_changed", "fight_reported", "clash_settled"),
    *("absence_set", "joining_set", "campaign_imported"),
)
# The kinds of event whose revision no undo takes back, since more than this log rests on them.
FINAL: Mapping[str, Apply] = {
    "joined_campaign": _joined_campaign,
    **dict.fromkeys(CAMPAIGN_KINDS, lambda f, p, e: f),
}
# The kinds of event that change the ledger and nothing else.
LEDGER_KINDS = frozenset({"seed_committed", "seed_revealed", "entropy_added"})


def evolve_ledger(ledger: Ledger, kind: str, event: Event) -> Ledger:
    if kind == "entropy_added":
        return ledger.after_entropy(event.entropy_added.text)
    if kind == "seed_revealed":
        return ledger.after_reveal(event.seed_revealed.secret)
    return ledger.after_commitment(event.seed_committed)
