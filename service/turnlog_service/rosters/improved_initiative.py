"""Improved Initiative's stat blocks, player characters and saved fights."""

from turnlog.v1.combatant_pb2 import Entry
from turnlog_service.rosters.notations import modifier
from turnlog_service.rosters.reading import Reading, check_total
from turnlog_service.rosters.records import NOTHING, Record
from turnlog_service.rosters.stat_blocks import add_fight, hide, stat_block, wound

FORMAT = "Improved Initiative"


def recognises(record: Record) -> bool:
    return (
        record.has("Combatants")
        or record.has("StatBlock")
        or (record.has("Name") and record["HP"].has("Value"))
    )


def _entry(holder: Record, reading: Reading) -> Entry:
    """`holder` is a stat block, or a combatant or character that has one."""
    block = holder["StatBlock"] or holder
    parts = [modifier(block["Abilities.Dex"].number), block["InitiativeModifier"].number]
    saves = (save for save in block["Saves"].items if save["Name"].text.lower().startswith("con"))
    entry = stat_block(
        reading,
        (holder["Alias"] or holder["Name"] or block["Name"]).text,
        max_hp=holder["MaxHP"] or block["HP.Value"],
        dice=block["HP.Notes"],
        armor_class=block["AC.Value"],
        dexterity=block["Abilities.Dex"],
        # `InitiativeModifier` comes on top of Dexterity.
        initiative_bonus=NOTHING if parts == [None, None] else Record(sum(filter(None, parts))),
        constitution=block["Abilities.Con"],
        constitution_save=next(saves, NOTHING)["Modifier"],
        defences=[block[f"Damage{k}"].listed for k in ("Resistances", "Immunities", "Vulnerabilities")],
        player_character=block["Player"].text == "player",
    )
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
