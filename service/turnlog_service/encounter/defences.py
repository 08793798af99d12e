"""Resistances, immunities and vulnerabilities, as they are written on a sheet.

The stored form is `TYPE [NUMBER] [unless TAG or TAG…]`, such as "fire 5" or "slashing unless magical".
"""

import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache

from msgspec import Struct

ALL = "all"
MAGICAL = "magical"
# Types that stand for several.
_COVERS = {"physical": ("bludgeoning", "piercing", "slashing")}

_STORED = re.compile(r"(?P<type>.+?)(?: (?P<amount>[0-9]{1,6}))?(?: unless (?P<unless>.+))?")
# Where a condition begins, in turnlog's words or a stat block's.
_CONDITION = re.compile(r" \(?(?:unless|except|(?:from |dealt by )?(?=non-?(?:magic|silver|adamant)))")
_TAG_WORDS = {"magic": MAGICAL, "silver": "silvered", "adamant": "adamantine"}
_BETWEEN = re.compile(r",| and | or |&")


class Defence(Struct, frozen=True):
    damage_type: str
    # Without a number, the ruleset says how much.
    amount: int | None
    # It does not work against damage with one of these tags or types.
    unless: tuple[str, ...]

    def works_against(self, damage_type: str, tags: Collection[str]) -> bool:
        """Takes `plain` words."""
        own = self.damage_type
        covered = own in (damage_type, ALL) or damage_type in _COVERS.get(own, ())
        return covered and not any(tag == damage_type or tag in tags for tag in self.unless)


@lru_cache(maxsize=1024)
def plain(word: str) -> str:
    """Without capitals and accents, so that "Ácido" matches "acido"."""
    letters = unicodedata.normalize("NFKD", word.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@lru_cache(maxsize=4096)
def read(stored: str) -> Defence:
    found = _STORED.fullmatch(plain(stored))
    if found is None:
        return Defence(plain(stored), None, ())
    unless = tuple(found["unless"].split(" or ")) if found["unless"] else ()
    return Defence(found["type"], int(found["amount"]) if found["amount"] else None, unless)


def working(stored: Iterable[str], damage_type: str, tags: Collection[str]) -> list[Defence]:
    """Those of a sheet's list that work against some damage."""
    return [defence for defence in map(read, stored) if defence.works_against(plain(damage_type), tags)]


def _items(text: str) -> list[str]:
    return [item for part in _BETWEEN.split(text) if (item := part.strip(" .()").removesuffix(" damage"))]


def tag(text: str) -> str:
    """One spelling for "magic", "Magical" and the like."""
    return next(
        (known for stem, known in _TAG_WORDS.items() if text.casefold().startswith(stem)), plain(text)
    )


def _exceptions(condition: str) -> list[str]:
    if condition.startswith("non"):
        return [known for stem, known in _TAG_WORDS.items() if stem in condition]
    return [tag(item) for item in _items(condition)]


def written(text: str) -> list[str]:
    """The stored forms of what someone typed.

    It takes lists, such as "fire; cold", and a stat block's wording, such as "piercing and slashing from
    nonmagical attacks that aren't silvered".
    """
    found = []
    for clause in text.casefold().split(";"):
        types, *condition = _CONDITION.split(" ".join(clause.split()), maxsplit=1)
        exceptions = _exceptions(condition[0].strip()) if condition else []
        unless = f" unless {' or '.join(exceptions)}" if exceptions else ""
        found += [item.replace(" damage ", " ") + unless for item in _items(types)]
    return found
