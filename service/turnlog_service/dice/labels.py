"""Splits a roll's total by the labels in its expression, as `2d10+8[piercing]+2d6[fire]` into two amounts.

A label covers its dice and the plain numbers that follow them, on whichever of these it stands.
"""

from collections.abc import Iterator
from functools import lru_cache

from turnlog.v1.dice_pb2 import Roll
from turnlog_service.dice import notation
from turnlog_service.dice.terms import Faces, Term


def _addends(term: Term, outer: str = "") -> Iterator[tuple[str, bool]]:
    """The label of each thing that is added up, and whether it has dice."""
    label = term.label or outer
    if term.made_of is None:
        yield label, bool(term.dice)
        return
    left, sign, right = term.made_of
    if sign in "+-":
        yield from (*_addends(left, label), *_addends(right, label))
    else:
        yield from _addends(left if left.dice or sign == "/" else right, label or right.label)


def _amounts(term: Term, faces: Faces) -> list[int]:
    """What each of `_addends` comes to."""
    if term.made_of is None:
        return [term.roll(faces, Roll().dice)]
    left, sign, right = term.made_of
    first, second = _amounts(left, faces), _amounts(right, faces)
    if sign in "+-":
        return first + (second if sign == "+" else [-amount for amount in second])
    if sign == "*":
        parts, factor = (first, sum(second)) if left.dice else (second, sum(first))
        return [amount * factor for amount in parts]
    divided = [amount // sum(second) for amount in first]
    # What rounding each part has lost goes to the first, so that they still add up to the total.
    divided[0] += sum(first) // sum(second) - sum(divided)
    return divided


@lru_cache(maxsize=1024)
def labels(expression: str) -> tuple[str, ...]:
    """The label of each addend, in lower case. It is empty where none covers it."""
    found: list[str] = []
    start = 0
    for label, has_dice in _addends(notation.parse(expression)):
        if has_dice or (label and found and found[-1]):
            start = len(found)
        found.append("")
        found[start:] = [label.casefold() or found[start]] * (len(found) - start)
    return tuple(found)


def amounts(expression: str, faces: Faces) -> list[int]:
    """What each addend of `labels` comes to with these faces."""
    return _amounts(notation.parse(expression), faces)
