"""Monsters of 5e-database (dnd5eapi.co), 2014 and 2024."""

from turnlog_service.rosters.reading import Reading
from turnlog_service.rosters.records import NOTHING, Record
from turnlog_service.rosters.stat_blocks import stat_block

FORMAT = "5e-database"


def recognises(record: Record) -> bool:
    return record.has("name", "hit_points") and (
        record.has("index") or record.has("hit_points_roll") or bool(record["armor_class"].items)
    )


def read(monster: Record, reading: Reading) -> None:
    saves = (p for p in monster["proficiencies"].items if p["proficiency.index"].text == "saving-throw-con")
    # Later armor classes hold only under a spell or a condition.
    armor = monster["armor_class"]
    entry = stat_block(
        reading,
        monster["name"].text,
        max_hp=monster["hit_points"],
        # `hit_dice` omits the bonus.
        dice=monster["hit_points_roll"],
        armor_class=armor.items[0]["value"] if armor.items else armor,
        dexterity=monster["dexterity"],
        initiative_bonus=monster["initiative_bonus"],
        constitution=monster["constitution"],
        constitution_save=next(saves, NOTHING)["value"],
        defences=[monster[f"damage_{k}"].listed for k in ("resistances", "immunities", "vulnerabilities")],
    )
    if "/2024/" in monster["url"].text and not monster["initiative_bonus"]:
        reading.remark(
            "The file has no initiative bonuses, so Dexterity gave them. Many 2024 monsters have more."
        )
    reading.add(entry)
