"""Fifth-edition creatures as the Obsidian plug-in Fantasy Statblocks keeps them, in YAML or JSON."""

from turnlog_service.rosters.defence_lists import KINDS
from turnlog_service.rosters.fifth.creature import USUAL_LISTS, complete, features_in
from turnlog_service.rosters.fifth.features import Kind, legendary_count
from turnlog_service.rosters.fifth.figures import ABILITIES, ability
from turnlog_service.rosters.reading import Reading
from turnlog_service.rosters.records import NOTHING, Record
from turnlog_service.rosters.rows import leading_number
from turnlog_service.rosters.stat_blocks import stat_block

FORMAT = "Fantasy Statblocks"
_LISTS = {"traits": Kind.TRAIT, **USUAL_LISTS, "lair_actions": Kind.LAIR}


def recognises(record: Record) -> bool:
    return record.has("name", "hp") and len(record["stats"].items) == len(ABILITIES)


def _number(given: Record) -> Record:
    number = leading_number(given.text)
    return given if number is None else Record(number)


def read(creature: Record, reading: Reading) -> None:
    scores = (creature["stats"].items + [NOTHING] * len(ABILITIES))[: len(ABILITIES)]
    entry = stat_block(
        reading,
        creature["name"].text,
        max_hp=_number(creature["hp"]),
        dice=creature["hit_dice"],
        armor_class=_number(creature["ac"]),
        dexterity=scores[1],
        initiative_bonus=creature["modifier"],
        defences=[creature[f"damage_{kind}"].listed for kind in KINDS],
    )
    saves = creature["saves"].items or [creature["saves"]]
    complete(
        reading,
        entry,
        scores=scores,
        saves={ability(name): bonus for save in saves for name, bonus in save.fields.items()},
        challenge=creature["cr"].text,
        size=creature["size"].text,
        condition_immunities=creature["condition_immunities"].listed,
        features=features_in(creature, _LISTS),
        legendary_actions=legendary_count(creature["legendary_description"].text),
    )
    reading.add(entry)
