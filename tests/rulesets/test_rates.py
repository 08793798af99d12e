"""Seeded runs through the whole of `decide` agree with the exact odds, which icepool works out."""

import math
from collections import Counter

import pytest
from icepool import d

from tests.rulesets.duel import Duel
from turnlog_service.dice.sources import CommittedSeeds

RUNS = 1_500
BLADE = {"attack_bonus": 5, "damage": "1d8+3[slashing]+1d6[fire]"}
BLAST = {"save_dc": 15, "damage": "4d6[fire]", "half_on_save": True}


def in_5e(face, armor_class=16):
    if face == 20:
        return 2 @ d(8) + 3 + (2 @ d(6)) // 2
    return d(8) + 3 + d(6) // 2 if face > 1 and face + 5 >= armor_class else 0


def degree(face, bonus, dc):
    by_total = sum(face + bonus >= mark for mark in (dc - 9, dc, dc + 10))
    return min(3, max(0, by_total + {1: -1, 20: 1}.get(face, 0)))


def in_pf2e(face):
    times = max(0, degree(face, 5, 13) - 1)
    return times and times * (d(8) + 3) + 2 + (times * d(6) - 4).clip(0, None)


def basic_save(face):
    return [2 * (4 @ d(6)), 4 @ d(6), (4 @ d(6)) // 2, 0][degree(face, 2, 15)]


RESISTS = {"armor_class": 16, "resistances": ["fire"]}
CASES = {
    "dnd5e attack": ("dnd5e", BLADE, {}, RESISTS, d(20).map(in_5e)),
    "dnd5e advantage": ("dnd5e", BLADE, {"advantage": True}, RESISTS, d(20).highest(2).map(in_5e)),
    "dnd5e save": (
        "dnd5e",
        BLAST | {"save": "dexterity"},
        {},
        {"stats": {"dexterity_save": 2}},
        (d(20) + 2 >= 15).if_else((4 @ d(6)) // 2, 4 @ d(6)),
    ),
    "old-school attack": (
        "old-school",
        {"attack_bonus": 1, "damage": "1d6-2"},
        {},
        {"armor_class": 4},
        (d(20) + 1 >= 17 - 4).if_else((d(6) - 2).clip(1, None), 0),
    ),
    "old-school save": (
        "old-school",
        BLAST | {"save": "breath"},
        {},
        {"stats": {"save_breath": 16}},
        (d(20) >= 16).if_else((4 @ d(6)) // 2, 4 @ d(6)),
    ),
    "pf2e attack": (
        "pf2e",
        BLADE,
        {},
        {"armor_class": 13, "resistances": ["fire 4"], "vulnerabilities": ["slashing 2"]},
        d(20).map(in_pf2e),
    ),
    "pf2e save": ("pf2e", BLAST | {"save": "reflex"}, {}, {"stats": {"reflex": 2}}, d(20).map(basic_save)),
}


@pytest.mark.parametrize(("ruleset", "action", "circumstances", "target", "exact"), CASES.values(), ids=CASES)
def test_hit_and_damage_rates(ruleset, action, circumstances, target, exact):
    attacker = {"stats": {"thac0": 17}} if ruleset == "old-school" else {}
    duel, taken = Duel(ruleset, Ada=attacker, Orc=target | {"max_hp": 999}), Counter()
    for seed in range(RUNS):
        run = duel.branch()
        run.dice = CommittedSeeds(seed.to_bytes(32), "rates", str)
        run.use(action, "Orc", circumstances=circumstances)
        taken[999 - run.hp("Orc")] += 1
    assert set(taken) <= set(exact)
    # Each within three and a half standard errors. One point of armour class is more than that.
    unharmed = float(exact.probability(0))
    assert abs(taken[0] / RUNS - unharmed) <= 3.5 * math.sqrt(unharmed * (1 - unharmed) / RUNS)
    mean = sum(taken.elements()) / RUNS
    assert abs(mean - exact.mean()) <= 3.5 * exact.standard_deviation() / math.sqrt(RUNS)
