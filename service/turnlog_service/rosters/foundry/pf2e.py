"""Actors of Foundry's pf2e system."""

import re

from turnlog.v1 import action_pb2 as pb
from turnlog.v1.combatant_pb2 import Entry, Sheet
from turnlog_service.rosters import notations, pathfinder, sheets
from turnlog_service.rosters.foundry.documents import description, items_of, system_of, without_links
from turnlog_service.rosters.reading import Reading
from turnlog_service.rosters.records import Record
from turnlog_service.rosters.stat_blocks import stat_block, wound

_INLINE = re.compile(
    r"@(Damage|Check|Template|Localize)\[((?:[^\[\]]|\[[^\[\]]{0,100}+\]){0,200}+)\](?:\{[^{}]{0,200}+\})?"
)
_DAMAGE_PART = re.compile(r"\(?([0-9d+ -]{1,30}+)\)?\[([a-z,]{1,60}+)\]")


def recognises(actor: Record) -> bool:
    system = system_of(actor)
    marks = ("saves.fortitude", "perception", "attributes.perception", "details.keyability")
    return any(system[mark] for mark in marks) or actor["_stats.systemId"].text == "pf2e"


def _defences(listed: Record) -> str:
    found = []
    for one in listed.items:
        text = f"{one['type'].text.replace('all-damage', 'all')} {one['value'].number or ''}".strip()
        exceptions = " or ".join(one["exceptions"].texts).replace("-", " ")
        doubled = f"; double against {one['doubleVs'].listed}" if one["doubleVs"] else ""
        found.append(f"{text} (except {exceptions}{doubled})" if exceptions else text)
    return "; ".join(found)


def _shown(inline: re.Match[str]) -> str:
    """As a printed stat block has it."""
    first, *rest = inline[2].split("|")
    options = dict(option.partition(":")[::2] for option in (first, *rest))
    if inline[1] == "Damage":
        parts = [(amount, labels.split(",")) for amount, labels in _DAMAGE_PART.findall(first)]
        words = (
            f"{amount} {'persistent ' * ('persistent' in labels)}{labels[-1]} damage"
            for amount, labels in parts
        )
        return " and ".join(words) or first
    if inline[1] == "Check":
        basic = "basic " * (options.get("basic", "false") != "false")
        return f"DC {options.get('dc', '?')} {basic}{options.get('type', first).capitalize()}"
    return (
        f"{options.get('distance', '?')}-foot {options.get('type', first)}" if inline[1] == "Template" else ""
    )


def _text(item: Record) -> str:
    return without_links(_INLINE.sub(_shown, description(item))).replace("damage damage", "damage")


def _strike(item: Record) -> pb.Action:
    system = system_of(item)
    traits = system["traits.value"].texts
    action = pb.Action(name=item["name"].text, attack=True, attack_bonus=system["bonus.value"].number)
    action.tags[:] = pathfinder.tags(traits)
    ranged = system["weaponType.value"].text == "ranged" or system["range"] or "range" in " ".join(traits)
    action.category = (
        pb.CATEGORY_RANGED if ranged else sheets.weapon_category(action.name, pb.CATEGORY_NATURAL)
    )
    rolls = system["damageRolls"]
    others = system["attackEffects.value"].texts
    for roll in (rolls.items or list(rolls.fields.values()))[: sheets.MAX_PARTS]:
        amount, damage_type, category = (roll[key].text for key in ("damage", "damageType", "category"))
        if category in ("precision", "splash"):
            others.append(f"{amount} {damage_type} {category} damage")
        elif amount:
            pathfinder.add_damage(
                action, amount, damage_type, category == "persistent" or damage_type == "bleed"
            )
    others += [trait for trait in traits if trait.startswith(("deadly", "fatal"))]
    action.text = f"Also: {', '.join(others)}." if others else ""
    return action


def _add_items(actor: Record, reading: Reading, sheet: Sheet) -> None:
    actions = [_strike(item) for item in items_of(actor, "melee")]
    for item in items_of(actor, "action"):
        system = system_of(item)
        action = pathfinder.ability(item["name"].text, _text(item), system["traits.value"].texts)
        action.reaction = system["actionType.value"].text == "reaction"
        if system["frequency.per"].text not in ("", "turn", "round"):
            action.uses = max(0, min(system["frequency.max"].number or 0, 99))
        if system["actionType.value"].text == "passive" and not action.save:
            sheets.set_aside(reading, sheet, sheets.label(action.name), action.text)
        else:
            actions.append(action)
    sheets.add_actions(reading, sheet, actions)
    if spells := [item["name"].text for item in items_of(actor, "spell")]:
        sheets.set_aside(reading, sheet, "Spells", ", ".join(spells))


def read(actor: Record, reading: Reading, name: str) -> Entry:
    system = system_of(actor)
    attributes = system["attributes"]
    entry = stat_block(
        reading,
        name,
        max_hp=attributes["hp.max"],
        armor_class=attributes["ac.value"],
        defences=[_defences(attributes[key]) for key in ("resistances", "immunities", "weaknesses")],
        player_character=actor["type"].text == "character",
    )
    sheet = entry.sheet
    perception = (system["perception.mod"] or attributes["perception.value"]).number
    saves = {save: system[f"saves.{save}.value"].number for save in pathfinder.SAVES}
    pathfinder.complete(reading, sheet, perception, system["details.level.value"].number, saves)
    skill = system["initiative.statistic"].text
    skill_bonus = system[f"skills.{skill}.base"].number
    if skill_bonus is not None and abs(skill_bonus) <= 100:
        sheet.traits.update({"skill": sheets.label(skill).capitalize(), "skill_bonus": skill_bonus})
    sheets.set_trait(sheet, "size", notations.size(system["traits.size.value"].text))
    pathfinder.add_healing(entry, attributes["hp.details"].text)
    _add_items(actor, reading, sheet)
    wound(reading, entry, attributes["hp.value"].number, attributes["hp.temp"].number)
    if sheet.player_character:
        reading.remark(
            "Foundry works out a character's figures as it runs, so the file lacks most.", sheet.name
        )
    if attributes["adjustment"]:
        reading.remark("the elite or weak adjustment is not counted.", sheet.name)
    return entry
