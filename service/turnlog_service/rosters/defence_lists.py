"""Resistances, immunities and vulnerabilities from a stat block's lists.

A defence whose condition an action's tags cannot answer goes into the note.
"""

import re
from collections.abc import Iterator

from turnlog.v1.combatant_pb2 import Sheet
from turnlog_service.encounter import limits
from turnlog_service.encounter.sheets import defences
from turnlog_service.rosters.notations import plain
from turnlog_service.rosters.reading import Reading
from turnlog_service.rosters.sheets import prose, set_aside

KINDS = ("resistances", "immunities", "vulnerabilities")
PHYSICAL = ("bludgeoning", "piercing", "slashing")
# Those of the fifth edition, then Pathfinder's others.
_CONDITIONS = frozenset(
    [
        "blinded",
        "charmed",
        "deafened",
        "exhaustion",
        "frightened",
        "grappled",
        "incapacitated",
        "invisible",
        "paralyzed",
        "petrified",
        "poisoned",
        "prone",
        "restrained",
        "stunned",
        "unconscious",
        "clumsy",
        "confused",
        "controlled",
        "dazzled",
        "doomed",
        "drained",
        "enfeebled",
        "fascinated",
        "fatigued",
        "fleeing",
        "grabbed",
        "immobilized",
        "off-guard",
        "sickened",
        "slowed",
        "stupefied",
    ]
)
_NOTHING = {"", "none", "false", "null", "n/a", "no", "-"}
# Pathfinder's defences against a material or a kind of effect. No damage has them as its type.
_NO_TYPES = {
    "silver",
    "adamantine",
    "holy",
    "unholy",
    "precision",
    "area",
    "splash",
    "disease",
    "sleep",
    "magic",
}
_CHOICE = re.compile(r"\b(?:one|two|any|either) of\b|cho(?:ice|sen|ose)")
_EXCEPT = re.compile(r"([^,;()]{1,60}+)\(except ([^()]{1,200}+)\)")
_BETWEEN = re.compile(r", ?(?:and |or )?| and | or | & ")
_CONDITION_START = re.compile(
    r" (?:from|unless|except|that|dealt|while|when|with|against|in|if|by)\b| ?\(| non"
)
_NONMAGICAL_FIRST = re.compile(r"non[- ]?magical ((?:bludgeoning|piercing|slashing)[a-z, ]{0,40})$")
# A condition that has no other words asks only what the weapon is.
_WEAPON_WORDS = re.compile(
    r"(?:non-? ?)?(?:magic|silver|adamant)[a-z]*+|\b(?:from|by|dealt|attacks?|weapons?|damage|that|which|"
    r"aren't|isn't|are|is|not|made|with|of|or|and|unless|except)\b|[ ,/().]"
)
_ITEM = re.compile(r"(?P<type>[^\W\d_]{1,40})(?: [0-9]{1,6})?(?: unless .{1,150})?")


def _clauses(text: str) -> Iterator[tuple[list[str], str]]:
    """Lists of types, each with the condition that they share."""
    # Pathfinder puts exceptions in brackets, which hold for the one type before them.
    for types, exceptions in _EXCEPT.findall(text):
        applied, _, rest = exceptions.partition(";")
        yield [types.strip()], f" unless {applied}"
        if rest:
            yield [types.strip()], f" ({rest.strip()})"
    for clause in _EXCEPT.sub("", text).split(";"):
        clause = _NONMAGICAL_FIRST.sub(r"\1 from nonmagical attacks", clause.strip(" .,"))
        start = _CONDITION_START.search(clause)
        cut = start.start() if start else len(clause)
        if _CHOICE.search(clause):
            yield [clause], ""
            continue
        items = [item.strip() for item in _BETWEEN.split(clause[:cut]) if item.strip() not in _NOTHING]
        # Some programs lose the semicolon in "cold; bludgeoning and piercing from nonmagical attacks".
        first = next((index for index, item in enumerate(items) if item.endswith(PHYSICAL)), 0)
        yield items[:first], ""
        yield items[first:], clause[cut:]


def _stored(item: str, condition: str) -> str:
    """Empty when it cannot be applied."""
    if not condition.startswith((" unless ", " except ")) and _WEAPON_WORDS.sub("", condition):
        return ""
    if re.search(r"(?<!non)(?<!non-)(?<!non )\bmagic", condition) and "unless" not in condition:
        return ""
    condition = re.sub(r"^.*?(?=non|unless|except)", " ", condition.replace("non magic", "nonmagic"), count=1)
    stored = defences.written(item + condition)
    found = _ITEM.fullmatch(stored[0]) if len(stored) == 1 else None
    usable = found and found["type"] not in _NO_TYPES and bool(condition) == (" unless " in stored[0])
    return stored[0] if usable else ""


def add_condition_immunities(sheet: Sheet, text: str) -> None:
    words = re.findall(r"[a-z-]+", prose(text).lower().replace("exhausted", "exhaustion"))
    known = sheet.stats.fields.get("condition_immunities")
    earlier = [value.string_value for value in known.list_value.values] if known else []
    if conditions := [word for word in dict.fromkeys(earlier + words) if word in _CONDITIONS]:
        sheet.stats["condition_immunities"] = conditions


def add_defences(reading: Reading, sheet: Sheet, kind: str, text: str) -> None:
    """Adds to one of `KINDS`. Newer stat blocks list conditions among the immunities."""
    types = dict.fromkeys(getattr(sheet, kind))
    for items, condition in _clauses(plain(prose(text)).lower()) if text else ():
        by_hand = []
        for item in items:
            if kind == "immunities" and item in _CONDITIONS:
                add_condition_immunities(sheet, item)
            elif stored := _stored(item, condition):
                types[stored] = None
            else:
                by_hand.append(item)
        if by_hand:
            set_aside(reading, sheet, kind.capitalize(), ", ".join(by_hand) + condition)
    getattr(sheet, kind)[:] = list(types)[: limits.MAX_LIST]
