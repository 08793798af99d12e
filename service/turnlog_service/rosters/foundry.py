"""Actors and combats of Foundry's dnd5e system. An export holds formulas, and not what Foundry derives."""

import re

from turnlog.v1.combatant_pb2 import Entry
from turnlog_service.dice import notation
from turnlog_service.refusal import Refusal, quoted
from turnlog_service.rosters.notations import modifier
from turnlog_service.rosters.reading import Reading, check_total
from turnlog_service.rosters.records import NOTHING, Record
from turnlog_service.rosters.stat_blocks import add_fight, hide, stat_block, wound

FORMAT = "Foundry"
_ABILITIES = ("str", "dex", "con", "int", "wis", "cha")
# The most Dexterity that counts in armor which states no limit of its own.
_DEXTERITY_IN_ARMOR = {"light": 99, "medium": 2, "heavy": 0}


def _system(document: Record) -> Record:
    return document["system"] or document["data"]


def recognises(record: Record) -> bool:
    return (
        record.has("actors", "combats")
        or any(c.has("actorId") or c.has("tokenId") or c.has("actor") for c in record["combatants"].items)
        or (record.has("name") and _system(record)["attributes"].has("hp"))
    )


def _variables(actor: Record) -> dict[str, int | None]:
    """What a formula's `@names` stand for."""
    system = _system(actor)
    classes = [_system(item) for item in actor["items"].items if item["type"].text == "class"]
    level = sum(c["levels"].number or 0 for c in classes) or system["details.level"].number
    rank = system["details.cr"].number if actor["type"].text == "npc" else level
    proficiency = system["attributes.prof"].number if rank is None else 2 + (max(rank, 1) - 1) // 4
    modifiers = {f"abilities.{a}.mod": modifier(system[f"abilities.{a}.value"].number) for a in _ABILITIES}
    return {"prof": proficiency, "attributes.prof": proficiency, "details.level": level, **modifiers}


def _worked_out(formula: str, variables: dict[str, int | None]) -> Record:
    """Nothing, when the formula rolls dice or names something unknown."""
    try:
        filled = re.sub(r"@([\w.]+)", lambda name: f"({variables.get(name[1])})", formula)
        return Record(notation.enter(filled, ()).total)
    except Refusal:
        return NOTHING


def _sum(*terms: str) -> str:
    return " + ".join(term.removeprefix("+") for term in terms if term)


def _armor_class(actor: Record, dexterity: int | None) -> Record:
    armor_class = _system(actor)["attributes.ac"]
    method = armor_class["calc"].text
    if method in ("", "flat"):
        return armor_class["flat"] or armor_class["value"]
    worn = {
        (item["type.value"] or item["armor.type"]).text: item["armor"]
        for item in map(_system, actor["items"].items)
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
    bypassed = f"unless bypassed ({trait['bypasses'].listed.replace(',', '')})" if trait["bypasses"] else ""
    return f"{trait['value'].listed}, {bypassed}; {trait['custom'].text}"


def _actor(actor: Record, reading: Reading, name: str = "") -> Entry:
    system, variables = _system(actor), _variables(actor)
    hp, initiative = system["attributes.hp"], system["attributes.init"]
    formula = _sum(f"@abilities.{initiative['ability'].text or 'dex'}.mod", initiative["bonus"].text)
    bonus = _worked_out(formula, variables)
    save = _sum(
        "@abilities.con.mod",
        "@prof" if system["abilities.con.proficient"].number else "",
        system["abilities.con.bonuses.save"].text,
        system["attributes.concentration.bonuses.save"].text,
    )
    full = hp["max"].number
    entry = stat_block(
        reading,
        name or actor["name"].text,
        max_hp=hp["max"] if full is None else Record(full + (hp["tempmax"].number or 0)),
        dice=hp["formula"],
        armor_class=_armor_class(actor, variables["abilities.dex.mod"]),
        dexterity=system["abilities.dex.value"],
        initiative_bonus=bonus,
        constitution_save=_worked_out(save, variables),
        defences=[_defences(system[f"traits.{key}"]) for key in ("dr", "di", "dv")],
        player_character=actor["type"].text == "character",
    )
    name = entry.sheet.name
    wound(reading, entry, hp["value"].number, hp["temp"].number)
    if initiative["bonus"] and not bonus:
        entry.sheet.ClearField("initiative_bonus")
        reading.remark(f"the initiative bonus {quoted(initiative['bonus'].text)} is no fixed number.", name)
    feats = ("initiativeAlert", "jackOfAllTrades", "remarkableAthlete")
    if actor["effects"] or any(actor[f"flags.dnd5e.{feat}"].true for feat in feats):
        reading.remark("active effects and feats are not counted in armor class and initiative.", name)
    if actor and full is None:
        reading.remark("the file does not give full hit points.", name)
    return entry


def _combat(combat: Record, actors: dict[str, Record], reading: Reading) -> None:
    check_total(len(combat["combatants"].items))
    fighters = []
    for combatant in combat["combatants"].items:
        actor = combatant["actor"] or actors.get(combatant["actorId"].text, NOTHING)
        entry = _actor(actor, reading, (combatant["name"] or combatant["token.name"]).text)
        if not actor:
            reading.remark("A Foundry combat holds no hit points unless its actors are in the same file.")
        if combatant["defeated"].true:
            entry.hp = 0
        hide(entry, combatant["hidden"].true)
        fighters.append((entry, combatant["initiative"].real))
    with reading.part(combat["name"].text):
        add_fight(reading, fighters)


def read(record: Record, reading: Reading) -> None:
    actors = {actor["_id"].text: actor for actor in record["actors"].items}
    combats = [record] if record["combatants"] else record["combats"].items
    for combat in combats:
        _combat(combat, actors, reading)
    if not combats:
        for actor in record["actors"].items if record.has("actors") else [record]:
            reading.add(_actor(actor, reading))
