"""The sums that a report keeps for a combatant or a player. They can be added up over fights."""

import math
from collections import Counter
from itertools import accumulate

from msgspec import Struct, field

# With fewer dice than this, their mean says little.
_ENOUGH_DICE = 8
_NINETY_FIVE_PERCENT = 1.96


class Luck(Struct):
    """One roller's dice."""

    # By the die's sides: how often each face came up.
    faces: dict[int, Counter[int]] = {}
    dice: int = 0
    # The sum of each die's distance from its mean, in standard deviations.
    drift: float = 0

    def count(self, sides: int, face: int, times: int = 1) -> None:
        self.faces.setdefault(sides, Counter())[face] += times
        self.dice += times
        self.drift += times * (face - (sides + 1) / 2) / math.sqrt((sides**2 - 1) / 12)

    def add(self, other: "Luck") -> None:
        for sides, faces in other.faces.items():
            for face, times in faces.items():
                self.count(sides, face, times)

    @property
    def verdict(self) -> str:
        if self.dice < _ENOUGH_DICE:
            return "too few to tell"
        # Close to a standard normal variable when the dice are fair.
        score = self.drift / math.sqrt(self.dice)
        if abs(score) <= _NINETY_FIVE_PERCENT:
            return "as expected"
        return "running high" if score > 0 else "running low"

    @property
    def kinds(self) -> list[tuple[int, int, float]]:
        """Each kind of die, the most rolled first: its sides, how many were rolled, and their mean."""
        kinds = [
            (sides, faces.total(), sum(face * count for face, count in faces.items()) / faces.total())
            for sides, faces in self.faces.items()
        ]
        return sorted(kinds, key=lambda kind: (-kind[1], -kind[0]))


class Totals(Struct, kw_only=True):
    name: str = ""
    dealt: int = 0
    taken: int = 0
    regained: int = 0
    healing_given: int = 0
    hits: int = 0
    misses: int = 0
    spells_lost: int = 0
    concentration_broken: int = 0
    # Turns by their length in milliseconds, to two digits.
    turn_times: Counter[int] = field(default_factory=Counter)

    def add(self, other: "Totals") -> None:
        for name in Totals.__struct_fields__[1:]:
            setattr(self, name, getattr(self, name) + getattr(other, name))

    def turn_ms(self, share: float) -> int:
        """The time that this share of the turns kept to. A mean would be ruined by one break for pizza."""
        times = sorted(self.turn_times)
        below = accumulate(self.turn_times[time] for time in times)
        wanted = self.turn_times.total() * share
        return next((time for time, count in zip(times, below, strict=True) if count >= wanted), 0)


class Player(Totals, kw_only=True):
    """Whoever rolls: a member, a character whom no member plays, a side, or the game master."""

    characters: list[str] = []
    luck: Luck = field(default_factory=Luck)
