"""Monsters of 5e-database (dnd5eapi.co), 2014 and 2024."""

from collections.abc import Iterator

from turnlog_service.rosters.defence_lists import KINDS
from turnlog_service.rosters.fifth.creature import USUAL_LISTS, complete
from turnlog_service.rosters.fifth.features import Feature, Kind
from turnlog_service.rosters.fifth.figures import ABILITIES, ability
from turnlog_service.rosters.reading import Reading
from turnlog_service.rosters.records import Record
from turnlog_service.rosters.stat_blocks import stat_block

FORMAT = "5e-database"
_LISTS = {"special_abilities": Kind.TRAIT, **USUAL_LISTS}
_SAVE = "saving-throw-"


def recognises(record: Record) -> bool:
    return record.has("name", "hit_points") and (
        record.has("index") or record.has("hit_points_roll") or bool(record["armor_class"].items)
    )


def _features(monster: Record) -> Iterator[Feature]:
    """The text is read, since the listed damage does not say which of it depends on something."""
    for key, kind in _LISTS.items():
        for item in monster[key].items:
            usage = item["usage"]
            yield Feature(
                kind,
                item["name"].text,
                item["desc"].text,
                recharge=usage["min_value"].number or 0,
                uses=usage["times"].number or int(bool(usage["rest_types"])),
                short_rest="short" in usage["rest_types"].texts,
            )


def _defences(listed: Record) -> str:
    return listed.text or "; ".join(item.text or item["name"].text for item in listed.items)


def read(monster: Record, reading: Reading) -> None:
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
        defences=[_defences(monster[f"damage_{kind}"]) for kind in KINDS],
    )
    trained = {one["proficiency.index"].text: one["value"] for one in monster["proficiencies"].items}
    complete(
        reading,
        entry,
        scores=[monster[name] for name in ABILITIES],
        saves={ability(key.removeprefix(_SAVE)): bonus for key, bonus in trained.items() if _SAVE in key},
        challenge=monster["challenge_rating"].text,
        size=monster["size"].text,
        condition_immunities=monster["condition_immunities"].listed,
        features=_features(monster),
    )
    if "/2024/" in monster["url"].text and not monster["initiative_bonus"]:
        reading.remark(
            "The file has no initiative bonuses, so Dexterity gave them. Many 2024 monsters have more."
        )
    reading.add(entry)
