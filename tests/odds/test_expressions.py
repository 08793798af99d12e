from collections import Counter
from fractions import Fraction

import pytest

from turnlog_service.dice import notation
from turnlog_service.odds import expressions


@pytest.mark.parametrize(
    "dice",
    ["1d20+5", "2d6-1d4", "2d20kh1", "3d6kl2", "2d6ro1", "3d4mi2", "(1d6+1)*2", "1d8/2", "{1d6+1d4, 2d4}kl1"],
)
def test_totals_are_those_of_rolling_every_face(dice):
    rolled = Counter()
    for share, faces in expressions.throws(dice):
        rolled[notation.enter(dice, faces).total] += share
    ways = expressions.totals(dice)
    assert {total: Fraction(count, sum(ways.values())) for total, count in ways.items()} == rolled


def test_dice_that_explode_are_sampled():
    with pytest.raises(expressions.TooMany):
        expressions.totals("1d6!")
    assert expressions.average("1d6!") == pytest.approx(4.2, abs=0.2)
