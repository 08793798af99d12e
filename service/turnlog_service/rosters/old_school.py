"""What old-school stat blocks say, in a paste, a spreadsheet or a tabletop's file."""

import re
from collections.abc import Iterable

from turnlog.v1 import action_pb2 as pb
from turnlog.v1.combatant_pb2 import Sheet
from turnlog_service.rosters import notations, sheets
from turnlog_service.rosters.notations import DICE, plain
from turnlog_service.rosters.reading import Reading
from turnlog_service.rulesets.hit_dice import hit_point_dice

SAVES = ("save_death", "save_wands", "save_paralysis", "save_breath", "save_spells")
_FIVE_SAVES = re.compile(r"[ ,/]{0,3}".join(rf"{letter} ?([0-9]{{1,2}})" for letter in "DWPBS"))
_ASCENDING = re.compile(r"-?[0-9]{1,2} ?\[([0-9]{1,2})\]")
_ROLL = re.compile(
    rf"(?P<dice>{DICE})|[0-9]{{1,3}}-[0-9]{{1,3}}(?:\+[0-9]{{1,2}})?|[0-9]{{1,3}}(?= ?hp|$| \+ [a-z])"
)
_ATTACK = re.compile(
    r"(?:(?P<count>[0-9]{1,2}) ?(?:[x\u00d7] ?| ))?(?P<name>[^\W\d][^()]{0,60})?(?:\((?P<does>[^()]*)\))?"
)
_SAVES_BY_WORD = {"poison": "death", "paralysis": "paralysis", "petrif": "paralysis"}


def damage_dice(text: str) -> str:
    """The dice that open a text such as "1d6 + poison" or "2-8". Empty when there are none."""
    found = _ROLL.match(plain(text).lower())
    if not found:
        return ""
    return (
        found[0].replace(" ", "")
        if found["dice"] or found[0].isdigit()
        else notations.dice_of_range(found[0])
    )


def set_hit_dice(sheet: Sheet, text: str) -> bool:
    """Takes `4+1` as well as `4d8+1`. False when it is neither."""
    text = re.split(r"[(\[]", plain(text[:100]))[0].strip()
    old_school = hit_point_dice(text)
    dice = notations.hit_dice(text.rstrip("*")) or notations.hit_dice(old_school or "")
    if dice and old_school:
        sheet.stats["hit_dice"] = re.sub(r"[ *]", "", text)
    sheet.hp_dice = sheet.hp_dice or dice
    return bool(dice)


def set_ascending(reading: Reading, sheet: Sheet, armor_class: str) -> None:
    """From an armor class such as `6 [13]`."""
    if found := _ASCENDING.match(plain(armor_class)):
        sheets.set_stats(reading, sheet, ascending_armor_class=int(found[1]))


def set_saves(reading: Reading, sheet: Sheet, text: str) -> bool:
    """From `D12 W13 P14 B15 S16`. False for other ways to write them, such as "F2"."""
    if found := _FIVE_SAVES.search(text):
        sheets.set_stats(reading, sheet, **dict(zip(SAVES, map(int, found.groups()), strict=True)))
    return bool(found)


def attack(name: str, damage: str) -> pb.Action:
    """It has no bonus, since the ruleset takes that from THAC0."""
    name = sheets.label(name)
    action = pb.Action(name=name[:1].upper() + name[1:], attack=True, damage=damage_dice(damage))
    action.category = sheets.weapon_category(
        name, pb.CATEGORY_MELEE if name == "Attack" else pb.CATEGORY_NATURAL
    )
    if re.search(r"[a-z]{3}", damage) or not action.damage:
        action.text = damage
    riders = damage.lower().partition("+")[2]
    action.save = next((save for word, save in _SAVES_BY_WORD.items() if word in riders), "")
    return action


def _split(text: str, separator: str) -> list[str]:
    """Not within round brackets."""
    return re.split(rf"(?:{separator})(?![^()]{{0,200}}\))", text)


def add_routines(reading: Reading, sheet: Sheet, routines: Iterable[list[tuple[int, pb.Action]]]) -> None:
    """Each routine is attacks with their counts. The first becomes the multiattack."""
    actions: dict[bytes, pb.Action] = {}
    parts = [
        [(count, actions.setdefault(action.SerializeToString(), action)) for count, action in routine]
        for routine in routines
    ]
    sheets.add_actions(reading, sheet, list(actions.values()))
    first = [action for count, action in (parts or [[]])[0] if action.attack for _ in range(min(count, 99))]
    sheets.add_multiattack(reading, sheet, first)


def _named(item: str, damage: str) -> tuple[int, pb.Action]:
    found = _ATTACK.match(item)
    assert found
    name, does = (found["name"] or "Attack").strip(), found["does"] or damage
    if not found["does"] and (own := re.search(rf"\b{DICE}", item)):
        name, does = (
            re.sub(r"^[0-9]+ ?[x\u00d7]? ", "", item[: own.start()]).strip() or "Attack",
            item[own.start() :],
        )
    count = int(item) if item.isdecimal() else int(found["count"] or 1)
    if re.search(r"breath|gaze|spell|magic|special", name.lower()):
        # These need no roll to hit.
        return count, pb.Action(name=name.capitalize(), text=does, category=pb.CATEGORY_POWER)
    return count, attack(name, does)


def add_attacks(reading: Reading, sheet: Sheet, attacks: str, damage: str = "") -> None:
    """Takes "2 x claw (1d4), 1 x bite (1d8) or breath", or "3" with the damage "1-4/1-4/1-8"."""
    attacks, damage = plain(attacks[:500]).replace("[", "").replace("]", ""), plain(damage[:500])
    rolls = [roll.strip() for roll in _split(_split(damage, " or (?=[0-9])")[0], "/|, (?=[0-9])")]
    if len(rolls) > 1 and not re.search(r"[a-zA-Z]{3}", attacks):
        add_routines(reading, sheet, [[(1, attack("Attack", roll)) for roll in rolls]])
        return
    routines = []
    for routine in _split(attacks or "1", " or "):
        items = [
            item.strip()[:150]
            for item in _split(routine, ",|;| and | \\+ |/(?=[0-9]* ?[a-z])")
            if item.strip()
        ]
        fitting = rolls if len(rolls) == len(items) else [damage] * len(items)
        routines.append([_named(item, roll) for item, roll in zip(items, fitting, strict=True)])
    add_routines(reading, sheet, routines)
