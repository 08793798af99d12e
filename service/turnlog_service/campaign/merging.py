"""Merges what a fight did to a character with what has happened to them in the campaign meanwhile.

All three sides are entries with no sheet: `before` the fight, `after` it, and `now` in the campaign.
"""

from collections.abc import Callable, Mapping
from typing import TypeVar

from turnlog.v1.campaign_pb2 import SETTLEMENT_BOTH, Settlement
from turnlog.v1.combatant_pb2 import Entry
from turnlog.v1.effect_pb2 import EffectPlan

T = TypeVar("T")


def effect_key(plan: EffectPlan) -> str:
    """Effects with the same key are the same for a campaign, whichever ruleset has spelt them out."""
    return f"{plan.name.casefold()} {plan.value} {plan.secret}"


def _life(entry: Entry) -> Entry:
    hp = entry.hp if entry.HasField("hp") else None
    return Entry(hp=hp, dead=entry.dead, stable=entry.stable, marks=entry.marks)


def _counts(entry: Entry) -> dict[str, int]:
    """Temporary hit points are under the empty name, which no counter has."""
    return {**entry.spent, "": entry.temp_hp}


def _effects(entry: Entry) -> dict[str, EffectPlan]:
    return {effect_key(plan): plan for plan in entry.effects}


def clashes(before: Entry, after: Entry, now: Entry) -> bool:
    """Whether the fight and the campaign have both changed the same thing."""
    base, theirs, ours = map(_counts, (before, after, now))
    counts = any(theirs.get(key, 0) != base.get(key, 0) != ours.get(key, 0) for key in {*base, *theirs})
    return counts or _life(after) != _life(before) != _life(now)


def _three_way(before: T, after: T, now: T, both: Callable[[T, T, T], T]) -> T:
    return now if after == before else after if now == before else both(before, after, now)


def _added_up(before: int, after: int, now: int) -> int:
    return max(0, now + after - before)


def _lives_added_up(before: Entry, after: Entry, now: Entry) -> Entry:
    if not all(side.HasField("hp") for side in (before, after, now)):
        return after
    life = _life(min(after, now, key=lambda side: (not side.dead, side.hp)))
    life.hp = 0 if life.dead else _added_up(before.hp, after.hp, now.hp)
    life.stable = life.stable and not life.hp
    return life


def _fights(before: T, after: T, now: T) -> T:
    return after


def merged(
    before: Entry, after: Entry, now: Entry, settlement: Settlement.ValueType = SETTLEMENT_BOTH
) -> Entry:
    """`settlement` says what becomes of the things that both have changed."""
    add = settlement == SETTLEMENT_BOTH
    result = Entry(id=now.id)
    result.MergeFrom(_three_way(_life(before), _life(after), _life(now), _lives_added_up if add else _fights))
    counts: list[Mapping[str, int]] = [_counts(side) for side in (before, after, now)]
    for key in {key for side in counts for key in side}:
        base, theirs, ours = (side.get(key, 0) for side in counts)
        count = _three_way(base, theirs, ours, _added_up if add else _fights)
        if not key:
            result.temp_hp = count
        elif count:
            result.spent[key] = count
    had, has = _effects(before), _effects(after)
    kept = {key: plan for key, plan in _effects(now).items() if key in has or key not in had}
    result.effects.extend(({key: plan for key, plan in has.items() if key not in had} | kept).values())
    return result
