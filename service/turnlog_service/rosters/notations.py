"""How stat blocks write counts, numbers and dice, whichever file they are in."""

import re
import unicodedata
from decimal import Decimal

from turnlog_service.encounter import limits
from turnlog_service.encounter.cast.combatants import split_count

_DASHES = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-") | {"\u2044": "/", "\u2019": "'"}
)
_WHOLE = re.compile(r"([+-]?) ?([0-9]{1,3}(?:[, '\u2019][0-9]{3})+|[0-9]{1,7})(?:[.,]0{1,2})?")
_SCIENTIFIC = re.compile(r"-?[0-9](?:\.[0-9]+)?[eE]\+[0-9]{2}")
_DICE = r"(?:[1-9][0-9]?|[1-4][0-9]{2})?d[1-9][0-9]{0,2}"
_HIT_DICE = re.compile(rf"{_DICE}(?:\+{_DICE})?(?:[+-][0-9]{{1,5}})?")
_COUNT_FIRST = re.compile(r"([0-9]{1,9}) ?[x\u00d7] (.+)", re.IGNORECASE)
_RANGE = re.compile(r"([0-9]{1,3})-([0-9]{1,3})([+-][0-9]{1,2})?")
_FRACTIONS = {0.125: "1/8", 0.25: "1/4", 0.5: "1/2"}
_SIZES = {"t": "tiny", "s": "small", "m": "medium", "l": "large", "h": "huge", "g": "gargantuan"}

# Parts of patterns.
DICE = r"(?:[0-9]{0,3}d[0-9]{1,3}(?: ?[+-] ?(?:[0-9]{0,3}d)?[0-9]{1,4}){0,4})"
SIGNED = r"[+-] ?[0-9]{1,3}"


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


def signed(text: str) -> int:
    """Takes what `SIGNED` matches."""
    return int(text.replace(" ", ""))


def typed(amount: str, damage_type: str) -> str:
    """`2d6 + 3` of fire is `2d6+3[fire]`."""
    amount = amount.replace(" ", "").replace("+-", "-").removesuffix("+0")
    return f"{amount}[{damage_type.lower()}]" if damage_type else amount


def dice_of_range(text: str) -> str:
    """`2-8` is 2d4 and `2-7` is 1d6+1, as old modules write dice. Empty when no usual dice give the range."""
    if not (match := _RANGE.fullmatch(text)):
        return ""
    low, high = int(match[1]), int(match[2])
    # With no bonus if that is possible, and else with the fewest dice.
    for count in (low, *range(1, low + 2)):
        sides, rest = divmod(high - low, count or 1)
        if count and not rest and sides + 1 in (2, 3, 4, 6, 8, 10, 12, 20):
            bonus = low - count + int(match[3] or 0)
            return f"{count}d{sides + 1}" + (f"{bonus:+}" if bonus else "")
    return ""


def challenge_rating(text: str) -> str:
    """`0.25`, `¼` and `1/4 (50 XP)` are all 1/4. Empty for anything else."""
    match = re.match(
        r"1/[248]\b|([0-9]{1,2}(?:[.,][0-9]{1,6})?|\.[0-9]{1,6})(?![0-9/eE.,-]?[0-9]|[eE][+-]|[0-9])",
        plain(text),
    )
    if not match or not match[1]:
        return match[0] if match else ""
    number = float(match[1].replace(",", "."))
    return str(int(number)) if number.is_integer() else _FRACTIONS.get(number, "")


def size(text: str) -> str:
    """Programs abbreviate sizes in many ways, but all keep the first letter."""
    return _SIZES.get(text[:1].lower(), "")
