"""What the parts of a dice expression do.

Every refusal is made before a die is rolled. One that depended on a face would let a player peek at a roll
that is never committed.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Protocol

from msgspec import Struct

from turnlog.v1.dice_pb2 import Die
from turnlog_service.refusal import invalid, over_limit

MAX_DICE = 1_000
MAX_SIDES = 1_000_000
MAX_TOTAL = 2_000_000_000

# Gives the next face between two bounds, both included.
Faces = Callable[[int, int], int]


class Rolled(Protocol):
    """The dice of a `Roll`, to which each die is added as it falls."""

    def add(self) -> Die: ...

    def __len__(self) -> int: ...

    def __getitem__(self, part: slice, /) -> list[Die]: ...


class Term(Struct, frozen=True):
    """Part of an expression: its bounds, the dice that it rolls on average, and how to roll it."""

    low: int
    high: int
    dice: float
    roll: Callable[[Faces, Rolled], int]
    label: str = ""
    # For a sum, a difference, a product or a quotient: its two sides and the sign between them.
    made_of: "tuple[Term, str, Term] | None" = None
    # For anything else but a number.
    shape: "Handful | Pool | None" = None

    def __post_init__(self) -> None:
        if self.dice > MAX_DICE:
            raise over_limit(f"An expression may roll at most {MAX_DICE:,} dice.", "Roll fewer at a time.")
        if max(-self.low, self.high) > MAX_TOTAL:
            raise over_limit(f"A total may be at most {MAX_TOTAL:,}.", "Use smaller numbers.")


class Keep(Struct, frozen=True):
    """Keeps or drops the highest or lowest few."""

    count: int
    highest: bool
    drops: bool

    def kept(self, total: int) -> int:
        if self.count > total:
            raise invalid(
                "BAD_DICE", f"Cannot keep or drop {self.count} of {total}.", "Use a smaller number."
            )
        return total - self.count if self.drops else self.count

    def losers(self, values: Sequence[int]) -> list[int]:
        best_first = sorted(range(len(values)), key=values.__getitem__, reverse=self.highest)
        return best_first[: self.count] if self.drops else best_first[self.count :]


class Modifiers(Struct):
    reroll: range = range(0)
    reroll_repeats: bool = False
    explode: range = range(0)
    minimum: int = -MAX_TOTAL
    maximum: int = MAX_TOTAL
    keeps: tuple[Keep, ...] = ()


class Handful(Struct, frozen=True):
    """Dice of one kind."""

    count: int
    faces: range
    modifiers: Modifiers


class Pool(Struct, frozen=True):
    terms: Sequence[Term]
    keep: Keep


def number(value: int) -> Term:
    return Term(value, value, 0, lambda faces, rolled: value)


def dice(count: int, low: int, high: int, modifiers: Modifiers) -> Term:
    sides, fudge = high - low + 1, low < 0
    reroll, explode = modifiers.reroll, modifiers.explode
    never = reroll if modifiers.reroll_repeats else range(0)
    possible = sides - len(never)
    overlap = range(max(never.start, explode.start), min(never.stop, explode.stop))
    exploding = len(explode) - len(overlap)
    if exploding >= possible:
        raise invalid("BAD_DICE", "Every face would be rolled again, for ever.", "Name fewer faces.")
    standing = count * possible / (possible - exploding)
    expected = standing * (sides / possible if never else 1 + len(reroll) / sides)
    kept = count
    for keep in modifiers.keeps:
        kept = keep.kept(kept)

    def worth(face: int) -> int:
        return min(max(face, modifiers.minimum), modifiers.maximum)

    plain = worth(low) == low and worth(high) == high

    def roll(faces: Faces, rolled: Rolled) -> int:
        live: list[Die] = []
        values: list[int] = []
        owed = count
        while owed:
            face, again = faces(low, high), True
            while again and face in reroll:
                die = rolled.add()
                die.sides, die.face, die.fudge, die.dropped = sides, face, fudge, True
                face, again = faces(low, high), modifiers.reroll_repeats
            die = rolled.add()
            die.sides, die.face, die.fudge = sides, face, fudge
            live.append(die)
            values.append(face if plain else worth(face))
            owed -= face not in explode
        for keep in modifiers.keeps:
            for index in sorted(keep.losers(values), reverse=True):
                live.pop(index).dropped = True
                del values[index]
        return sum(values)

    # Fifty times the average number of explosions has a chance below 1 in 10^20.
    most = math.ceil(standing * 50) if explode else kept
    ends = [times * worth(face) for times in (kept, most) for face in (low, high)]
    return Term(min(ends), max(ends), expected, roll, shape=Handful(count, range(low, high + 1), modifiers))


def combine(left: Term, sign: str, right: Term) -> Term:
    apply = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.floordiv}[sign]
    if sign == "/" and right.low <= 0 <= right.high:
        raise invalid("BAD_DICE", "This could divide by zero.", "Divide by something that cannot be 0.")
    ends = [apply(a, b) for a in (left.low, left.high) for b in (right.low, right.high)]

    def roll(faces: Faces, rolled: Rolled) -> int:
        result: int = apply(left.roll(faces, rolled), right.roll(faces, rolled))
        return result

    return Term(min(ends), max(ends), left.dice + right.dice, roll, made_of=(left, sign, right))


def _divides(term: Term) -> bool:
    if term.made_of is None:
        return False
    left, sign, right = term.made_of
    return sign == "/" or _divides(left) or _divides(right)


def rounded(term: Term, up: bool) -> Term:
    """Every division rounds down by itself, so only one that comes last can be rounded as a whole."""
    if term.made_of is None or not _divides(term):
        return term
    left, sign, right = term.made_of
    if sign != "/" or _divides(left) or _divides(right):
        raise invalid("BAD_DICE", "Only a single division can be rounded.", "Write it like ceil(3d6/2)+1.")
    return combine(number(0), "-", combine(combine(number(0), "-", left), "/", right)) if up else term


def labelled(term: Term, label: str) -> Term:
    def roll(faces: Faces, rolled: Rolled) -> int:
        first = len(rolled)
        total = term.roll(faces, rolled)
        for die in rolled[first:]:
            die.label = die.label or label
        return total

    return Term(term.low, term.high, term.dice, roll, term.label or label, term.made_of, term.shape)


def pool(terms: Sequence[Term], keep: Keep | None) -> Term:
    """Whole expressions, of which some are kept, as in `{1d6+1d10, 1d6+1d10}kl1`."""
    keep = keep or Keep(len(terms), highest=True, drops=False)
    kept = keep.kept(len(terms))

    def roll(faces: Faces, rolled: Rolled) -> int:
        starts, totals = [], []
        for term in terms:
            starts.append(len(rolled))
            totals.append(term.roll(faces, rolled))
        starts.append(len(rolled))
        losers = keep.losers(totals)
        for index in losers:
            for die in rolled[starts[index] : starts[index + 1]]:
                die.dropped = True
        return sum(totals) - sum(totals[index] for index in losers)

    highest_stay = keep.highest != keep.drops
    low = sum(sorted((term.low for term in terms), reverse=highest_stay)[:kept])
    high = sum(sorted((term.high for term in terms), reverse=highest_stay)[:kept])
    return Term(low, high, sum(term.dice for term in terms), roll, shape=Pool(terms, keep))
