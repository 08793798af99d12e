"""How hard a fight is by experience points: the 2014 Basic Rules' thresholds, or the budgets of SRD 5.2."""

from bisect import bisect_right
from collections.abc import Sequence

from turnlog.v1.odds_pb2 import Difficulty
from turnlog.v1.rulesets_pb2 import Dnd5eStats
from turnlog_service.encounter.forms import typed
from turnlog_service.encounter.state import Combatant
from turnlog_service.rulesets.lacking import lacking


def _numbers(text: str) -> list[int]:
    return [*map(int, text.split())]


_POINTS = {"0": 10, "1/8": 25, "1/4": 50, "1/2": 100, "0.125": 25, "0.25": 50, "0.5": 100} | {
    str(rating): points
    for rating, points in enumerate(
        _numbers(
            "200 450 700 1100 1800 2300 2900 3900 5000 5900 7200 8400 10000 11500 13000 15000 18000 20000 "
            "22000 25000 33000 41000 50000 62000 75000 90000 105000 120000 135000 155000"
        ),
        1,
    )
}
# For one character of each level from 1 to 20. A fight is rated by the highest threshold that it reaches.
_THRESHOLDS = {
    "easy": _numbers("25 50 75 125 250 300 350 450 550 600 800 1000 1100 1250 1400 1600 2000 2100 2400 2800"),
    "medium": _numbers(
        "50 100 150 250 500 600 750 900 1100 1200 1600 2000 2200 2500 2800 3200 3900 4200 4900 5700"
    ),
    "hard": _numbers(
        "75 150 225 375 750 900 1100 1400 1600 1900 2400 3000 3400 3800 4300 4800 5900 6300 7300 8500"
    ),
    "deadly": _numbers(
        "100 200 400 500 1100 1400 1700 2100 2400 2800 3600 4500 5100 5700 6400 7200 8800 9500 10900 12700"
    ),
}
# Likewise, but it is rated by the lowest budget that pays for it.
_BUDGETS = {
    "low": _numbers(
        "50 100 150 250 500 600 750 1000 1300 1600 1900 2200 2600 2900 3300 3800 4500 5000 5500 6400"
    ),
    "moderate": _numbers(
        "75 150 225 375 750 1000 1300 1700 2000 2300 2900 3700 4200 4900 5400 6100 7200 8700 10700 13200"
    ),
    "high": _numbers(
        "100 200 400 500 1100 1400 1700 2100 2600 3100 4100 4700 5400 6200 7800 9800 11700 14200 17200 22000"
    ),
}
# The numbers of foes from which each next multiplier holds. A small party takes the next, a large the former.
_CROWDS, _MULTIPLIERS = (1, 2, 3, 7, 11, 15), (0.5, 1, 1.5, 2, 2.5, 3, 4, 5)


def rate(party: Sequence[Combatant], foes: Sequence[Combatant], in_2024: bool) -> Difficulty:
    levels = {who.id: min(20, typed(Dnd5eStats, who.stats).level) for who in party}
    if missing := lacking("level", [who for who in party if not levels[who.id]]) or lacking(
        "challenge rating", [who for who in foes if who.sheet.challenge_rating not in _POINTS]
    ):
        return missing
    points = sum(_POINTS[who.sheet.challenge_rating] for who in foes)
    table = _BUDGETS if in_2024 else _THRESHOLDS
    steps = {word: sum(column[level - 1] for level in levels.values()) for word, column in table.items()}
    listed = ", ".join(f"{word} {step:,}" for word, step in steps.items())
    if in_2024:
        rating = next((word for word, budget in steps.items() if points <= budget), "beyond high")
        return Difficulty(rating=rating, working=f"{points:,} XP, against budgets of: {listed}.")
    times = _MULTIPLIERS[bisect_right(_CROWDS, len(foes)) + (len(party) < 3) - (len(party) > 5)]
    rating = next((word for word, least in reversed(steps.items()) if points * times >= least), "trivial")
    return Difficulty(
        rating=rating, working=f"{points:,} XP times {times} for their number, against: {listed}."
    )
