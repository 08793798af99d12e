"""A spreadsheet row's attacks and statistics. A cell that cannot be read goes into the note, with a
remark."""

import re

from turnlog.v1 import action_pb2 as pb
from turnlog.v1.combatant_pb2 import Sheet
from turnlog_service.rosters import notations, old_school, sheets
from turnlog_service.rosters.columns import NUMERIC_STATS
from turnlog_service.rosters.defence_lists import KINDS, add_condition_immunities, add_defences
from turnlog_service.rosters.fifth import damage
from turnlog_service.rosters.fifth.features import set_legendary_actions
from turnlog_service.rosters.fifth.figures import read_figures
from turnlog_service.rosters.notations import DICE, SIGNED, plain
from turnlog_service.rosters.reading import Reading
from turnlog_service.rosters.rows import NO, Row, leading_number

_BONUS = re.compile(rf"(?<![\w+-])(?<![0-9] ){SIGNED}(?![0-9d])|^[0-9]{{1,2}}(?:\.0)?$")
_PART = re.compile(
    rf"(?:[0-9]{{1,4}} ?\((?P<dice>{DICE})\)|(?P<bare>{DICE}|[0-9]{{1,4}}))"
    r" ?[\[(]?(?P<type>(?!plus|and|damage)[^\W\d_]{3,20})?[\])]?(?: damage)?(?:$|,? ?(?:\+|plus |and )? ?)"
)
_MAX_CELL = 500


def _damage(text: str) -> str:
    """Takes `1d8+2`, `1d8+2 slashing + 1d6 fire`, `1d6[fire]`, `7 (2d6)` and `2-8`. Empty for anything
    else."""
    parts, end = [], 0
    while end < len(text) and (part := _PART.match(text, end)):
        parts.append(notations.typed(damage.amount(part), part["type"] or ""))
        end = part.end()
    return "+".join(parts) if end == len(text) else notations.dice_of_range(text)


def _attack(attack: str, dealt: str) -> pb.Action | None:
    """From cells such as `+4` or `Bite +4`, with the damage beside them or after them."""
    bonus = _BONUS.search(attack)
    if attack and not bonus and re.search(r"[0-9]", attack):
        return None
    name = (attack[: bonus.start()] if bonus else attack).strip(" :,(") or "Attack"
    dealt = dealt or re.sub(r"^(?: to hit)?[ ,:;()]*", "", attack[bonus.end() :] if bonus else "")
    dealt = dealt.removesuffix(")") if "(" not in dealt else dealt
    action = pb.Action(name=name, attack=True, damage=_damage(dealt.lower()))
    action.category = sheets.weapon_category(
        name, pb.CATEGORY_MELEE if name == "Attack" else pb.CATEGORY_NATURAL
    )
    if bonus:
        action.attack_bonus = notations.signed(bonus[0].removesuffix(".0"))
    elif dealt and not action.damage:
        return None
    if dealt and not action.damage:
        action.damage, action.text = old_school.damage_dice(dealt), dealt
    return action


def _add_attacks(reading: Reading, sheet: Sheet, row: Row) -> None:
    attack, dealt, routine = (plain(row.text(key)[:_MAX_CELL]) for key in ("attack", "damage", "attacks"))
    if not attack and not routine.isdecimal() and _BONUS.search(routine):
        attack, routine = routine, ""
    if re.search(r"attack(?: roll)?:", attack, re.IGNORECASE):
        name, stop, _ = attack.partition(". ")
        action = pb.Action(name=name if stop and ":" not in name else "Attack", text=attack)
        sheets.add_actions(reading, sheet, [action, *read_figures(action)])
    elif (attack or dealt) and (routine.isdecimal() or not routine) and (found := _attack(attack, dealt)):
        old_school.add_routines(reading, sheet, [[(int(routine or 1), found)]])
    elif attack or dealt or routine:
        old_school.add_attacks(reading, sheet, routine or attack, dealt)


def add_figures(reading: Reading, sheet: Sheet, row: Row) -> None:
    for kind in KINDS:
        add_defences(reading, sheet, kind, row.text(kind))
    add_condition_immunities(sheet, row.text("condition_immunities"))
    old_school.set_ascending(reading, sheet, row.text("armor_class"))
    if "challenge" in row.header.columns or "fortitude" in row.header.columns:
        sheets.mark_ascending(reading, sheet)
    if sheet.HasField("concentration_bonus") and "save" in row.heading("concentration").lower():
        sheets.set_stats(reading, sheet, constitution_save=sheet.concentration_bonus)
    unread = [key for key in NUMERIC_STATS if row.text(key) and leading_number(row.text(key)) is None]
    sheets.set_stats(
        reading, sheet, **{key: leading_number(row.text(key)) for key in NUMERIC_STATS if row.text(key)}
    )
    sheet.challenge_rating = notations.challenge_rating(row.text("challenge"))
    understood = {
        "challenge": bool(sheet.challenge_rating),
        "hp_dice": old_school.set_hit_dice(sheet, row.text("hp_dice")),
        "saves": old_school.set_saves(reading, sheet, row.text("saves")),
    }
    for meaning in unread + [key for key, read in understood.items() if row.text(key) and not read]:
        sheets.set_aside(reading, sheet, sheets.label(row.heading(meaning)), row.text(meaning))
    sheets.set_trait(sheet, "size", notations.size(row.text("size")))
    for trait in ("lair", "advantage"):
        sheets.set_trait(sheet, trait, row.text(trait).casefold() not in ("", *NO))
    if (legendary := row.text("legendary").casefold()) not in ("", *NO):
        set_legendary_actions(sheet, leading_number(legendary) or None)
    _add_attacks(reading, sheet, row)
