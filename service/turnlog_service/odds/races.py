"""Who comes first: one thing that a combatant could do, against what an opponent does."""

from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import accumulate
from typing import NamedTuple

from msgspec.structs import replace

from turnlog.v1 import odds_pb2 as pb
from turnlog_service.encounter.engine import rounds
from turnlog_service.encounter.rules import Rules
from turnlog_service.encounter.state import Combatant, Declaration, Fight
from turnlog_service.encounter.turns import awaited
from turnlog_service.odds.chances import chance
from turnlog_service.odds.orders import NOWHERE, Landing, Orderer, Orders, Row
from turnlog_service.odds.scratch import Scratch

FIRST, TOGETHER, SECOND = -1, 0, 1


class Runner(NamedTuple):
    """A combatant with one declaration. Their id is this runner's alone."""

    who: Combatant
    # None in a system that has none.
    declaration: Declaration | None = None
    # The kind of action that they mean to take, if it is known.
    kind: str = ""


class Race(NamedTuple):
    # The ways of each of FIRST, TOGETHER and SECOND.
    ways: Counter[int]
    samples: int

    def odds(self) -> pb.OrderOdds:
        first, together, second = (
            chance(self.ways[key], self.ways.total(), self.samples) for key in (FIRST, TOGETHER, SECOND)
        )
        return pb.OrderOdds(first=first, together=together, second=second)


def _outcome(own: Landing, other: Landing) -> int:
    return (own.rank > other.rank) - (own.rank < other.rank)


def _race(orders: Orders, own: str, other: str) -> Race:
    ways = Counter[int]()
    for row in orders.rows:
        ways[_outcome(row.landings.get(own, NOWHERE), row.landings.get(other, NOWHERE))] += row.ways
    return Race(ways, orders.samples)


def _span(first: str, last: str) -> str:
    """Such as "count 6 to 11"."""
    first, last = first or "a later round", last or "a later round"
    word = first.rpartition(" ")[0] + " "
    return first if first == last else f"{first} to {last.removeprefix(word)}"


def _landings(orders: Orders, key: str) -> pb.ActionOdds:
    ways, earliest = Counter[str](), dict[str, Landing]()
    for row in orders.rows:
        landing = row.landings.get(key, NOWHERE)
        ways[landing.label] += row.ways
        earliest[landing.label] = min(landing, earliest.get(landing.label, landing))
    labels = sorted(ways, key=earliest.__getitem__)
    so_far = list(zip(labels, accumulate(ways[label] for label in labels), strict=True))
    first = next(label for label, count in so_far if 4 * count > orders.out_of)
    last = next(label for label, count in so_far if 4 * count >= 3 * orders.out_of)
    found = [
        pb.Landing(label=label, chance=chance(ways[label], orders.out_of, orders.samples)) for label in labels
    ]
    return pb.ActionOdds(landings=found, likely=_span(first, last))


class Races:
    """Runs the system on as few combatants, and as seldom, as gives the same odds as the whole round
    would."""

    def __init__(
        self,
        rules: Rules,
        setting: Fight,
        runners: Sequence[Runner],
        most_orders: int,
        samples: int,
        others: Sequence[Runner] = (),
    ) -> None:
        """`setting` has the options, the sides and the round's number, and no combatants. `others` are in the
        round too, but no race is theirs."""
        self._rules, self._setting = rules, setting
        kinds = {runner.who.id: runner.kind for runner in runners if runner.kind}
        self._orderer, self._known = (
            Orderer(rules, kinds, most_orders, samples),
            dict[tuple[str, ...], Orders](),
        )
        self._all = runners
        self._likenesses: dict[str, Hashable] = {}
        # The pairs that had to be sampled, by their likenesses.
        self._sampled: dict[Hashable, tuple[Runner, Runner]] = {}
        everyone = self._round([*others, *runners])
        self._alone = rules.system.places_alone(everyone)
        self._by_side = self._alone and any(
            call.side for call in awaited.initiative_rolls(rules.system, everyone)
        )

    def _round(self, runners: Sequence[Runner]) -> Fight:
        combatants = {runner.who.id: runner.who for runner in runners}
        table = Scratch(self._rules, replace(self._setting, combatants=combatants, round=0), max)
        rounds.open_round(table, self._setting.round)
        made = {runner.who.id: runner.declaration for runner in runners if runner.declaration}
        declaring = (
            key for key in made if awaited.may_declare(self._rules.system, table.fight, combatants[key])
        )
        return replace(table.fight, declarations={key: made[key] for key in declaring})

    def _orders(self, runners: Sequence[Runner]) -> Orders:
        if (key := tuple(runner.who.id for runner in runners)) not in self._known:
            self._known[key] = self._orderer.orders(self._round(runners))
        return self._known[key]

    def _apart(self, own: Runner, other: Runner) -> Race:
        """Each has dice of their own. Only a tie needs the two together."""
        ours, theirs = self._orders([own]), self._orders([other])
        placed = [(row.landings.get(other.who.id, NOWHERE).rank, row) for row in theirs.rows]
        before = tied = 0
        example: tuple[Row, Row] | None = None
        for row in ours.rows:
            rank = row.landings.get(own.who.id, NOWHERE).rank
            before += row.ways * sum(
                [theirs_row.ways for theirs_rank, theirs_row in placed if rank < theirs_rank]
            )
            for theirs_row in [theirs_row for theirs_rank, theirs_row in placed if rank == theirs_rank]:
                tied, example = tied + row.ways * theirs_row.ways, (row, theirs_row)
        ways = Counter({FIRST: before, SECOND: ours.out_of * theirs.out_of - before - tied})
        samples = min(filter(None, (ours.samples, theirs.samples)), default=0)
        if example is None:
            return Race(ways, samples)
        both = replace(self._round([own, other]), rolls={**example[0].rolls, **example[1].rolls})
        tie = _race(self._orderer.orders(both), own.who.id, other.who.id)
        scale = tie.ways.total()
        mixed = {key: ways[key] * scale + tied * tie.ways[key] for key in (FIRST, TOGETHER, SECOND)}
        return Race(Counter(mixed), samples or tie.samples)

    def _likeness(self, runner: Runner) -> Hashable:
        """Runners are alike if their side and traits are, and the same dice put them in the same places."""
        who = runner.who
        if who.id not in self._likenesses:
            places = self._orderer.examples(self._round([runner]), who.id)
            self._likenesses[who.id] = (who.side, who.traits, runner.declaration, places)
        return self._likenesses[who.id]

    def _in_a_pair(self, own: Runner, other: Runner) -> tuple[Orders, str, str]:
        """The orders of these two, and their ids there. Pairs that are alike share one set of samples."""
        if self._sampled:
            own, other = self._sampled.get((self._likeness(own), self._likeness(other)), (own, other))
        orders = self._orders([own, other])
        if orders.samples:
            self._sampled[self._likeness(own), self._likeness(other)] = own, other
        return orders, own.who.id, other.who.id

    def run(
        self, own: Runner, opponents: Sequence[Runner], company: Sequence[Runner] = ()
    ) -> tuple[pb.ActionOdds, list[Race]]:
        """`company` are all others in the round, where they may have a bearing on it."""
        key = own.who.id
        if self._alone and not self._by_side:
            return _landings(self._orders([own]), key), [self._apart(own, other) for other in opponents]
        if self._by_side or company or not opponents:
            orders = self._orders(self._all if self._by_side else [own, *company])
            return _landings(orders, key), [_race(orders, key, other.who.id) for other in opponents]
        pairs = [self._in_a_pair(own, other) for other in opponents]
        return _landings(*pairs[0][:2]), [_race(*pair) for pair in pairs]
