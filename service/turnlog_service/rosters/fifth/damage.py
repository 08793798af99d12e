"""Damage, as a sentence states it."""

import re

from turnlog_service.rosters.notations import DICE, typed

TYPES = "acid|bludgeoning|cold|fire|force|lightning|necrotic|piercing|poison|psychic|radiant|slashing|thunder"
# "7 (2d6)", "2d6" or "1".
AMOUNT = rf"(?:(?:[0-9]{{1,4}} ?)?\( ?(?P<dice>{DICE}) ?\)|(?<![\w+])(?P<bare>{DICE}|[0-9]{{1,4}}))"
_PART = re.compile(
    rf"{AMOUNT} (?:points of |magical |nonmagical )?"
    rf"(?:(?P<type>[a-z]{{3,20}})(?:,? or [a-z]+|, [a-z]+){{0,4}} damage|damage|(?P<type_alone>{TYPES})\b)"
)
_CONDITION = re.compile(
    r" (?:if|when|while|against|to (?:an?|any|each|undead)|for (?:each|every)|at the (?:start|end))\b"
)


def amount(found: re.Match[str]) -> str:
    """Takes a match of `AMOUNT`."""
    return (found["dice"] or found["bare"]).replace(" ", "")


def stated(sentence: str, start: int = 0) -> str:
    """The damage that is stated at `start` of a sentence in lower case, with all that is always added to it.

    Of alternatives, such as that for two hands, the first is taken.
    """
    found = _PART.match(sentence, start)
    if not found:
        return ""
    parts, end, in_alternative = [found], found.end(), False
    for part in _PART.finditer(sentence, end):
        between, end = sentence[end : part.start()], part.end()
        joint = re.search(r"(, ?| ?- ?| )(or|plus|and) (?:an (?:extra|additional) )?$", between[-30:])
        if not joint or (not (in_alternative or between == joint[0]) and joint[2] != "or"):
            break
        # A comma or a dash closes an alternative, which may have parts of its own.
        in_alternative = joint[2] == "or" or (in_alternative and joint[1] == " ")
        if not in_alternative and not _CONDITION.match(sentence, end):
            parts.append(part)
    return "+".join(typed(amount(part), part["type"] or part["type_alone"] or "") for part in parts)


def taken(sentence: str) -> str:
    """The damage that a sentence says is taken, once."""
    for verb in re.finditer(r"^|\b(?:takes?|taking|deals?|dealing) ", sentence):
        part = _PART.match(sentence, verb.end())
        if part and not re.match(r" (?:for (?:each|every)|at the (?:start|end)) ", sentence[part.end() :]):
            return stated(sentence, verb.end())
    return ""
