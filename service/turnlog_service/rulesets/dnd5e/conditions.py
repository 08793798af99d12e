"""The fifth edition's conditions. Each says all that it does."""

from functools import lru_cache

from google.protobuf.struct_pb2 import Struct

from turnlog.v1.combatant_pb2 import Sheet
from turnlog.v1.command_pb2 import OUTCOME_FAILURE
from turnlog.v1.dnd5e_pb2 import DND5E_RULES_2024
from turnlog.v1.rulesets_pb2 import Dnd5eCircumstances, Dnd5eRulesetOptions
from turnlog_service.encounter.forms import typed
from turnlog_service.encounter.ruleset import Condition, Fades, Modifier, Situation, circumstances_of
from turnlog_service.encounter.state import Fight


@lru_cache(maxsize=256)
def _in_2024(options: bytes, system_options: bytes) -> bool:
    if own := typed(Dnd5eRulesetOptions, options).rules:
        return own == DND5E_RULES_2024
    return dict(Struct.FromString(system_options).items()).get("rules") == "2024"


def in_2024(fight: Fight) -> bool:
    """Left out, the edition is that of a system which has the same option."""
    return _in_2024(fight.ruleset_options, fight.options)


def _given(roll: Situation) -> Dnd5eCircumstances:
    return circumstances_of(Dnd5eCircumstances, roll.attempt)


def _attack_has_advantage(roll: Situation) -> Modifier:
    return Modifier(advantage=roll.is_attack)


def _attack_has_disadvantage(roll: Situation) -> Modifier:
    return Modifier(disadvantage=roll.is_attack)


def _fails_bodily_saves(roll: Situation) -> Modifier | None:
    return Modifier(outcome=OUTCOME_FAILURE) if roll.attempt.save in ("strength", "dexterity") else None


def _exhausted(roll: Situation) -> Modifier:
    return Modifier(bonus=-2 * roll.value) if in_2024(roll.fight) else Modifier(disadvantage=roll.value >= 3)


def _grappled(roll: Situation) -> Modifier:
    grapplers = {
        effect.source_id
        for effect in roll.fight.effects.values()
        if effect.bearer_id == roll.attempt.actor_id and effect.condition == "grappled" and not effect.secret
    }
    held_by_another = any(grapplers) and roll.attempt.target_id not in grapplers
    return Modifier(disadvantage=roll.is_attack and held_by_another and in_2024(roll.fight))


def _against_the_prone(roll: Situation) -> Modifier | None:
    return Modifier(advantage=_given(roll).close, disadvantage=_given(roll).far) if roll.is_attack else None


def _against_the_paralyzed(roll: Situation) -> Modifier | None:
    return Modifier(advantage=True, critical=_given(roll).close) if roll.is_attack else None


def _against_the_unconscious(roll: Situation) -> Modifier | None:
    given = _given(roll)
    return Modifier(advantage=True, disadvantage=given.far, critical=given.close) if roll.is_attack else None


_HELPLESS = "Cannot act, fails Strength and Dexterity saves, and is attacked with advantage."
CONDITIONS = {
    "blinded": Condition(
        "Attacks with disadvantage, and is attacked with advantage.",
        on_own_roll=_attack_has_disadvantage,
        on_opposing_roll=_attack_has_advantage,
    ),
    "charmed": Condition("Changes no roll."),
    "deafened": Condition("Changes no roll."),
    "exhaustion": Condition(
        "2014: from level 3, attacks and saves with disadvantage. 2024: -2 on them for each level.",
        valued=True,
        on_own_roll=_exhausted,
        fades=Fades.AFTER_A_LONG_REST,
    ),
    "frightened": Condition(
        "Attacks with disadvantage while what it fears is in sight.",
        offers_as_actor=("fear_in_sight",),
        on_own_roll=lambda roll: Modifier(disadvantage=roll.is_attack and _given(roll).fear_in_sight),
    ),
    "grappled": Condition("2024: attacks anyone but the grappler with disadvantage.", on_own_roll=_grappled),
    "incapacitated": Condition("Cannot act.", incapacitates=True),
    "invisible": Condition(
        "Attacks with advantage, and is attacked with disadvantage.",
        on_own_roll=_attack_has_advantage,
        on_opposing_roll=_attack_has_disadvantage,
    ),
    "paralyzed": Condition(
        f"{_HELPLESS} A hit from within 5 feet is critical.",
        incapacitates=True,
        offers_as_target=("close",),
        on_own_roll=_fails_bodily_saves,
        on_opposing_roll=_against_the_paralyzed,
    ),
    "petrified": Condition(
        f"{_HELPLESS} Resists all damage, and cannot be poisoned. 2014: takes no poison damage.",
        incapacitates=True,
        on_own_roll=_fails_bodily_saves,
        on_opposing_roll=_attack_has_advantage,
        defences=lambda fight: Sheet(resistances=["all"], immunities=[] if in_2024(fight) else ["poison"]),
        prevents=("poisoned",),
    ),
    "poisoned": Condition("Attacks with disadvantage.", on_own_roll=_attack_has_disadvantage),
    "prone": Condition(
        "Attacks with disadvantage. Is attacked with advantage from within 5 feet, "
        "and else with disadvantage.",
        offers_as_target=("close", "far"),
        on_own_roll=_attack_has_disadvantage,
        on_opposing_roll=_against_the_prone,
    ),
    "restrained": Condition(
        "Attacks and makes Dexterity saves with disadvantage, and is attacked with advantage.",
        on_own_roll=lambda roll: Modifier(disadvantage=roll.is_attack or roll.attempt.save == "dexterity"),
        on_opposing_roll=_attack_has_advantage,
    ),
    "stunned": Condition(
        _HELPLESS, incapacitates=True, on_own_roll=_fails_bodily_saves, on_opposing_roll=_attack_has_advantage
    ),
    "unconscious": Condition(
        f"{_HELPLESS} A hit from within 5 feet is critical. So it is with anyone at 0 hit points.",
        incapacitates=True,
        offers_as_target=("close", "far"),
        on_own_roll=_fails_bodily_saves,
        on_opposing_roll=_against_the_unconscious,
        at_zero=True,
    ),
}
