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
_COVERS = {"physical": ("bludgeoning", "piercing", "slashing", "bleed")}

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


def working(
    stored: Iterable[str], damage_types: Iterable[str], tags: Collection[str]
) -> list[tuple[Defence, list[str]]]:
    """Those of a sheet's list that work against a blow, each with the blow's types that it works against.

    One that names a tag, such as "cold iron", works against them all.
    """
    types, tags, found = {plain(kind): kind for kind in damage_types}, set(tags), []
    for defence in map(read, stored):
        own = defence.damage_type
        covered = types if own == ALL or (tags and tag(own) in tags) else (own, *_COVERS.get(own, ()))
        met = [types[kind] for kind in covered if kind in types and kind not in defence.unless]
        if met and tags.isdisjoint(defence.unless):
            found.append((defence, met))
    return found


def by_type(
    stored: Iterable[str], damage_types: Iterable[str], tags: Collection[str]
) -> dict[str, list[int | None]]:
    """The amounts of the defences that work against each type. A type that meets none is left out."""
    found: dict[str, list[int | None]] = {}
    for defence, met in working(stored, damage_types, tags):
        for kind in met:
            found.setdefault(kind, []).append(defence.amount)
    return found


def _items(text: str) -> list[str]:
    return [item for part in _BETWEEN.split(text) if (item := part.strip(" .()").removesuffix(" damage"))]


@lru_cache(maxsize=1024)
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
