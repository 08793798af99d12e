"""Changing an outcome afterwards."""

from contextlib import suppress
from random import Random

import pytest

from tests.encounter.fights import gathered, refused, to_turn
from tests.rulesets.duel import ADA, FIREBALL, SWORD, Duel
from tests.systems.seating import offered
from turnlog_service.dice.sources import PlainDice
from turnlog_service.encounter.sheets.saved_actions import is_attack
from turnlog_service.refusal import Refusal
from turnlog_service.rulesets import registry
from turnlog_service.testing.random_actions import RandomActions

FOE = {"armor_class": 15, "stats": {"dexterity_save": 2}}
MAGE = {"armor_class": 15, "concentration_bonus": 0}


def latest_outcomes(duel):
    return [event.sequence for event in duel.log[-1] if event.HasField("judged")]


def test_a_hit_becomes_a_miss_on_the_record_and_the_faces_stand_when_it_is_a_hit_again():
    duel = Duel(Orc=FOE)
    duel.use(SWORD, "Orc", faces=[12, 4])
    duel.overrule("miss", reason="half cover")
    assert duel.said(ADA) == [
        "Override (half cover): the attack of Ada on Orc is a miss, not a hit. "
        "Without the old outcome Orc is unhurt."
    ]
    duel.overrule("hit")
    assert duel.hp("Orc") == 43
    duel.load(8).overrule("critical hit")
    assert duel.hp("Orc") == 35
    for outcome, hp in (("hit", 43), ("critical hit", 35)):
        duel.overrule(outcome)
        assert duel.hp("Orc") == hp


def test_a_miss_that_becomes_a_hit_takes_its_entered_damage_or_else_rolls():
    duel = Duel(Orc=FOE)
    duel.use(SWORD, "Orc", faces=[2, 4])
    duel.overrule("hit")
    duel.use(SWORD, "Orc", faces=[2])
    duel.load(1).overrule("hit")
    assert duel.hp("Orc") == 50 - 7 - 4


def test_an_earlier_hit_of_several_is_taken_out_and_the_rest_land_as_they_would_have():
    duel = Duel(Orc=FOE | {"max_hp": 12})
    duel.heal("Orc", 3, temporary=True)
    duel.use(SWORD, "Orc", "Orc", "Orc", faces=[15, 15, 15, 4, 1, 5])
    first, second, _ = latest_outcomes(duel)
    assert duel.fight.combatants["Orc"].defeated
    duel.overrule("miss", sequence=first)
    assert (duel.hp("Orc"), duel.fight.combatants["Orc"].defeated) == (3, False)
    duel.heal("Orc", 2)
    duel.overrule("miss", sequence=second)
    assert duel.hp("Orc") == 9
    duel.overrule("hit", sequence=first)
    assert duel.hp("Orc") == 2


def test_a_character_who_turns_out_not_to_have_fallen_has_no_death_saves():
    duel = Duel(Ada={"armor_class": 15, "max_hp": 7})
    duel.do("end_turn")
    duel.use(SWORD, "Ada", faces=[12, 4])
    duel.do("end_turn")
    duel.roll("Ada", 1)
    duel.overrule("miss")
    assert (duel.hp("Ada"), duel.life("Ada")) == (7, ("", {}))


def test_one_save_of_several_is_found_by_its_maker():
    duel = Duel(Orc=FOE, Imp=FOE)
    duel.use(FIREBALL | {"effects": [{"name": "Prone"}]}, "Orc", "Imp", faces=[1, 1, 4, 4])
    duel.overrule("success", target_id="Orc")
    assert [(duel.hp(name), duel.borne(name)) for name in ("Orc", "Imp")] == [(46, []), (42, ["Prone"])]


def concentrating():
    duel = Duel(Ada=MAGE).give("Bless", "Ada", source_id="Ada", concentration=True)
    duel.do("end_turn")
    return duel


def test_a_miss_after_all_owes_no_concentration_check_and_undoes_a_failed_one():
    duel = concentrating()
    duel.use(SWORD, "Ada", faces=[12, 4])
    unrolled = duel.branch()
    duel.roll("Ada", 1)
    assert duel.borne("Ada") == []
    for play in (duel, unrolled):
        play.overrule("miss", reason="Shield")
        assert (play.borne("Ada"), play.asked()) == (["Bless"], [])


def test_concentration_that_another_hit_broke_stays_broken():
    duel = concentrating()
    duel.use(SWORD, "Ada", "Ada", faces=[12, 12, 4, 4])
    duel.roll("Ada", 1)
    duel.overrule("miss")
    assert duel.borne("Ada") == []


@pytest.mark.parametrize(("then", "hp"), [("cold", 44), ("acid", 39)])
def test_regeneration_goes_on_unless_other_damage_has_stopped_it_too(then, hp):
    duel = Duel(Orc=FOE).give(
        "Regeneration", "Orc", recurring={"healing": "5", "stopped_by": ["fire", "acid"]}
    )
    duel.use(SWORD | {"damage": "3[fire]"}, "Orc", faces=[12])
    duel.hurt("Orc", 11, then)
    duel.overrule("miss")
    duel.do("end_turn")
    assert duel.hp("Orc") == hp


@pytest.mark.parametrize("hits", [1, 2])
def test_a_lost_spell_comes_back_with_its_use_unless_another_blow_landed(hits):
    play = gathered("advancer")
    doom = {"name": "Doom", "casting_time": 9, "uses": 1}
    play.do("edit_combatant", combatant_id="X", sheet={"actions": [doom]})
    play.do("declare", combatant_ids=["X"], action="Doom")
    to_turn(play, "A")
    blows = {"made_up": {"attack": True}, "target_ids": ["X"] * hits, "outcome": "OUTCOME_HIT"}
    play.do("use_action", actor_ids=["A"], **blows)
    assert ("X" in play.fight.castings, play.fight.combatants["X"].spent) == (False, {"doom": 1})
    play.do("overrule", outcome="OUTCOME_MISS")
    assert ("X" in play.fight.castings, not play.fight.combatants["X"].spent) == (hits == 1, hits == 1)


def test_a_failed_save_offers_a_legendary_resistance_while_any_are_left():
    resistance = {"name": "Legendary Resistance", "max": 1, "turns_save": True}
    duel = Duel(Orc=FOE | {"counters": [resistance]})
    duel.use(FIREBALL, "Orc", faces=[1, 4, 4])
    assert (offered(duel)[-1], "Spend one, and succeed" in offered(duel, ADA)) == (
        "Spend one, and succeed",
        False,
    )
    duel.choose("spend")
    assert (duel.hp("Orc"), duel.left("Orc")) == (46, {"Legendary Resistance": 0})
    duel.use(FIREBALL, "Orc", faces=[1, 4, 4])
    assert "Spend one, and succeed" not in offered(duel)


def test_what_cannot_be_overruled_is_refused():
    duel = Duel(Orc=FOE)
    with refused("NOTHING_TO_OVERRULE", "no such attack"):
        duel.overrule("miss")
    duel.use(SWORD, "Orc", faces=[12, 4])
    with refused("NOTHING_TO_OVERRULE", "already"):
        duel.overrule("hit")
    with refused("BAD_ACTION", "miss, hit, critical hit"):
        duel.overrule("success")
    with refused("GAME_MASTER_ONLY"):
        duel.overrule("miss", by=ADA)
    duel.to_next_turn_of("Ada")
    duel.branch().overrule("miss")
    duel.to_next_turn_of("Ada")
    with refused("NOTHING_TO_OVERRULE", "latest round"):
        duel.overrule("miss")


def as_it_stands(duel):
    effects = [
        (effect.name, effect.value, effect.bearer_id, effect.source_id, effect.stopped, str(effect.expiry))
        for effect in duel.fight.effects.values()
    ]
    owed = [(pause.step, pause.attempt.target_id) for pause in duel.fight.paused]
    return [who.vitals() for who in duel.fight.combatants.values()], sorted(effects), owed


@pytest.mark.parametrize("ruleset_id", registry.installed())
def test_an_overrule_gives_what_that_outcome_would_have_given_from_the_start(ruleset_id):
    ruleset, compared = registry.require(ruleset_id), 0
    for seed in range(120):
        random = Random(seed)
        maker = RandomActions(ruleset, random)
        saved = [action for action in maker.saved() if action["name"] in ("Swing", "Sting", "Blast", "Hex")]
        sheet = {"max_hp": random.randint(4, 20), "resistances": random.choice(([], ["fire 2"]))}
        duel, target = (
            Duel(ruleset_id, Ada={"actions": saved}, Orc=sheet, Bo=sheet),
            random.choice(("Orc", "Bo")),
        )
        # Every die shows one face, so that rolling in another order gives the same.
        duel.dice = PlainDice(lambda low, high, face=seed % 4 + 1: face)
        duel.give("Ward", "Ada", source_id=target, concentration=True)
        duel.give("Healing", target, recurring={"healing": "1", "stopped_by": ["fire"]})
        duel.heal(target, random.randint(0, 3), temporary=True)
        action = random.choice(duel.fight.combatants["Ada"].sheet.actions)
        choices = ruleset.attack_outcomes if is_attack(action) else ruleset.save_outcomes
        with suppress(Refusal):
            duel.do(
                "use_action", name="Swing", target_ids=[target] * random.randint(0, 2), outcome="OUTCOME_HIT"
            )
        if duel.fight.combatants[target].defeated:
            continue
        overruled, outcome = duel.branch(), random.choice(choices)
        use = {"name": action.name, "target_ids": [target], "roll_saves": random.random() < 0.5}
        overruled.do("use_action", outcome=outcome, **use)
        for _ in range(2):
            outcome = random.choice([other for other in choices if other != outcome])
            overruled.do("overrule", outcome=outcome)
            direct = duel.branch()
            direct.do("use_action", outcome=outcome, **use)
            assert as_it_stands(overruled) == as_it_stands(direct), seed
            compared += 1
    assert compared > 120
