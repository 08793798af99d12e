"""How stat blocks write counts, numbers, hit dice and defences, whichever file they are in."""

import re
import unicodedata
from decimal import Decimal

from turnlog.v1.combatant_pb2 import Sheet
from turnlog_service.encounter import limits
from turnlog_service.encounter.combatants import split_count

_DASHES = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"))
_WHOLE = re.compile(r"([+-]?) ?([0-9]{1,3}(?:[, '\u2019][0-9]{3})+|[0-9]{1,7})(?:[.,]0{1,2})?")
_SCIENTIFIC = re.compile(r"-?[0-9](?:\.[0-9]+)?[eE]\+[0-9]{2}")
_DICE = r"(?:[1-9][0-9]?|[1-4][0-9]{2})?d[1-9][0-9]{0,2}"
_HIT_DICE = re.compile(rf"{_DICE}(?:\+{_DICE})?(?:[+-][0-9]{{1,5}})?")
_COUNT_FIRST = re.compile(r"([0-9]{1,9}) ?[x\u00d7] (.+)", re.IGNORECASE)
PHYSICAL = ("bludgeoning", "piercing", "slashing")


def plain(text: str) -> str:
    """Typographic digits, spaces and dashes as a keyboard has them."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_DASHES).split())


def whole_number(text: str) -> int | None:
    if _SCIENTIFIC.fullmatch(text):
        text = f"{Decimal(text).normalize():f}"
    match = _WHOLE.fullmatch(plain(text))
    if not match:
        return None
    number = int(match[1] + re.sub(r"\D", "", match[2]))
    return number if abs(number) <= limits.MAX_NUMBER else None


def hit_dice(text: str) -> str:
    """`(4d8 + 4)` as `4d8+4`; empty for anything but dice."""
    dice = re.sub(r"[\s()]", "", plain(text)).lower().replace("+-", "-")
    return dice if _HIT_DICE.fullmatch(dice) else ""


def modifier(score: int | None) -> int | None:
    return None if score is None else (score - 10) // 2


def name_and_count(text: str) -> tuple[str, int | None]:
    if match := _COUNT_FIRST.fullmatch(text):
        return match[2], int(match[1])
    name, count = split_count(text)
    return name, None if name == text else count


def add_note(sheet: Sheet, text: str) -> None:
    sheet.note = limits.note(f"{sheet.note}\n{text}".strip()[: limits.MAX_NOTE])


def add_defences(sheet: Sheet, kind: str, text: str) -> None:
    """Fills `resistances`, `immunities` or `vulnerabilities`.

    One with a condition, such as "slashing from nonmagical attacks", goes into the note: the service cannot
    tell whether a blow meets it, and would otherwise halve a magic sword.
    """
    types: list[str] = []
    for clause in limits.note(text).lower().split(";"):
        items = [" ".join(item.split()) for item in re.split(r",(?:\s*and\b)?|\band\b(?=\s+\w+\s*$)", clause)]
        items = [item for item in dict.fromkeys(items) if item not in ("", "none")]
        certain = [item for item in items if item.isalpha() and len(item) <= limits.MAX_NAME]
        if len(certain) < len(items):
            certain = [item for item in certain if item not in PHYSICAL]
            conditional = ", ".join(item for item in items if item not in certain)
            add_note(sheet, f"{kind.capitalize()} to apply by hand: {conditional}.")
        types += certain
    getattr(sheet, kind).extend(list(dict.fromkeys(types))[: limits.MAX_LIST])
