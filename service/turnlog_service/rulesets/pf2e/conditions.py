"""Pathfinder's conditions. Each says all that it does to rolls."""

from msgspec.structs import replace

from turnlog.v1.action_pb2 import CATEGORY_RANGED
from turnlog.v1.effect_pb2 import Recurring
from turnlog_service.encounter.ruleset import Condition, Fades, Modifier, Situation
from turnlog_service.encounter.toolkit import saved_actions

FLAT = "flat"
# Penalties of one sort do not add up: the worst counts.
STATUS, CIRCUMSTANCE = "status", "circumstance"
OFF_GUARD = Modifier(source="Off-guard", against=-2, sort=CIRCUMSTANCE)
_ALL = ("armor class", "fortitude", "reflex", "will", "melee", "ranged", "spell", "other")


def _sort_of_action(roll: Situation) -> str:
    action = roll.attempt.action
    if action.category in saved_actions.SPELLS:
        return "spell"
    if not saved_actions.is_attack(action):
        return "other"
    return "ranged" if action.category == CATEGORY_RANGED else "melee"


def _lowering(summary: str, *numbers: str, by: int = 0, fades: Fades = Fades.NEVER) -> Condition:
    """A condition that lowers these numbers by its value, or else `by` so much."""

    def on_own_roll(roll: Situation) -> Modifier | None:
        lowered = (roll.attempt.save or _sort_of_action(roll)) in numbers
        return Modifier(bonus=-(by or roll.value), sort=STATUS) if lowered else None

    def on_opposing_roll(roll: Situation) -> Modifier | None:
        lowered = ("armor class" if roll.is_attack else _sort_of_action(roll)) in numbers
        return (
            Modifier(against=-(by or roll.value), sort=STATUS)
            if lowered and roll.attempt.save != FLAT
            else None
        )

    return Condition(
        summary, valued=not by, on_own_roll=on_own_roll, on_opposing_roll=on_opposing_roll, fades=fades
    )


_NO_ROLL = "Changes no roll."
_IS_OFF_GUARD = Condition("Is off-guard.", brings=("off_guard",))
CONDITIONS = {
    "blinded": Condition(_NO_ROLL),
    "clumsy": _lowering(
        "Takes its value off armour class, Reflex and ranged attacks.", "armor class", "reflex", "ranged"
    ),
    "confused": _IS_OFF_GUARD,
    "dazzled": Condition(_NO_ROLL),
    "deafened": Condition(_NO_ROLL),
    "doomed": Condition(
        "Dies at a dying value that is lower by its value.", valued=True, fades=Fades.AFTER_A_LONG_REST
    ),
    "drained": _lowering("Takes its value off Fortitude.", "fortitude", fades=Fades.AFTER_A_LONG_REST),
    "enfeebled": _lowering("Takes its value off melee attacks.", "melee"),
    "fatigued": _lowering(
        "Takes 1 off armour class and saves.",
        "armor class",
        "fortitude",
        "reflex",
        "will",
        by=1,
        fades=Fades.AFTER_A_LONG_REST,
    ),
    "fleeing": Condition(_NO_ROLL),
    "frightened": _lowering(
        "Takes its value off attacks, saves, armour class and DCs. It drops by 1 as the turn ends.",
        *_ALL,
        fades=Fades.AFTER_A_TURN,
    ),
    "grabbed": _IS_OFF_GUARD,
    "immobilized": Condition(_NO_ROLL),
    "off_guard": Condition(
        "Takes 2 off armour class.", on_opposing_roll=lambda roll: OFF_GUARD if roll.is_attack else None
    ),
    "paralyzed": Condition("Cannot act, and is off-guard.", incapacitates=True, brings=("off_guard",)),
    "persistent_damage": Condition(
        "Deals the effect's damage as the turn ends. A flat check against 15 then ends it.",
        recurring=Recurring(at_end=True, save=FLAT, save_dc=15),
    ),
    "petrified": Condition("Cannot act.", incapacitates=True),
    "prone": Condition(
        "Is off-guard, and takes 2 off attacks.",
        on_own_roll=lambda roll: Modifier(bonus=-2, sort=CIRCUMSTANCE) if roll.is_attack else None,
        brings=("off_guard",),
    ),
    "quickened": Condition(_NO_ROLL),
    "restrained": _IS_OFF_GUARD,
    "sickened": _lowering("Takes its value off attacks, saves, armour class and DCs.", *_ALL),
    "slowed": Condition(_NO_ROLL, valued=True),
    "stunned": Condition(_NO_ROLL, valued=True),
    "stupefied": _lowering(
        "Takes its value off Will, and off the attacks and DCs of spells.", "will", "spell"
    ),
    "unconscious": replace(
        _lowering(
            "Cannot act, is off-guard, and takes 4 off armour class and Reflex. "
            "So it is with anyone at 0 hit points.",
            "armor class",
            "reflex",
            by=4,
        ),
        incapacitates=True,
        brings=("off_guard",),
        at_zero=True,
    ),
    "wounded": Condition("Adds its value to the dying value with which they next fall.", valued=True),
}
