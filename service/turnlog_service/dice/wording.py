"""Dice as people say them and pick them up."""

import re
from functools import lru_cache

_TWO_D20 = re.compile(r"2d20k([hl])1([+-][0-9]+)?")
_ONE_DIE = re.compile(r"(?<![0-9])1(?=d[0-9])")
_LABEL = re.compile(r"\[([^\]]*)\]")
# A "d" that follows a die's own digits drops some of them, and rolls nothing.
_DICE = re.compile(r"(?<![0-9a-z%])([0-9]*) *d *([0-9]+|%|f)", re.IGNORECASE)
_SIDES = {"%": "100", "f": "3"}


@lru_cache(maxsize=1024)
def in_words(expression: str) -> str:
    if twice := _TWO_D20.fullmatch(expression):
        return f"d20{twice[2] or ''} with {'advantage' if twice[1] == 'h' else 'disadvantage'}"
    return _ONE_DIE.sub("", _LABEL.sub(r" \1 ", expression)).strip()


@lru_cache(maxsize=1024)
def sides_of(expression: str) -> tuple[int, ...]:
    """Of each die, in the order they are rolled. Those that a reroll or an explosion adds are not among
    them."""
    found = _DICE.findall(_LABEL.sub("", expression))
    return tuple(
        int(_SIDES.get(sides.lower(), sides)) for count, sides in found for _ in range(int(count or 1))
    )
