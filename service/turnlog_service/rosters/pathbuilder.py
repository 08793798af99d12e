"""A character from Pathbuilder 2e's JSON export."""

from turnlog.v1 import action_pb2 as pb
from turnlog_service.encounter import limits
from turnlog_service.rosters import pathfinder, sheets
from turnlog_service.rosters.notations import modifier, typed
from turnlog_service.rosters.reading import Reading
from turnlog_service.rosters.records import Record
from turnlog_service.rosters.stat_blocks import stat_block

FORMAT = "Pathbuilder"
_SAVES = {"fortitude": "con", "reflex": "dex", "will": "wis"}
_DAMAGE_TYPES = {"B": "bludgeoning", "P": "piercing", "S": "slashing"}
_STRIKING = {"striking": 2, "greaterstriking": 3, "majorstriking": 4}


def recognises(record: Record) -> bool:
    return record.has("name", "level", "abilities") and record["attributes"].has("classhp")


def _check(build: Record, name: str, ability: str) -> int | None:
    """A proficiency is 0, 2, 4, 6 or 8. The level counts only for the trained."""
    rank, bonus = build[f"proficiencies.{name}"].number, modifier(build[f"abilities.{ability}"].number)
    if rank is None or bonus is None:
        return None
    extras = sum(extra.number or 0 for extra in build[f"mods.{name.capitalize()}"].fields.values())
    return bonus + (rank and rank + (build["level"].number or 0)) + extras


def _hit_points(build: Record) -> int | None:
    level, constitution = build["level"].number, modifier(build["abilities.con"].number)
    ancestry, of_class, once, each_level = (
        build[f"attributes.{key}"].number for key in ("ancestryhp", "classhp", "bonushp", "bonushpPerLevel")
    )
    if level is None or constitution is None or ancestry is None or of_class is None:
        return None
    return ancestry + (once or 0) + level * (of_class + constitution + (each_level or 0))


def _strike(weapon: Record) -> pb.Action:
    dice = _STRIKING.get(weapon["str"].text.lower().replace(" ", ""), 1)
    amount = f"{dice}{weapon['die'].text}{weapon['damageBonus'].number or 0:+}"
    action = pb.Action(
        name=weapon["name"].text,
        attack=True,
        attack_bonus=weapon["attack"].number,
        damage=typed(amount, _DAMAGE_TYPES.get(weapon["damageType"].text, "")),
        tags=["magical"] * bool(weapon["pot"].number or dice > 1),
        category=sheets.weapon_category(weapon["name"].text, pb.CATEGORY_MELEE),
    )
    for extra in weapon["extraDamage"].texts[: sheets.MAX_PARTS]:
        if not pathfinder.add_stated_damage(action, extra):
            action.text += f"Also {extra}. "
    return action


def read(build: Record, reading: Reading) -> None:
    entry = stat_block(
        reading,
        build["name"].text,
        max_hp=Record(_hit_points(build)),
        armor_class=build["acTotal.acTotal"],
        defences=["; ".join(build["resistances"].texts), "", ""],
        player_character=True,
    )
    saves = {save: _check(build, save, ability) for save, ability in _SAVES.items()}
    pathfinder.complete(
        reading, entry.sheet, _check(build, "perception", "wis"), build["level"].number, saves
    )
    weapons = [weapon for weapon in build["weapons"].items[: limits.MAX_LIST] if weapon["die"]]
    sheets.add_actions(reading, entry.sheet, [_strike(weapon) for weapon in weapons])
    if weapons:
        reading.remark("The file does not say which weapons are agile. Give those the tag 'agile'.")
    reading.add(entry)
