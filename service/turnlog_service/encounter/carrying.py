"""What a combatant carries out of one fight and into another."""

from collections.abc import Iterable

from turnlog.v1.combatant_pb2 import Entry
from turnlog.v1.effect_pb2 import EffectPlan
from turnlog_service.encounter.state import Combatant, Fight


def lasting_effects(fight: Fight, combatant_id: str) -> list[EffectPlan]:
    """Those that no round, save or concentration would end."""
    return [
        EffectPlan(
            name=effect.name,
            condition=effect.condition,
            value=effect.value,
            recurring=effect.recurring if effect.HasField("recurring") else None,
            incapacitates=effect.incapacitates,
            secret=effect.secret,
        )
        for effect in fight.effects.values()
        if effect.bearer_id == combatant_id
        and not (effect.HasField("expiry") or effect.concentration or effect.recurring.save)
    ]


def entry_of(who: Combatant, effects: Iterable[EffectPlan]) -> Entry:
    """As they now are, for a fight under any rules."""
    entry = Entry(
        id=who.id,
        sheet=who.sheet,
        count=1,
        hp=who.hp,
        temp_hp=who.temp_hp,
        portable=True,
        effects=effects,
        spent=who.spent,
        marks=who.vitals().marks,
        stable=who.stable,
        dead=who.dead,
    )
    entry.sheet.surprised = False
    return entry
