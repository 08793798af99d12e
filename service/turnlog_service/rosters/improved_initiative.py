"""Improved Initiative's stat blocks, player characters and saved fights."""

from collections.abc import Iterator

from turnlog.v1.combatant_pb2 import Entry
from turnlog_service.rosters.fifth.creature import complete
from turnlog_service.rosters.fifth.features import Feature, Kind
from turnlog_service.rosters.fifth.figures import ABILITIES, ability
from turnlog_service.rosters.notations import modifier, size
from turnlog_service.rosters.reading import Reading, check_total
from turnlog_service.rosters.records import NOTHING, Record
from turnlog_service.rosters.sheets import set_aside, set_stats, set_trait
from turnlog_service.rosters.stat_blocks import add_fight, hide, stat_block, wound

FORMAT = "Improved Initiative"
_LISTS = {
    "Traits": Kind.TRAIT,
    "Actions": Kind.ACTION,
    "BonusActions": Kind.ACTION,
    "Reactions": Kind.REACTION,
    "LegendaryActions": Kind.LEGENDARY,
    "MythicActions": Kind.LEGENDARY,
}


def recognises(record: Record) -> bool:
    return (
        record.has("Combatants")
        or record.has("StatBlock")
        or (record.has("Name") and record["HP"].has("Value"))
    )


def _features(block: Record) -> Iterator[Feature]:
    for key, kind in _LISTS.items():
        for item in block[key].items:
            usage = f" ({item['Usage'].text.strip('()')})" if item["Usage"] else ""
            yield Feature(kind, item["Name"].text + usage, item["Content"].text)


def _entry(holder: Record, reading: Reading) -> Entry:
    """`holder` is a stat block, or a combatant or character that has one."""
    block = holder["StatBlock"] or holder
    parts = [modifier(block["Abilities.Dex"].number), block["InitiativeModifier"].number]
    entry = stat_block(
        reading,
        (holder["Alias"] or holder["Name"] or block["Name"]).text,
        max_hp=holder["MaxHP"] or block["HP.Value"],
        dice=block["HP.Notes"],
        armor_class=block["AC.Value"],
        dexterity=block["Abilities.Dex"],
        # `InitiativeModifier` comes on top of Dexterity.
        initiative_bonus=NOTHING if parts == [None, None] else Record(sum(filter(None, parts))),
        defences=[block[f"Damage{k}"].listed for k in ("Resistances", "Immunities", "Vulnerabilities")],
        player_character=block["Player"].text == "player",
    )
    complete(
        reading,
        entry,
        scores=[block[f"Abilities.{name[:3].capitalize()}"] for name in ABILITIES],
        saves={ability(save["Name"].text): save["Modifier"] for save in block["Saves"].items},
        challenge="" if entry.sheet.player_character else block["Challenge"].text,
        size=next((word for word in block["Type"].text.lower().split()[:1] if word == size(word)), ""),
        condition_immunities=block["ConditionImmunities"].listed,
        features=_features(block),
    )
    if entry.sheet.player_character:
        # A character's sheet calls this field Level.
        set_stats(reading, entry.sheet, level=block["Challenge"].number)
    special = block["InitiativeSpecialRoll"].text
    set_trait(entry.sheet, "advantage", special == "advantage" or block["InitiativeAdvantage"].true)
    set_trait(entry.sheet, "disadvantage", special == "disadvantage")
    if special == "take-ten":
        set_aside(reading, entry.sheet, "Initiative", "takes 10 instead of rolling.")
    wound(reading, entry, holder["CurrentHP"].number, holder["TemporaryHP"].number)
    hide(entry, holder["Hidden"].true)
    return entry


def read(record: Record, reading: Reading) -> None:
    if not record.has("Combatants"):
        reading.add(_entry(record, reading))
        return
    check_total(len(record["Combatants"].items))
    fighters = [(c, _entry(c, reading)) for c in record["Combatants"].items if c["StatBlock"]]
    # Before initiative is rolled, everyone's is saved as 0.
    rolled = any(c["Initiative"].real for c, _ in fighters)
    turn = record["ActiveCombatantId"].text
    active = next((entry.sheet.name for c, entry in fighters if turn and c["Id"].text == turn), "")
    with reading.part(record["Name"].text):
        add_fight(reading, ((e, c["Initiative"].real if rolled else None) for c, e in fighters), active)
