"""Creatures of Open5e: the v1 and v2 APIs, and the records of its data dumps."""

from turnlog_service.rosters.reading import Reading
from turnlog_service.rosters.records import Record
from turnlog_service.rosters.stat_blocks import stat_block

FORMAT = "Open5e"


def recognises(record: Record) -> bool:
    return record.has("name", "hit_points")


def _ability(creature: Record, name: str) -> Record:
    return creature[f"ability_scores.{name}"] or creature[f"ability_score_{name}"] or creature[name]


def _defences(creature: Record, kind: str, flag: str) -> str:
    """Version 2 lists bare types, and keeps their condition in a text for display or in a flag."""
    holder = creature["resistances_and_immunities"] or creature
    texts = [holder[f"damage_{kind}"].listed, holder[f"damage_{kind}_display"].text.replace(";", ",")]
    if creature[f"nonmagical_attack_{flag}"].true:
        texts.append("from nonmagical attacks")
    return ", ".join(texts)


def read(creature: Record, reading: Reading) -> None:
    entry = stat_block(
        reading,
        creature["name"].text,
        max_hp=creature["hit_points"],
        dice=creature["hit_dice"],
        armor_class=creature["armor_class"],
        dexterity=_ability(creature, "dexterity"),
        initiative_bonus=creature["initiative_bonus"],
        constitution=_ability(creature, "constitution"),
        constitution_save=creature["saving_throws.constitution"]
        or creature["saving_throw_constitution"]
        or creature["constitution_save"],
        defences=[
            _defences(creature, "resistances", "resistance"),
            _defences(creature, "immunities", "immunity"),
            _defences(creature, "vulnerabilities", "vulnerability"),
        ],
    )
    reading.add(entry)
