"""Concentration, as every ruleset has it unless it says otherwise: one casting at a time, whose effects all
end together. `Ruleset` calls these from its hooks."""

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.action_pb2 import Action
from turnlog.v1.command_pb2 import ApplyEffect, DropConcentration
from turnlog.v1.effect_pb2 import Effect
from turnlog_service.encounter.sheets import saved_actions
from turnlog_service.encounter.state import Combatant, Fight
from turnlog_service.encounter.table import Table
from turnlog_service.refusal import invalid, not_now, quoted

# What brings effects about.
Cause = Action | ApplyEffect
# The id of the check to keep it, in a ruleset that has one.
CHECK = "concentration_check"


def held(fight: Fight, source_id: str) -> list[Effect]:
    return [e for e in fight.effects.values() if e.concentration and e.source_id == source_id]


def end(table: Table, source_id: str, why: ev.EffectEnd.ValueType = ev.EFFECT_END_CONCENTRATION) -> None:
    for effect in held(table.fight, source_id):
        table.emit(ev.EffectEnded(effect=effect, cause=why))
    for owed in table.fight.owed_checks:
        if (owed.attempt.check, owed.attempt.target_id) == (CHECK, source_id):
            table.emit(ev.AttemptResumed(sequence=owed.sequence, check=CHECK))


def _needing_it(source: Combatant | None, cause: Cause) -> list[Cause]:
    """The cause, and the parts of a multiattack, as far as they need concentration."""
    if source and isinstance(cause, Action) and cause.multiattack:
        return [one for one in (cause, *saved_actions.parts(source.sheet, cause)) if one.concentration]
    return [cause] if cause.concentration else []


def check(table: Table, source: Combatant | None, cause: Cause) -> None:
    if not _needing_it(source, cause):
        return
    if source is None:
        way_out = "Name who concentrates."
        raise invalid("MISSING_FIELD", "Concentration needs a source.", way_out, field="source_id")
    if table.seems_unable(source):
        unable = f"{quoted(source.name)} is in no state to concentrate."
        raise not_now("UNABLE", unable, "Revive them first.", combatant_id=source.id)


def _is_same_casting(table: Table, source_id: str, command: ApplyEffect) -> bool:
    """Effects by hand are of one casting when they come in one request, or under one name in one turn."""
    before, name = table.encounter.fight.effects, command.name.casefold()
    this_turn = (e for e in held(table.fight, source_id) if e.cast_in_turn == table.fight.turn)
    return command.same_casting or any(e.id not in before or e.name.casefold() == name for e in this_turn)


def begin(table: Table, source: Combatant, cause: Cause) -> None:
    """Ends the earlier casting."""
    needing = _needing_it(source, cause)
    if not needing or (isinstance(cause, ApplyEffect) and _is_same_casting(table, source.id, cause)):
        return
    end(table, source.id)
    if isinstance(action := needing[-1], Action) and not (action.effects or action.hit_effects):
        # There must be something to lose.
        marker = Effect(id=table.new_id(), name=action.name, bearer_id=source.id, source_id=source.id)
        marker.concentration, marker.cast_in_turn = True, table.fight.turn
        table.emit(ev.EffectApplied(effect=marker))


def origin(fight: Fight, source: Combatant | None, cause: Cause) -> Effect | None:
    """None if whoever should concentrate has fallen or left in the meantime."""
    effect = Effect(source_id=source.id if source else "")
    if cause.concentration:
        if source is None or source.down:
            return None
        effect.concentration, effect.cast_in_turn = True, fight.turn
    return effect


def drop(table: Table, command: DropConcentration) -> None:
    who = table.own(command.combatant_id)
    if not any(map(table.knowledge.sees_effect, held(table.fight, who.id))):
        cause = f"{quoted(who.name)} concentrates on nothing."
        raise not_now("NOT_CONCENTRATING", cause, "Look at the view's effects.", combatant_id=who.id)
    end(table, who.id, ev.EFFECT_END_REMOVED)
