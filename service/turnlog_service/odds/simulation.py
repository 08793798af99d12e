"""Shares a simulation's fights out into batches, plays them, and adds up what they show."""

import time
from collections.abc import Iterator, Sequence
from random import Random

from msgspec import Struct

from turnlog.v1.odds_pb2 import SimulateResponse
from turnlog_service.odds import page
from turnlog_service.odds.scenario import Scenario, difficulty
from turnlog_service.odds.tactics import Repertoire, Tactics
from turnlog_service.odds.tally import Tally
from turnlog_service.refusal import over_limit

USUAL_FIGHTS = 1_000
MAX_FIGHTS = 100_000
MAX_VARIANTS = 12
# Combatants times fights, in a batch.
_BATCH = 400
# A slow batch gives back what is left of it after this long, so that others get their turn at its worker.
_BATCH_SECONDS = 0.2


def random_for(seed: int, number: int) -> Random:
    """Each fight has dice of its own, so it does not matter who plays it, or when."""
    return Random(seed * MAX_FIGHTS + number)


class Batch(Struct, frozen=True):
    # Among the simulation's scenarios.
    index: int
    scenario: Scenario
    seed: int
    numbers: range


def play(batch: Batch) -> tuple[Tally, range]:
    """Also gives the numbers that it has not played."""
    rules, tally, repertoires = batch.scenario.rules, Tally(), dict[str, Repertoire]()
    end = time.thread_time() + _BATCH_SECONDS
    for number in batch.numbers:
        random = random_for(batch.seed, number)
        table, tactics = batch.scenario.table(random), Tactics(rules, random, repertoires)
        start = table.fight
        while tactics.step(table):
            pass
        tally.count(start, table.fight, table.events)
        if time.thread_time() > end:
            break
    return tally, batch.numbers[tally.fights :]


def check_size(variants: int, fights: int) -> None:
    if variants > MAX_VARIANTS:
        raise over_limit(
            f"At most {MAX_VARIANTS} systems can be compared.", "Name fewer.", limit=MAX_VARIANTS
        )
    if max(1, variants) * (fights or USUAL_FIGHTS) > MAX_FIGHTS:
        cause = f"A simulation may have at most {MAX_FIGHTS:,} fights in all."
        raise over_limit(cause, "Ask for fewer.", limit=MAX_FIGHTS)


class Simulator:
    def __init__(self, scenarios: Sequence[Scenario], fights: int, seed: int) -> None:
        self._scenarios, self._fights, self._seed = scenarios, fights or USUAL_FIGHTS, seed
        self._tallies = [Tally() for _ in scenarios]
        self.total = len(scenarios) * self._fights
        self._sizes = [max(1, _BATCH // len(scenario.sample.combatants)) for scenario in scenarios]

    def batches(self) -> Iterator[Batch]:
        for index, scenario in enumerate(self._scenarios):
            size = self._sizes[index]
            for first in range(0, self._fights, size):
                yield Batch(index, scenario, self._seed, range(first, min(first + size, self._fights)))

    def add(self, index: int, tally: Tally) -> None:
        self._tallies[index].add(tally)

    def progress(self) -> SimulateResponse:
        return SimulateResponse(done=sum(tally.fights for tally in self._tallies), total=self.total)

    def opening(self) -> SimulateResponse:
        response = self.progress()
        response.remarks.extend(dict.fromkeys(text for one in self._scenarios for text in one.remarks))
        if rating := difficulty(self._scenarios[0]):
            response.difficulty.CopyFrom(rating)
        return response

    def results(self) -> SimulateResponse:
        response = self.opening()
        for scenario, tally in zip(self._scenarios, self._tallies, strict=True):
            result = tally.result()
            result.title = scenario.title
            result.variant.CopyFrom(scenario.variant)
            response.results.append(result)
        response.page = page.render(response, self._scenarios[0], self._seed)
        return response
