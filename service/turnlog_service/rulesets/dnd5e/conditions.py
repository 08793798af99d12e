"""The fifth edition's conditions, and what they do to attacks and saves."""

from collections.abc import Mapping
from functools import lru_cache

from google.protobuf.struct_pb2 import Struct

from turnlog.v1.dnd5e_pb2 import DND5E_RULES_2024
from turnlog.v1.rulesets_pb2 import Dnd5eCircumstances, Dnd5eRulesetOptions
from turnlog_service.encounter.forms import typed
from turnlog_service.encounter.ruleset import Condition, d20
from turnlog_service.encounter.state import Combatant, Fight

_HELPLESS = "Cannot act, fails Strength and Dexterity saves, and is attacked with advantage."
CONDITIONS = {
    "blinded": Condition("Attacks with disadvantage, and is attacked with advantage."),
    "charmed": Condition("Changes no roll."),
    "deafened": Condition("Changes no roll."),
    "exhaustion": Condition(
        "2014: from level 3, attacks and saves with disadvantage. 2024: -2 on them for each level.",
        valued=True,
    ),
    "frightened": Condition(
        "Attacks with disadvantage while what it fears is in sight.", offers_as_actor=("fear_in_sight",)
    ),
    "grappled": Condition("2024: attacks anyone but the grappler with disadvantage."),
    "incapacitated": Condition("Cannot act.", incapacitates=True),
    "invisible": Condition("Attacks with advantage, and is attacked with disadvantage."),
    "paralyzed": Condition(
        f"{_HELPLESS} A hit from within 5 feet is critical.", incapacitates=True, offers_as_target=("close",)
    ),
    "petrified": Condition(
        f"{_HELPLESS} Resists all damage, and cannot be poisoned. 2014: takes no poison damage.",
        incapacitates=True,
    ),
    "poisoned": Condition("Attacks with disadvantage."),
    "prone": Condition(
        "Attacks with disadvantage. Is attacked with advantage from within 5 feet, "
        "and else with disadvantage.",
        offers_as_target=("close", "far"),
    ),
    "restrained": Condition(
        "Attacks and makes Dexterity saves with disadvantage, and is attacked with advantage."
    ),
    "stunned": Condition(_HELPLESS, incapacitates=True),
    "unconscious": Condition(
        f"{_HELPLESS} A hit from within 5 feet is critical. So it is with anyone at 0 hit points.",
        incapacitates=True,
        offers_as_target=("close", "far"),
    ),
}
HELPLESS = frozenset({"paralyzed", "petrified", "stunned", "unconscious"})
HIT_CRITICALLY = frozenset({"paralyzed", "unconscious"})
_EASY_TO_HIT = HELPLESS | {"blinded", "restrained"}
_HAMPERED = frozenset({"blinded", "poisoned", "prone", "restrained"})

# By advantage minus disadvantage.
_DICE = {0: "1d20", 1: "2d20kh1", -1: "2d20kl1"}

Conditions = Mapping[str, int]


@lru_cache(maxsize=256)
def _in_2024(options: bytes, system_options: bytes) -> bool:
    if own := typed(Dnd5eRulesetOptions, options).rules:
        return own == DND5E_RULES_2024
    return dict(Struct.FromString(system_options).items()).get("rules") == "2024"


def in_2024(fight: Fight) -> bool:
    """Left out, the edition is that of a system which has the same option."""
    return _in_2024(fight.ruleset_options, fight.options)


def d20_test(
    fight: Fight, roller: Conditions, bonus: int, advantage: bool = False, disadvantage: bool = False
) -> str:
    """The dice of an attack or a save."""
    if exhaustion := roller.get("exhaustion"):
        if in_2024(fight):
            bonus -= 2 * exhaustion
        else:
            disadvantage = disadvantage or exhaustion >= 3
    return d20(bonus, _DICE[advantage - disadvantage])


def conditions_of(fight: Fight, who: Combatant) -> Conditions:
    found = fight.conditions(who.id) if fight.effects else {}
    return found | {"unconscious": 0} if who.hp == 0 else found


def attack_edges(actor: Conditions, target: Conditions, given: Dnd5eCircumstances) -> tuple[bool, bool]:
    """Whether the two sides' conditions give an attack advantage, and whether disadvantage."""
    lying = "prone" in target or "unconscious" in target
    advantage = "invisible" in actor or not _EASY_TO_HIT.isdisjoint(target) or (lying and given.close)
    disadvantage = (
        "invisible" in target
        or not _HAMPERED.isdisjoint(actor)
        or (lying and given.far)
        or ("frightened" in actor and given.fear_in_sight)
    )
    return advantage, disadvantage


def held_by_another(fight: Fight, actor_id: str, target_id: str) -> bool:
    grapplers = {
        effect.source_id
        for effect in fight.effects.values()
        if effect.bearer_id == actor_id and effect.condition == "grappled" and not effect.secret
    }
    return target_id not in grapplers and any(grapplers)
