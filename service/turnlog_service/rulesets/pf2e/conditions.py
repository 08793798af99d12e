"""Pathfinder's conditions, and the penalties that they bring."""

from collections.abc import Mapping

from turnlog.v1.effect_pb2 import Recurring
from turnlog_service.encounter.ruleset import Condition
from turnlog_service.encounter.state import Combatant, Fight

FLAT = "flat"

_NO_ROLL = "Changes no roll."
_OFF_GUARD = "Is off-guard."
CONDITIONS = {
    "blinded": Condition(_NO_ROLL),
    "clumsy": Condition("Takes its value off armour class, Reflex and ranged attacks.", valued=True),
    "confused": Condition(_OFF_GUARD),
    "dazzled": Condition(_NO_ROLL),
    "deafened": Condition(_NO_ROLL),
    "doomed": Condition("Dies at a dying value that is lower by its value.", valued=True),
    "drained": Condition("Takes its value off Fortitude.", valued=True),
    "enfeebled": Condition("Takes its value off melee attacks.", valued=True),
    "fatigued": Condition("Takes 1 off armour class and saves."),
    "fleeing": Condition(_NO_ROLL),
    "frightened": Condition(
        "Takes its value off attacks, saves, armour class and DCs. It drops by 1 as the turn ends.",
        valued=True,
    ),
    "grabbed": Condition(_OFF_GUARD),
    "immobilized": Condition(_NO_ROLL),
    "off_guard": Condition("Takes 2 off armour class."),
    "paralyzed": Condition("Cannot act, and is off-guard.", incapacitates=True),
    "persistent_damage": Condition(
        "Deals the effect's damage as the turn ends. A flat check against 15 then ends it.",
        recurring=Recurring(at_end=True, save=FLAT, save_dc=15),
    ),
    "petrified": Condition("Cannot act.", incapacitates=True),
    "prone": Condition("Is off-guard, and takes 2 off attacks."),
    "quickened": Condition(_NO_ROLL),
    "restrained": Condition(_OFF_GUARD),
    "sickened": Condition("Takes its value off attacks, saves, armour class and DCs.", valued=True),
    "slowed": Condition(_NO_ROLL, valued=True),
    "stunned": Condition(_NO_ROLL, valued=True),
    "stupefied": Condition("Takes its value off Will, and off the attacks and DCs of spells.", valued=True),
    "unconscious": Condition(
        "Cannot act, is off-guard, and takes 4 off armour class and Reflex. "
        "So it is with anyone at 0 hit points.",
        incapacitates=True,
    ),
    "wounded": Condition("Adds its value to the dying value with which they next fall.", valued=True),
}
OFF_GUARD = frozenset({"confused", "grabbed", "off_guard", "paralyzed", "prone", "restrained", "unconscious"})
# The conditions that bear on each number, besides those that bear on all.
_PENALTIES = {
    "armor class": ("clumsy", "fatigued", "unconscious"),
    "fortitude": ("drained", "fatigued"),
    "reflex": ("clumsy", "fatigued", "unconscious"),
    "will": ("stupefied", "fatigued"),
    "melee": ("enfeebled",),
    "ranged": ("clumsy",),
    "spell": ("stupefied",),
}
_WITHOUT_VALUE = {"fatigued": 1, "unconscious": 4}


def conditions_of(fight: Fight, who: Combatant) -> dict[str, int]:
    return fight.conditions(who.id) | ({"unconscious": 0} if who.hp == 0 else {})


def status_penalty(conditions: Mapping[str, int], number: str) -> int:
    """They do not add up: the worst counts."""
    names = ("frightened", "sickened", *_PENALTIES.get(number, ()))
    return max(
        (_WITHOUT_VALUE.get(name, conditions[name]) for name in names if name in conditions), default=0
    )
