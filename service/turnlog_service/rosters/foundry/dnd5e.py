"""Actors of Foundry's dnd5e system."""

from turnlog.v1.action_pb2 import Counter
from turnlog.v1.combatant_pb2 import Entry
from turnlog_service.refusal import quoted
from turnlog_service.rosters import sheets
from turnlog_service.rosters.defence_lists import PHYSICAL
from turnlog_service.rosters.fifth.creature import complete
from turnlog_service.rosters.fifth.features import LEGENDARY_RESISTANCE
from turnlog_service.rosters.fifth.figures import ABILITIES
from turnlog_service.rosters.foundry import formulas
from turnlog_service.rosters.foundry.documents import WEAPON_TAGS, system_of
from turnlog_service.rosters.foundry.items import Items
from turnlog_service.rosters.reading import Reading
from turnlog_service.rosters.records import NOTHING, Record
from turnlog_service.rosters.stat_blocks import stat_block, wound

# The most Dexterity that counts in armor which states no limit of its own.
_DEXTERITY_IN_ARMOR = {"light": 99, "medium": 2, "heavy": 0}


def _armor_class(actor: Record, dexterity: int | None) -> Record:
    armor_class = system_of(actor)["attributes.ac"]
    method = armor_class["calc"].text
    if method in ("", "flat"):
        return armor_class["flat"] or armor_class["value"]
    worn = {
        (item["type.value"] or item["armor.type"]).text: item["armor"]
        for item in map(system_of, actor["items"].items)
        if item["equipped"].true and item["armor.value"].number
    }

    def worth(kind: str) -> int:
        return sum(worn.get(kind, NOTHING)[key].number or 0 for key in ("value", "magicalBonus"))

    if method == "natural" and armor_class["flat"].number is not None:
        return Record((armor_class["flat"].number or 0) + worth("shield"))
    if method != "default" or dexterity is None or not actor["items"]:
        return NOTHING
    for kind, most in _DEXTERITY_IN_ARMOR.items():
        if kind in worn:
            counted = min(dexterity, worn[kind]["dex"].number or most) if most else 0
            return Record(worth(kind) + counted + worth("shield"))
    return Record(10 + dexterity + worth("shield"))


def _defences(trait: Record) -> str:
    """What bypasses a defence does so only for the physical types."""
    bypasses = " or ".join(WEAPON_TAGS.get(key, key) for key in trait["bypasses"].texts)
    types = [
        # Before version 2.1 this one word stood for the usual condition.
        f"{', '.join(PHYSICAL)} unless magical" if name == "physical" else name
        for name in trait["value"].texts
    ]
    types = [f"{name} unless {bypasses}" if bypasses and name in PHYSICAL else name for name in types]
    return "; ".join((*types, trait["custom"].text))


def _save(system: Record, variables: formulas.Variables, key: str, *more: str) -> int | None:
    ability = system[f"abilities.{key}"]
    bonuses = (ability["bonuses.save"].text, system["bonuses.abilities.save"].text, *more)
    return formulas.total(
        variables, f"@abilities.{key}.mod", "@prof" * bool(ability["proficient"].number), *bonuses
    )


def _add_resources(actor: Record, entry: Entry) -> None:
    sheet, system = entry.sheet, system_of(actor)
    if (most := system["resources.legres.max"].number or 0) > 0:
        sheets.add_counter(sheet, Counter(name=LEGENDARY_RESISTANCE, max=most, turns_save=True))
        left = system["resources.legres.value"].number
        spent = system["resources.legres.spent"].number or (0 if left is None else most - left)
        if sheet.counters and 0 < spent <= most:
            entry.spent[LEGENDARY_RESISTANCE] = spent
    # In the rules of 2024 a lair has no count of its own.
    sheets.set_trait(
        sheet, "lair", system["resources.lair.value"].true and bool(system["resources.lair.initiative"])
    )
    mode = system["attributes.init.roll.mode"].number
    sheets.set_trait(sheet, "advantage", mode == 1 or actor["flags.dnd5e.initiativeAdv"].true)
    sheets.set_trait(sheet, "disadvantage", mode == -1)
    sheets.set_trait(sheet, "alert", actor["flags.dnd5e.initiativeAlert"].true)


def read(actor: Record, reading: Reading, name: str) -> Entry:
    system, variables = system_of(actor), formulas.variables_of(actor)
    hp, initiative = system["attributes.hp"], system["attributes.init"]
    bonus = formulas.total(
        variables, f"@abilities.{initiative['ability'].text or 'dex'}.mod", initiative["bonus"].text
    )
    full = hp["max"].number
    entry = stat_block(
        reading,
        name,
        max_hp=hp["max"] if full is None else Record(full + (hp["tempmax"].number or 0)),
        dice=hp["formula"],
        armor_class=_armor_class(actor, variables["abilities.dex.mod"]),
        dexterity=system["abilities.dex.value"],
        initiative_bonus=Record(bonus),
        defences=[_defences(system[f"traits.{key}"]) for key in ("dr", "di", "dv")],
        player_character=actor["type"].text == "character",
    )
    sheet, items = entry.sheet, Items(actor, variables)
    _add_resources(actor, entry)
    items.add_slots(entry)
    complete(
        reading,
        entry,
        scores=[NOTHING] * len(ABILITIES),
        saves={ability: Record(_save(system, variables, ability[:3])) for ability in ABILITIES},
        challenge=system["details.cr"].text,
        size=system["traits.size"].text,
        condition_immunities=system["traits.ci.value"].listed,
        features=items.features(entry),
        legendary_actions=system["resources.legact.max"].number,
    )
    concentration = _save(system, variables, "con", system["attributes.concentration.bonuses.save"].text)
    sheet.ClearField("concentration_bonus")
    if concentration is not None:
        sheet.concentration_bonus = concentration
    sheets.set_stats(reading, sheet, level=variables["details.level"] if sheet.player_character else None)
    wound(reading, entry, hp["value"].number, hp["temp"].number)
    if initiative["bonus"] and bonus is None:
        sheet.ClearField("initiative_bonus")
        reading.remark(
            f"the initiative bonus {quoted(initiative['bonus'].text)} is no fixed number.", sheet.name
        )
    feats = ("initiativeAlert", "jackOfAllTrades", "remarkableAthlete")
    if actor["effects"] or any(actor[f"flags.dnd5e.{feat}"].true for feat in feats):
        reading.remark("active effects and feats are not counted in its figures.", sheet.name)
    if full is None:
        reading.remark("the file does not give full hit points.", sheet.name)
    return entry
