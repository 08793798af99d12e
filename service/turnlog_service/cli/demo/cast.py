"""The demo's party and foes, with the figures that each of the built-in rulesets asks for."""

from collections.abc import Sequence
from typing import Any

from turnlog.v1.action_pb2 import CATEGORY_SPELL, Action, Category
from turnlog.v1.combatant_pb2 import Entry, Sheet

# What each ruleset calls getting out of the way.
_DODGES = ("dexterity", "reflex", "spells")


def _weapon(name: str, bonus: int, damage: str, category: str = "MELEE") -> Action:
    return Action(
        name=name, attack_bonus=bonus, damage=damage, category=Category.Value(f"CATEGORY_{category}")
    )


def _spell(name: str, casting_time: int, uses: int, **does: Any) -> Action:
    return Action(name=name, casting_time=casting_time, uses=uses, category=CATEGORY_SPELL, **does)


def _entry(name: str, hp: int, armor_class: int, dexterity: int, *actions: Action, pc: bool = False) -> Entry:
    dodge = (dexterity - 10) // 2
    stats = {
        "dexterity_save": dodge,
        "reflex": dodge + 3,
        "save_spells": 14 - dodge,
        "ascending_armor_class": armor_class,
    }
    fields: dict[str, Any] = {
        "max_hp": hp,
        "armor_class": armor_class,
        "dexterity": dexterity,
        "stats": stats,
    }
    return Entry(sheet=Sheet(name=name, player_character=pc, actions=actions, **fields), portable=True)


def party(saves: Sequence[str]) -> list[Entry]:
    """`saves` are the ruleset's."""
    dodge = next((save for save in _DODGES if save in saves), saves[0] if saves else "agility")
    fireball = _spell("Fireball", 3, 1, damage="6d6[fire]", save=dodge, save_dc=14, half_on_save=True)
    hammer = _spell("Spiritual hammer", 5, 2, attack_bonus=6, damage="2d8[force]")
    missile = _spell("Magic missile", 1, 3, damage="3d4+3[force]")
    return [
        _entry("Brannoc the Fighter", 46, 18, 12, _weapon("Long sword", 7, "1d8+5[slashing]"), pc=True),
        _entry("Ilse the Ranger", 38, 15, 18, _weapon("Long bow", 8, "1d8+4[piercing]", "RANGED"), pc=True),
        _entry("Odo the Priest", 40, 17, 10, _weapon("Warhammer", 5, "1d8+2[bludgeoning]"), hammer, pc=True),
        _entry(
            "Mira the Mage",
            27,
            12,
            14,
            _weapon("Dagger", 4, "1d4+2[piercing]", "LIGHT_MELEE"),
            fireball,
            missile,
            pc=True,
        ),
    ]


def foes() -> list[Entry]:
    bolt = _spell("Burning bolt", 2, 3, attack_bonus=5, damage="2d10[fire]")
    return [
        _entry("Ogre", 79, 11, 8, _weapon("Club", 6, "2d8+4[bludgeoning]", "HEAVY_MELEE")),
        _entry("Goblin Shaman", 37, 12, 14, _weapon("Spear", 3, "1d6+1[piercing]"), bolt),
        _entry("Goblin x3", 12, 15, 14, _weapon("Scimitar", 4, "1d6+2[slashing]")),
    ]
