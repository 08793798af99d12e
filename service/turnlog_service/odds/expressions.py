"""What a dice expression can come to, and how often."""

import operator
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import lru_cache
from random import Random
from typing import TypeAlias, TypeVar

import icepool

from turnlog.v1.dice_pb2 import Roll
from turnlog_service.dice import notation
from turnlog_service.dice.terms import Faces, Handful, Keep, Term, combine, number

T = TypeVar("T")
Die: TypeAlias = "icepool.Die[int]"
# How many of all equally likely ways lead to each outcome.
Ways = Mapping[int, int]

_OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.floordiv}
# Past these, working it out takes longer than someone at a table would wait.
_WIDEST, _MOST_KEPT_FROM = 400, 8
_MOST_THROWS, _LONGEST_THROW = 1_000, 12
SAMPLES = 400


class TooMany(Exception):
    """The outcomes cannot be listed, and must be sampled."""


def faces_from(random: Random) -> Faces:
    uniform = random.random
    return lambda low, high: low + int(uniform() * (high - low + 1))


def _kept(dice: list[Die], keeps: tuple[Keep, ...]) -> Die:
    """Each keep cuts one end off the sorted dice."""
    if keeps and len(dice) > _MOST_KEPT_FROM:
        raise TooMany
    counted = list(range(len(dice)))
    for keep in keeps:
        losers = keep.losers(counted)
        counted = [place for index, place in enumerate(counted) if index not in losers]
    if len(counted) == len(dice) or not counted:
        return sum(dice[: len(counted)], icepool.Die([0]))
    return icepool.Pool(dice)[counted[0] : counted[-1] + 1].sum()


def _handful(shape: Handful) -> Die:
    modifiers = shape.modifiers
    if modifiers.explode or len(shape.faces) > _WIDEST:
        raise TooMany
    die = icepool.Die(shape.faces)
    if modifiers.reroll:
        die = die.reroll(modifiers.reroll, depth="inf" if modifiers.reroll_repeats else 1)
    die = die.map(lambda face: min(max(face, modifiers.minimum), modifiers.maximum))
    return _kept([die] * shape.count, modifiers.keeps)


def _die(term: Term) -> Die:
    if not term.dice:
        return icepool.Die([term.low])
    if term.high - term.low > _WIDEST:
        raise TooMany
    if term.made_of:
        left, sign, right = term.made_of
        sides = _die(left), _die(right)
        return _OPERATIONS[sign](*sides)
    if isinstance(term.shape, Handful):
        return _handful(term.shape)
    assert term.shape is not None
    return _kept([*map(_die, term.shape.terms)], (term.shape.keep,))


@lru_cache(maxsize=1024)
def totals(expression: str) -> Ways:
    """Raises `TooMany`."""
    return dict(_die(notation.parse(expression)).items())


class _Unrolled(Exception):
    """A die is asked for beyond those that were given. The arguments are its lowest and highest face."""


def _next_of(given: Iterator[int]) -> Faces:
    def face(low: int, high: int) -> int:
        if (found := next(given, None)) is None:
            raise _Unrolled(low, high)
        return found

    return face


@lru_cache(maxsize=256)
def throws(expression: str) -> list[tuple[Fraction, tuple[int, ...]]]:
    """Every way in which the dice can fall, with its chance. Raises `TooMany`."""
    found, unfinished = [], [(Fraction(1), tuple[int, ...]())]
    while unfinished:
        chance, faces = unfinished.pop()
        try:
            notation.roll(expression, _next_of(iter(faces)))
            found.append((chance, faces))
        except _Unrolled as next_die:
            low, high = next_die.args
            if len(found) + len(unfinished) + high - low >= _MOST_THROWS or faces[_LONGEST_THROW:]:
                raise TooMany from None
            unfinished += [(chance / (high - low + 1), (*faces, face)) for face in range(low, high + 1)]
    return found


def sampled(outcome: Callable[[Faces], T], count: int = SAMPLES) -> Counter[T]:
    """The same question always gets the same answer."""
    faces = faces_from(Random(0))
    return Counter(outcome(faces) for _ in range(count))


def _likely(term: Term) -> Ways:
    try:
        return dict(_die(term).items())
    except TooMany:
        return sampled(lambda faces: term.roll(faces, Roll().dice), min(2_000, int(20_000 / term.dice)))


@lru_cache(maxsize=256)
def likely_totals(expression: str) -> Ways:
    """As `totals`, or sampled."""
    return _likely(notation.parse(expression))


@lru_cache(maxsize=4096)
def average(expression: str) -> float:
    ways = likely_totals(expression) if expression else {0: 1}
    return sum(total * count for total, count in ways.items()) / sum(ways.values())


def _addends(term: Term) -> list[Term]:
    if term.made_of is None or term.made_of[1] not in "+-":
        return [term]
    left, sign, right = term.made_of
    return _addends(left) + [
        part if sign == "+" else combine(number(0), "-", part) for part in _addends(right)
    ]


def _by_type(expression: str, types: tuple[str, ...]) -> Mapping[str, Ways]:
    addends = _addends(notation.parse(expression))
    if len(set(types)) == 1 or len(addends) != len(types):
        return {types[0]: likely_totals(expression)}
    summed: dict[str, Term] = {}
    for kind, addend in zip(types, addends, strict=True):
        summed[kind] = combine(summed[kind], "+", addend) if kind in summed else addend
    return {kind: _likely(term) for kind, term in summed.items()}


# Each type can have thousands of totals, so few expressions of many types are kept.
_by_few_types, _by_many_types = lru_cache(maxsize=256)(_by_type), lru_cache(maxsize=4)(_by_type)


def totals_by_type(expression: str, types: tuple[str, ...]) -> Mapping[str, Ways]:
    """`types` has the damage type of each addend."""
    return (_by_few_types if len(set(types)) <= 3 else _by_many_types)(expression, types)
