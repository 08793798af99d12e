"""The `plain` ruleset judges nothing, and no ruleset takes an unknown number for zero."""

import pytest

from tests.encounter.fights import refused
from tests.rulesets.duel import ADA, FIREBALL, SWORD, Duel
from tests.systems.seating import offered
from turnlog_service.rulesets import registry
from turnlog_service.systems import registry as systems


def test_each_system_has_its_ruleset():
    by_ruleset = {}
    for system in systems.installed().values():
        by_ruleset.setdefault(system.ruleset, set()).add(system.id)
    assert by_ruleset == {
        "dnd5e": {"dnd5e", "greyhawk", "chain", "popcorn"},
        "old-school": {"advancer", "adnd2e", "side"},
        "pf2e": {"pf2e"},
        "plain": {"savage-worlds"},
    }


def test_even_a_20_is_the_game_masters_to_judge_and_nothing_is_doubled_or_resisted():
    duel = Duel("plain", Orc={"armor_class": 5, "immunities": ["slashing"]})
    assert duel.use(SWORD, "Orc", by=ADA, faces=[20, 4]) == []
    assert "Ada: how does Sword with 25 on Orc come out?" in [prompt.text for prompt in duel.view().prompts]
    assert "Hit" not in offered(duel, ADA)
    duel.choose("Critical hit")
    assert duel.hp("Orc") == 43


def test_an_action_brings_its_own_dice_and_a_save_of_any_name():
    duel = Duel("plain")
    assert duel.dice_of({"attack_dice": "1d8!"}, "Orc") == "1d8!"
    assert duel.use(FIREBALL | {"save": "Agility"}, "Orc", faces=[3, 4], outcome="OUTCOME_SUCCESS") == [
        "success"
    ]
    assert duel.hp("Orc") == 47


def test_nobody_dies_checks_concentration_or_has_a_condition():
    duel = Duel("plain").give("Stunned", "Ada", source_id="Ada", concentration=True)
    duel.hurt("Ada", 20)
    assert (duel.fight.owed_checks, duel.fight.held()) == ((), set())
    duel.hurt("Ada", 999)
    duel.to_next_turn_of("Ada")
    assert (duel.life("Ada"), duel.asked()) == (("", {}), [])
    with refused("UNKNOWN_CONDITION"):
        duel.give("Hold", "Orc", condition="stunned")


@pytest.mark.parametrize("ruleset", registry.installed())
def test_an_unknown_number_leaves_the_outcome_to_the_game_master(ruleset):
    save = next(iter(registry.require(ruleset).saves), "luck")
    for action, sheet, answer, hp in (
        (SWORD | {"damage": "3"}, {}, "Hit", 47),
        ({"attack": True, "damage": "3"}, {"armor_class": 5}, "Miss", 50),
        ({"save": save, "save_dc": 1, "damage": "3"}, {}, "Failure", 47),
    ):
        duel = Duel(ruleset, Orc=sheet)
        assert (duel.use(action, "Orc", faces=[15]), duel.hp("Orc")) == ([], 50)
        duel.choose(answer)
        assert duel.hp("Orc") == hp
