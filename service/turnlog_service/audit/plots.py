"""Turns a report's sums into what the charts take."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from turnlog.v1 import combatant_pb2
from turnlog_service.audit.statistics import CombatantTotals
from turnlog_service.audit.totals import Totals
from turnlog_service.charts import Bar

Rows = list[tuple[str, list[Bar]]]

_LEVELS = {
    combatant_pb2.HEALTH_DOWN: (0, "down"),
    combatant_pb2.HEALTH_BLOODIED: (1, "bloodied"),
    combatant_pb2.HEALTH_HURT: (2, "hurt"),
    combatant_pb2.HEALTH_UNHURT: (3, "unhurt"),
}
_MAX_BINS = 20
_MAX_ROUNDS_MARKED = 6


def duration(milliseconds: int) -> str:
    seconds = max(0, milliseconds) / 1000
    if seconds < 99:
        return f"{seconds:.2g} s"
    minutes = round(seconds / 60)
    return f"{minutes} min" if minutes < 60 else f"{minutes // 60:,} h {minutes % 60} min"


def counts(cast: Iterable[Totals], *fields: str) -> Rows:
    """Leaves out those with nothing to show."""
    rows = [(who.name, [Bar(getattr(who, name)) for name in fields]) for who in cast]
    return [(name, bars) for name, bars in rows if any(bar.value for bar in bars)]


def attacks(cast: Iterable[Totals]) -> Rows:
    return [
        (who.name, [Bar(who.hits, f"{who.hits:,} ({who.hits / tries:.0%})"), Bar(who.misses)])
        for who in cast
        if (tries := who.hits + who.misses)
    ]


def turn_times(cast: Iterable[Totals]) -> Rows:
    """The slowest first."""
    times = [
        (who.name, who.turn_ms(0.5), who.turn_ms(0.25), who.turn_ms(0.75)) for who in cast if who.turn_times
    ]
    times.sort(key=lambda row: -row[1])
    return [(name, [Bar(median, duration(median), low, high)]) for name, median, low, high in times]


def hit_points(tally: CombatantTotals, round_starts: Sequence[int], turns: int) -> tuple[Any, ...]:
    """For the `steps` chart. In numbers if the archive has them for the whole fight, and in words if not."""
    if all(vitals.HasField("hp") for _, vitals in tally.history):
        points = [(turn, vitals.hp) for turn, vitals in tally.history]
        top = max(1, *(max(vitals.hp, vitals.max_hp) for _, vitals in tally.history))
        levels = [(value, f"{value:,}") for value in sorted({0, top // 2, top})]
    else:
        points = [(turn, _LEVELS.get(vitals.health, (3, ""))[0]) for turn, vitals in tally.history]
        top, levels = 3, list(_LEVELS.values())
    rounds: list[tuple[int, str]] = []
    for number, turn in enumerate(round_starts, 1):
        if not rounds or (turn - rounds[-1][0]) * _MAX_ROUNDS_MARKED > turns:
            rounds.append((turn, f"R{number}"))
    return points, turns + 1, top, rounds, levels


def spread(sides: int, faces: Counter[int]) -> list[tuple[str, int, float]]:
    """For the `histogram`: how often each face came up, and how often a fair die shows it."""
    width = math.ceil(sides / _MAX_BINS)
    found: Counter[int] = Counter()
    for face, count in faces.items():
        found[(face - 1) // width] += count
    labelled = range(1, sides + 1) if sides <= 12 else (1, sides // 4, sides // 2, sides * 3 // 4, sides)
    labels = {(face - 1) // width: str(face) for face in labelled}
    return [
        (labels.get(index, ""), found[index], faces.total() * min(width, sides - low) / sides)
        for index, low in enumerate(range(0, sides, width))
    ]
