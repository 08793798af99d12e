"""The example with wounds in place of hit points, which uses every part of the contract."""

import pytest

from tests.rulesets.duel import ADA, Duel
from tests.rulesets.examples import example
from turnlog_service.testing.conformance import check

WOUNDS = example("wounds").Wounds()
SWORD = {"name": "Sword", "attack": True, "damage": "1d8!+2"}


def fight(**orc):
    sheet = {"max_hp": None, "armor_class": 5, "actions": [SWORD]}
    stats = {"toughness": 6, "fighting": 8, "spirit": 6}
    return Duel(WOUNDS, Ada=sheet | {"stats": stats}, Orc=sheet | {"stats": stats | orc})


def state(duel, name="Orc"):
    who = duel.fight.combatants[name]
    return dict(who.marks), who.defeated


def test_it_conforms_under_savage_worlds():
    check("savage-worlds", fights=3, ruleset=WOUNDS)


@pytest.mark.parametrize(
    ("blows", "marks", "out"),
    [
        ([5], {}, False),
        ([9], {"shaken": 1}, False),
        ([10], {"shaken": 1, "wounds": 1}, False),
        ([6, 6], {"shaken": 1, "wounds": 1}, False),
        ([6, 13], {"shaken": 1, "wounds": 1}, False),
        ([6, 14], {"shaken": 1, "wounds": 2}, False),
        ([18, 6], {"shaken": 1, "wounds": 3}, True),
    ],
)
def test_damage_against_a_wild_cards_toughness(blows, marks, out):
    duel = fight(wild_card=True)
    for blow in blows:
        duel.hurt("Orc", blow)
    assert (state(duel), duel.hp("Orc")) == ((marks, out), None)


def test_a_raise_adds_a_die_and_one_wound_takes_an_extra_out():
    duel = fight()
    events = duel.load(8, 2, 3, 4, 4).do("use_action", name="Sword", target_ids=["Orc"])
    assert [event.judged.attempt.margin for event in events if event.HasField("judged")] == [5]
    assert state(duel) == ({"shaken": 1, "wounds": 1}, True)


def test_two_ones_miss_whatever_the_total():
    duel = fight()
    assert duel.load(1, 1).use(SWORD | {"attack_bonus": 9}, "Orc") == ["miss"]
    assert duel.load(1, 2, 1, 1).use(SWORD | {"attack_bonus": 9}, "Orc") == ["critical hit"]


def test_wounds_and_conditions_bear_on_the_roll_to_recover_and_healing_takes_wounds_away():
    duel = fight()
    duel.hurt("Ada", 10)
    duel.give("Distracted", "Ada")
    assert duel.asked(ADA) == [("Ada: roll a recovery roll", "{1d6!,1d6!}kh1-3")]
    duel.roll("Ada", 6, 1, 2, by=ADA)
    assert (state(duel, "Ada"), duel.asked()) == (({"wounds": 1}, False), [])
    duel.heal("Ada", 2)
    assert state(duel, "Ada") == ({}, False)


def test_a_recovery_roll_that_is_still_owed_is_made_as_the_turn_ends():
    duel = fight()
    duel.hurt("Ada", 6)
    duel.load(4, 1).do("end_turn")
    assert state(duel, "Ada") == ({}, False)
