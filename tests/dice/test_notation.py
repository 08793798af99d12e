from collections import Counter
from fractions import Fraction
from itertools import product

import icepool
import pytest
from icepool import d

from tests.encounter.fights import refused
from turnlog_service.dice import notation


@pytest.mark.parametrize(
    ("expression", "faces", "total"),
    [
        ("1d20 \u2212 1", [7], 6),
        ("1d20\u00a0\u2013\u00a01", [7], 6),
        ("1d6 + -1", [4], 3),
        ("d10 - -1", [4], 5),
        ("1D20", [20], 20),
        ("2d20kh", [3, 17], 17),
        ("4d6dl1", [1, 4, 5, 6], 15),
        (" 2 d 6 + 3\n", [1, 2], 6),
        ("4d6k3", [6, 1, 4, 5], 15),
        ("4d6d1", [6, 1, 4, 5], 15),
        ("2D20KL1", [3, 17], 3),
        ("3d6dh1dl1", [6, 1, 4], 4),
        ("d%", [100], 100),
        ("4dF", [-1, 0, 1, -1], -1),
        ("1d6ro1", [1, 1], 1),
        ("1d6rr1", [1, 1, 2], 2),
        ("1d6ro<2", [2], 2),
        ("1d6ro<=2", [2, 5], 5),
        ("1d6!", [6, 6, 1], 13),
        ("1d6!>5", [5], 5),
        ("1d6!>=5", [5, 2], 7),
        ("2d6min3", [1, 5], 8),
        ("2d6ma4", [1, 5], 5),
        ("1d6/2", [5], 2),
        ("(1d6-6)/2", [1], -3),
        ("2+1d4*3", [2], 8),
        ("(2+1d4)\u00d73", [2], 12),
        ("1d6x10", [3], 30),
        ("{1d6+1d10, 1d6+1d10}kl1", [1, 9, 6, 2], 8),
        ("0d6+2", [], 2),
    ],
)
def test_an_expression_rolls_as_a_person_means_it(expression, faces, total):
    roll = notation.enter(expression, faces)
    assert (roll.total, [die.face for die in roll.dice], roll.expression) == (total, faces, expression)


def test_every_face_is_recorded_with_its_label_and_whether_it_counts():
    roll = notation.enter("2d6ro1kh1 [fire] + (1d4 [cold] + dF) [rest] + 2 [strength]", [1, 3, 5, 4, 0])
    assert [(die.sides, die.face, die.dropped, die.label) for die in roll.dice] == [
        (6, 1, True, "fire"),
        (6, 3, True, "fire"),
        (6, 5, False, "fire"),
        (4, 4, False, "cold"),
        (3, 0, False, "rest"),
    ]


@pytest.mark.parametrize(
    ("expression", "faces", "total"),
    [
        ("2d6e6", [6, 2, 3], 11),
        ("4d6pl1", [1, 3, 4, 6], 13),
        ("4d6ph1", [1, 3, 4, 6], 8),
        ("(1d4, 1d8)kh1", [3, 7], 7),
        ("floor(3d6/2)", [1, 2, 4], 3),
        ("ceil(3d6/2)", [1, 2, 4], 4),
        ("max(1, 1d4-3)", [1], 1),
        ("min(1d4, 1d8)", [3, 7], 3),
    ],
)
def test_other_tabletops_spellings_are_rolled(expression, faces, total):
    assert notation.enter(expression, faces).total == total


@pytest.mark.parametrize(
    ("expression", "doubled"),
    [
        ("d8+3", "2d8+3"),
        ("2d6ro1 [fire] + 1D4[a d6]", "4d6ro1 [fire] + 2D4[a d6]"),
        ("2d6kh1+1", "(2d6kh1+2d6kh1)+1"),
        ("4d6d1", "(4d6d1+4d6d1)"),
        ("1d6x10", "2d6x10"),
        ("7", "7"),
    ],
)
def test_doubling_the_dice_leaves_numbers_and_labels(expression, doubled):
    assert notation.with_dice_doubled(expression) == doubled


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("2d6r1", "ro1 to reroll once, or rr1"),
        ("2d6r<3", "ro<3 to reroll once, or rr<3"),
        ("", "ends too early"),
        ("2d6+", "ends too early"),
        ("2d6 fire", "character 5"),
        ("1d6m\u0131n2", "character 4"),
        ("1\x1cd6", "character 2"),
        ("1.5", "character 2"),
        ("1d0", "at least one side"),
        ("2d6kh3", "3 of 2"),
        ("1d1!", "for ever"),
        ("1d6rr<7", "for ever"),
        ("1d6rr<4!>3", "for ever"),
        ("6/(1d3-2)", "divide by zero"),
    ],
)
def test_a_mistake_is_refused_with_the_way_out(expression, message):
    with refused("BAD_DICE", message):
        notation.parse(expression)


@pytest.mark.parametrize(
    ("at_limit", "past_it", "named"),
    [
        ("1" + "+1" * 249 + " ", "1" + "+1" * 250, "500 characters"),
        ("-" * 499 + "1", "-" * 500 + "1", "500 characters"),
        ("1000d6", "1001d6", "1,000 dice"),
        ("500d6+500d6", "500d6+501d6", "1,000 dice"),
        ("800d6!", "900d6!", "1,000 dice"),
        ("1d1000000", "1d1000001", "1,000,000 sides"),
        ("(" * 32 + "1" + ")" * 32, "(" * 33 + "1" + ")" * 33, "32 brackets"),
        ("1000d1000000*2", "1000d1000000*3", "2,000,000,000"),
    ],
)
def test_limits(at_limit, past_it, named):
    assert notation.roll(at_limit, lambda low, high: low).total
    with refused("LIMIT_EXCEEDED", named):
        notation.parse(past_it)


@pytest.mark.parametrize(
    ("faces", "message"),
    [([3], "needs more"), ([3, 3, 3], "takes 2 faces"), ([3, 7], "1 to 6, not 7"), ([0, 1], "not 0")],
)
def test_entered_faces_must_fit_the_dice(faces, message):
    with refused("BAD_FACES", message):
        notation.enter("2d6", faces)


def distribution(expression, depth):
    """Exact chances, from every sequence of up to `depth` faces. Longer sequences are left out."""
    chances, pending = Counter(), [((), Fraction(1))]
    while pending:
        faces, chance = pending.pop()
        given, wanted = iter(faces), []

        def next_face(low, high, given=given, wanted=wanted):
            wanted[:] = range(low, high + 1)
            return next(given)

        try:
            chances[notation.roll(expression, next_face).total] += chance
        except StopIteration:
            if len(faces) < depth:
                pending += product([(*faces, face) for face in wanted], [chance / len(wanted)])
    return chances


@pytest.mark.parametrize(
    ("expression", "oracle"),
    [
        ("3d6+2", 3 @ d(6) + 2),
        ("d%", d(100)),
        ("4dF", 4 @ (d(3) - 2)),
        ("4d6dl1", d(6).highest(4, 3)),
        ("2d20kl", d(20).lowest(2)),
        ("3d6dh1dl1", d(6).middle(3)),
        ("2d6ro<3", 2 @ d(6).reroll([1, 2], depth=1)),
        ("2d8min3max6", 2 @ d(8).clip(3, 6)),
        ("(1d8-5)/1d3", (d(8) - 5) // d(3)),
        ("1d4*1d6-1d4", d(4) * d(6) - d(4)),
        ("{1d4+1d6, 1d4+1d6}kl1", icepool.lowest(d(4) + d(6), d(4) + d(6))),
    ],
)
def test_the_distribution_is_icepools(expression, oracle):
    assert distribution(expression, 4) == {total: oracle.probability(total) for total in oracle}


def test_explosions_agree_with_icepool_as_far_as_they_are_followed():
    ours, oracle = distribution("2d4!", 6), 2 @ d(4).explode(depth=6)
    assert [ours[total] for total in range(2, 18)] == [oracle.probability(total) for total in range(2, 18)]
