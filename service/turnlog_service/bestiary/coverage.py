"""Counts the dump's attacks and damaging saves, and checks what the reader made of each.

It uses none of the reader's patterns. It finds the figures by plain marks, and checks dice by the averages
that the text prints beside them.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from turnlog.v1.action_pb2 import Action
from turnlog.v1.combatant_pb2 import Entry

_BONUS = re.compile(r"Attack(?: Roll)?: ([+-]\d+)")
_DC = re.compile(r"DC (\d+) (\w+)(?: or \w+)? saving throw|([A-Z]\w+) Saving Throw:_? DC (\d+)")
# Its average, and its type if it has one.
_DAMAGE = re.compile(r"(\d+) (?:\([^)]*\) )?(?:(\w+) )?(?:or \w+ )?damage")
_DICE_DAMAGE = re.compile(r"\d+ \([^)]*\) (?:\w+ )?damage")
_PART = re.compile(r"(\d+)(?:d(\d+)([+-]\d+(?![\dd]))?)?(?:\[(\w+)\])?")


def _averages(expression: str) -> list[tuple[int, str]]:
    return [
        (max(1, int(count) * (int(sides) + 1) // 2 + int(bonus or 0)) if sides else int(count), damage_type)
        for count, sides, bonus, damage_type in _PART.findall(expression)
    ]


def _printed(text: str) -> list[tuple[int, str]]:
    return [(int(average), damage_type.lower()) for average, damage_type in _DAMAGE.findall(text)]


def _deals_first_printed(expression: str, text: str) -> bool:
    """It begins with the text's first damage, and has no part that the text lacks."""
    parts, printed = _averages(expression), _printed(text)
    return bool(parts) and parts[:1] == printed[:1] and all(part in printed for part in parts)


def _attack_is_usable(action: Action, text: str, bonus: int) -> bool:
    """A hit that deals no damage must do something else."""
    opening = re.split(r"DC \d|\. (?=[A-Z][a-z]+ [a-z])", text.partition("Hit:")[2] or text)[0]
    does = (
        _deals_first_printed(action.damage, opening) if _printed(opening) else action.effects or action.save
    )
    return action.attack and action.attack_bonus == bonus and bool(does)


def _save_is_usable(action: Action, text: str, save: str, dc: int) -> bool:
    ongoing = next((effect.recurring.damage for effect in action.effects if effect.recurring.damage), "")
    at_once = action.save_damage if action.attack else action.damage
    halves = bool(at_once and re.search(r"half as much|[Hh]alf (?:the )?(?:\w+ )?damage", text))
    same = (action.save, action.save_dc, action.half_on_save) == (save.lower(), dc, halves)
    return same and _deals_first_printed(at_once or ongoing, text)


def _checks(text: str, actions: Sequence[Action]) -> Iterator[tuple[str, bool]]:
    """`actions` are those that were made of this text, or of a part of it."""
    if bonus := _BONUS.search(text):
        yield "attacks", any(_attack_is_usable(action, text, int(bonus[1])) for action in actions)
    saves = list(_DC.finditer(text))
    for save, end in zip(saves, [*(save.start() for save in saves[1:]), len(text)], strict=False):
        if _DICE_DAMAGE.search(rest := text[save.end() : end]):
            name, dc = save[2] or save[3], int(save[1] or save[4])
            yield "damaging saves", any(_save_is_usable(action, rest, name, dc) for action in actions)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", re.sub(r"^\([^)]*\)", "", text))


def report(rows: Sequence[dict[str, Any]], entries: Sequence[Entry]) -> str:
    """`entries` still have their actions' texts. It names what is not usable."""
    names = {row["pk"]: row["fields"]["name"] for row in rows if row["model"] == "api_v2.creature"}
    sheets = {entry.sheet.name: entry.sheet for entry in entries}
    found, usable = Counter[str](), Counter[str]()
    lacking = []
    for fields in (row["fields"] for row in rows if row["model"] == "api_v2.creatureaction"):
        sheet, letters = sheets[names[fields["parent"]]], _letters(fields["desc"])
        actions = [action for action in sheet.actions if action.text and _letters(action.text) in letters]
        for kind, passed in _checks(fields["desc"], actions):
            found[kind] += 1
            usable[kind] += passed
            lacking += [] if passed else [f"\n  not usable: {sheet.name}, {fields['name']} ({kind})"]
    counts = " and ".join(f"{usable[kind]} of {total} {kind}" for kind, total in sorted(found.items()))
    return f"Usable as read: {counts}.{''.join(lacking)}"
