"""The conditions that a combatant has, and what they do apart from changing rolls."""

from functools import cache

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.combatant_pb2 import Sheet
from turnlog_service.encounter.ruleset import Condition, Fades, Ruleset
from turnlog_service.encounter.state import Combatant, Fight
from turnlog_service.encounter.table import Table


@cache
def _at_zero(ruleset: Ruleset) -> dict[str, int]:
    return {key: 0 for key, condition in ruleset.conditions.items() if condition.at_zero}


def borne(ruleset: Ruleset, fight: Fight, who: Combatant) -> list[tuple[str, Condition, int]]:
    """Each with its id and its value."""
    if not fight.effects and who.hp != 0:
        return []
    values = fight.conditions(who.id) | (_at_zero(ruleset) if who.hp == 0 else {})
    for key in [*values]:
        for brought in ruleset.conditions[key].brings if key in ruleset.conditions else ():
            values.setdefault(brought, 0)
    return [(key, found, value) for key, value in values.items() if (found := ruleset.conditions.get(key))]


def defences_of(ruleset: Ruleset, fight: Fight, who: Combatant) -> Sheet:
    """A sheet with their own defences, and those that their conditions add."""
    added = [
        condition.defences(fight) for _, condition, _ in borne(ruleset, fight, who) if condition.defences
    ]
    if not added:
        return who.sheet
    merged = Sheet()
    for sheet in (who.sheet, *added):
        merged.MergeFrom(sheet)
    return merged


def cannot_get(ruleset: Ruleset, fight: Fight, who: Combatant, key: str) -> bool:
    prevented = any(key in condition.prevents for _, condition, _ in borne(ruleset, fight, who))
    return prevented or ruleset.immune(fight, who, key)


def fade(table: Table, combatant_id: str, when: Fades) -> None:
    for effect in table.fight.effects.values():
        condition = effect.bearer_id == combatant_id and table.ruleset.conditions.get(effect.condition)
        if not condition or condition.fades is not when:
            continue
        if effect.value > 1:
            lessened = ev.EffectChanged(effect=effect)
            lessened.effect.value -= 1
            table.emit(lessened)
        else:
            table.emit(ev.EffectEnded(effect=effect, cause=ev.EFFECT_END_EXPIRED))
