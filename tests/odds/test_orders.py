"""Exact odds, against counts that are written here from the rules and use nothing of the service's."""

from collections import Counter
from fractions import Fraction
from itertools import product

import pytest

from turnlog_service import games
from turnlog_service.odds.duels import duel


def die(sides):
    return range(1, sides + 1)


def shares(pairs):
    """Of equally likely pairs of places, the shares in which the first is earlier, level and later."""
    found = Counter((own > other) - (own < other) for own, other in pairs)
    return [Fraction(found[key], found.total()) for key in (-1, 0, 1)]


def odds_of(system_id, own, theirs, **options):
    (order,) = duel(games.rules_named(system_id), options, own, theirs).order
    return [Fraction(chance.fraction) for chance in (order.first, order.together, order.second)]


def segment(own_die, their_die, segments):
    """ADVANCER outside melee. An immediate action has no segments."""
    if own_die == their_die:
        return segments or own_die
    if own_die > their_die:
        return segments or 1
    return segments + own_die if segments else their_die


def advancer(segments):
    return {"action": "spell", "segments": segments} if segments else {"action": "melee"}


@pytest.mark.parametrize(("own", "theirs"), [(0, 0), (1, 0), (3, 0), (6, 0), (9, 0), (0, 4), (3, 5), (2, 2)])
def test_advancer(own, theirs):
    counted = shares((segment(a, b, own), segment(b, a, theirs)) for a, b in product(die(6), repeat=2))
    assert odds_of("advancer", advancer(own), advancer(theirs)) == counted


def test_the_lower_die_of_advancer_is_one_to_five_in_five_to_one_of_fifteen():
    landings = duel(games.rules_named("advancer"), {}, advancer(3), advancer(0)).landings
    # A spell is put off, by the lower die, only when its side loses.
    late = {int(one.label.split()[-1]) - 3: Fraction(one.chance.fraction) for one in landings[1:]}
    assert {face: 15 * share / sum(late.values()) for face, share in late.items()} == {
        1: 5,
        2: 4,
        3: 3,
        4: 2,
        5: 1,
    }


@pytest.mark.parametrize(("time", "speed"), [(3, 5), (1, 10), (9, 2), (4, 4)])
def test_second_edition_with_a_die_each(time, speed):
    counted = shares((a + time, b + speed) for a, b in product(die(10), repeat=2))
    assert odds_of("adnd2e", {"casting_time": time}, {"weapon": str(speed)}) == counted


@pytest.mark.parametrize("time", [1, 3, 9])
@pytest.mark.parametrize("simultaneous", [False, True])
def test_second_edition_with_a_die_for_each_side(time, simultaneous):
    counted = shares((a + time, b) for a, b in product(die(10), repeat=2) if simultaneous or a != b)
    spell, sword = {"casting_time": time}, {"weapon": "long sword"}
    assert odds_of("adnd2e", spell, sword, mode="group", simultaneous_ties=simultaneous) == counted


def after_a_fair_roll_off(first, level, second):
    return [first + level / 2, 0, second + level / 2]


@pytest.mark.parametrize(
    ("own", "theirs"),
    [
        ({"spell": 10}, {"melee": 6}),
        ({"move": 6, "spell": 10}, {"ranged": 4, "move": 6}),
        ({"melee": 6},) * 2,
    ],
)
def test_greyhawk(own, theirs):
    totals = [[sum(faces) for faces in product(*map(die, pool.values()))] for pool in (own, theirs)]
    found = odds_of("greyhawk", {"actions": list(own)}, {"actions": list(theirs)})
    assert found == after_a_fair_roll_off(*shares(product(*totals)))


@pytest.mark.parametrize("reroll", [False, True])
def test_side_initiative(reroll):
    dice = [(a, b) for a, b in product(die(6), repeat=2) if not (reroll and a == b)]
    # A tie shares each phase, and spells come before melee.
    spell_against_melee = shares(((-a, 0), (-b, 1)) for a, b in dice)
    assert (
        odds_of("side", {"action": "spell"}, {"action": "fight"}, reroll_ties=reroll) == spell_against_melee
    )
    spells = shares((-a, -b) for a, b in dice)
    assert odds_of("side", {"action": "spell"}, {"action": "spell"}, reroll_ties=reroll) == spells


def test_fifth_edition_between_equals():
    assert odds_of("dnd5e", {}, {}) == after_a_fair_roll_off(*shares(product(die(20), repeat=2)))
