"""Every way in which a round's order can fall, found by running the system over the dice."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import chain, product
from math import lcm, prod
from random import Random
from typing import NamedTuple

from msgspec.structs import replace

from turnlog.v1.event_pb2 import ActionRecorded
from turnlog.v1.view_pb2 import PHASE_TURNS
from turnlog_service.dice import notation
from turnlog_service.encounter.engine import rounds
from turnlog_service.encounter.rules import Rules
from turnlog_service.encounter.state import Fight, Rank, Result, Slot, Turn, by_rank
from turnlog_service.encounter.system import Placing, Question, RollCall, System, TieBreak
from turnlog_service.encounter.turns import answers, awaited
from turnlog_service.odds import expressions
from turnlog_service.odds.expressions import TooMany
from turnlog_service.odds.scratch import Scratch
from turnlog_service.refusal import not_now

# Rolls that follow from rolls, before they are taken never to end.
_DEEPEST, _LONGEST_SAMPLE = 12, 1_000
_FEWEST_SAMPLES = 100
# So many orders get all their samples, even if counting has used up the work.
_SAMPLED_IN_FULL = 2
_EXAMPLES = 8


class Landing(NamedTuple):
    rank: Rank
    label: str


# Later than any place.
NOWHERE = Landing((10**12,), "")


class Row(NamedTuple):
    ways: int
    # By combatant.
    landings: Mapping[str, Landing]
    rolls: Mapping[str, Result]


class Orders(NamedTuple):
    rows: Sequence[Row]
    out_of: int
    # 0 when the rows are all that there are.
    samples: int = 0


class _Fall(NamedTuple):
    """How the dice of one roll fell."""

    total: int
    thrown: tuple[int, ...] = ()
    kept: tuple[int, ...] = ()


def _fall(dice: str, thrown: tuple[int, ...]) -> _Fall:
    roll = notation.enter(dice, thrown)
    return _Fall(roll.total, thrown, tuple(die.face for die in roll.dice if not die.dropped))


@lru_cache(maxsize=256)
def _falls(dice: str, totals_only: bool) -> list[tuple[Fraction, _Fall]]:
    if not totals_only:
        return [(chance, _fall(dice, thrown)) for chance, thrown in expressions.throws(dice)]
    ways = expressions.totals(dice)
    return [(Fraction(count, sum(ways.values())), _Fall(total)) for total, count in ways.items()]


@lru_cache(maxsize=64)
def _higher_equal_lower(
    first: str, second: str, totals_only: bool
) -> list[tuple[Fraction, tuple[_Fall, ...]]]:
    """One example of each."""
    found: dict[int, tuple[Fraction, tuple[_Fall, ...]]] = {}
    for (one_chance, one), (other_chance, other) in product(
        _falls(first, totals_only), _falls(second, totals_only)
    ):
        key = (one.total > other.total) - (one.total < other.total)
        so_far, example = found.get(key, (Fraction(0), (one, other)))
        found[key] = (so_far + one_chance * other_chance, example)
    return list(found.values())


def _starts_over(before: Sequence[RollCall], due: Sequence[RollCall]) -> bool:
    """Whether the rolls before came to nothing, and are only made again."""
    same = [(call.dice, call.combatant_ids) for call in before] == [(c.dice, c.combatant_ids) for c in due]
    kind = due[0].tie_break
    return same and (kind is TieBreak.AGAIN or kind is before[0].tie_break is TieBreak.ROLL_OFF)


class Orderer:
    """Serves one question, with only so much work. Once that is spent it samples."""

    def __init__(self, rules: Rules, kinds: Mapping[str, str], most_orders: int, samples: int) -> None:
        """`kinds` has the kind of action that each combatant means to take, where that is known."""
        system = rules.system
        self._rules, self._kinds, self._orders_left, self._samples = rules, kinds, most_orders, samples
        # Unless more than `placings` has a say, no event need be made.
        self._plays = (
            system.picks_turns
            or "rolled" in system.reduces
            or type(system).after_order is not System.after_order
        )
        self._chosen: dict[tuple[str, ...], int] = {}
        self._most_orders, self._sampled = most_orders, 0

    def orders(self, fight: Fight) -> Orders:
        """The fight's round is open, and all have declared."""
        try:
            found = self._spread(fight, (), self._rules.system.places_alone(fight) and not self._plays)
        except TooMany:
            afforded = self._samples if self._sampled < _SAMPLED_IN_FULL else self._orders_left
            count, random = max(_FEWEST_SAMPLES, min(self._samples, afforded)), Random(0)
            self._orders_left -= count
            self._sampled += 1
            return Orders([self._row(1, self._sample(fight, random)) for _ in range(count)], count, count)
        out_of = lcm(*(chance.denominator for chance, _ in found))
        return Orders([self._row(c.numerator * out_of // c.denominator, end) for c, end in found], out_of)

    def examples(self, fight: Fight, key: str) -> tuple[Landing, ...]:
        """Where a combatant lands in a few rounds, whose dice are the same for everyone."""
        random = Random(0)
        rows = (self._row(1, self._sample(fight, random)) for _ in range(_EXAMPLES))
        return tuple(row.landings.get(key, NOWHERE) for row in rows)

    def _table(self, fight: Fight) -> Scratch:
        return Scratch(self._rules, fight, max, fight.turn + len(fight.rolls))

    def _due(self, fight: Fight) -> tuple[Fight, list[RollCall]]:
        """The next rolls, once all that needs none is done. There are none when the order is known."""
        due = list(awaited.initiative_rolls(self._rules.system, fight))
        if self._plays and not due:
            table = self._table(fight)
            rounds.advance(table)
            while not table.fight.active and (
                self._rules.system.picks_turns or table.fight.phase != PHASE_TURNS
            ):
                ask = next((ask for ask in awaited.asks(self._rules, table.fight) if not ask.optional), None)
                if not isinstance(ask, Question):
                    due = [ask] if ask else []
                    break
                if len(ask.options) > 1:
                    raise not_now(
                        "NO_ODDS", "In this system people choose who goes first.", "Simulate it instead."
                    )
                answers.answer(table, ask, ask.options[0])
                rounds.advance(table)
            fight = table.fight
        # What follows from a roll may change the others.
        return fight, due[:1] if any(call.then for call in due) else due

    def _after(self, fight: Fight, due: Sequence[RollCall], falls: Sequence[_Fall]) -> Fight:
        made = zip(due, falls, strict=True)
        if not (self._plays or due[0].then):
            results = {call.key: Result(fall.total, fall.kept, call.combatant_ids) for call, fall in made}
            return replace(fight, rolls=fight.rolls | results)
        table = self._table(fight)
        for call, fall in made:
            answers.make_roll(table, call, fall.thrown)
        return table.fight

    def _ways_to_fall(
        self, due: Sequence[RollCall], totals_only: bool
    ) -> Iterator[tuple[Fraction, Sequence[_Fall]]]:
        if len(due) == 2 and due[0].tie_break is TieBreak.ROLL_OFF:
            yield from _higher_equal_lower(due[0].dice, due[1].dice, totals_only)
            return
        each = [_falls(call.dice, totals_only and not call.then) for call in due]
        if (count := prod(map(len, each))) > self._orders_left:
            raise TooMany
        self._orders_left -= count
        for together in product(*each):
            yield (
                prod((chance for chance, _ in together[1:]), start=together[0][0]),
                [fall for _, fall in together],
            )

    def _too_many_in_a_row(self, before: Sequence[RollCall], due: Sequence[RollCall]) -> bool:
        """Two draws from a deck show at once that counting them out would use up the work."""
        calls = [*before, *due]
        if not (before and all(call.then for call in calls)):
            return False
        return prod(len(_falls(call.dice, False)) for call in calls) > self._most_orders

    def _spread(
        self, fight: Fight, before: Sequence[RollCall], totals_only: bool, depth: int = 0
    ) -> list[tuple[Fraction, Fight]]:
        fight, due = self._due(fight)
        if not due:
            return [(Fraction(1), fight)]
        if before and _starts_over(before, due):
            return []
        if depth > _DEEPEST or self._too_many_in_a_row(before, due):
            raise TooMany
        found, void = [], Fraction(0)
        for chance, falls in self._ways_to_fall(due, totals_only):
            ends = self._spread(self._after(fight, due, falls), due, totals_only, depth + 1)
            found += (
                [(chance * further, end) for further, end in ends]
                if ends[1:]
                else [(chance, end) for _, end in ends]
            )
            void += 0 if ends else chance
        # Starting over leads to the same outcomes, in the same proportions.
        return [(chance / (1 - void), end) for chance, end in found] if void else found

    def _sample(self, fight: Fight, random: Random) -> Fight:
        faces = expressions.faces_from(random)
        for _ in range(_LONGEST_SAMPLE):
            fight, due = self._due(fight)
            if not due:
                break
            thrown = (tuple(die.face for die in notation.roll(call.dice, faces).dice) for call in due)
            fight = self._after(fight, due, [*map(_fall, (call.dice for call in due), thrown)])
        return fight

    def _placings(self, fight: Fight) -> list[Placing]:
        if fight.phase == PHASE_TURNS:
            return [Placing(slot.rank, slot.label, place) for slot in fight.slots for place in slot.places]
        system, entrants = self._rules.system, fight.standing()
        begun = {casting.combatant_id: casting for casting in system.castings(fight, entrants)}
        return sorted(system.placings(replace(fight, castings=begun), entrants), key=by_rank)

    def _allowed(self, fight: Fight, placing: Placing, kind: str) -> bool:
        key, slot = placing.place.combatant_id, Slot("", placing.label, placing.rank, (placing.place,))
        acting = replace(fight, phase=PHASE_TURNS, slots=(slot,), active=Turn("", (key,), (key,), (), ()))
        return not self._rules.system.forbids(
            acting, fight.combatants[key], ActionRecorded(actor_id=key, kind=kind)
        )

    def _counting(self, fight: Fight, key: str, own: Sequence[Placing]) -> int:
        """Of several places: the one where their spell goes off, or else the first that allows their
        action."""
        kinds = (self._kinds[key],) if key in self._kinds else self._rules.system.action_kinds
        casts = (index for index, placing in enumerate(own) if placing.place.completes_casting)
        allows = (index for kind in kinds for index, one in enumerate(own) if self._allowed(fight, one, kind))
        return next(chain(casts, allows), 0)

    def _row(self, ways: int, fight: Fight) -> Row:
        placed: dict[str, list[Placing]] = {}
        for placing in self._placings(fight):
            if not placing.place.extra:
                placed.setdefault(placing.place.combatant_id, []).append(placing)
        landings = {}
        for key, own in placed.items():
            counts = own[0]
            if own[1:]:
                if (known := (key, *[placing.label for placing in own])) not in self._chosen:
                    self._chosen[known] = self._counting(fight, key, own)
                counts = own[self._chosen[known]]
            landings[key] = Landing(counts.rank, counts.label)
        return Row(ways, landings, fight.rolls)
