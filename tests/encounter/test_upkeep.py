"""Counters, and what effects do on a turn."""

from collections import Counter
from random import Random

import pytest

from tests.encounter.fights import refused, to_round
from tests.rulesets.duel import ADA, SWORD, Duel
from tests.systems.seating import offered
from turnlog.v1.turn_pb2 import PROMPT_KIND_CHOOSE, PROMPT_KIND_TURN
from turnlog_service.testing import bot
from turnlog_service.testing.play import Play, command

BREATH = {"name": "Breath", "damage": "3", "recharge": 5}
TAIL = {"name": "Tail", "damage": "1", "legendary_cost": 1}
WING = {"name": "Wing", "damage": "2", "legendary_cost": 2}


def usable(play):
    return [name for prompt in play.view().prompts for name in prompt.actions]


def test_uses_run_out_and_actions_can_share_a_counter():
    actions = [{"name": name, "damage": "1", "counter": "slots"} for name in ("Bolt", "Ray")]
    duel = Duel(
        Ada={"actions": [*actions, {"name": "Mend", "uses": 1}], "counters": [{"name": "Slots", "max": 2}]}
    )
    for name in ("Bolt", "Ray", "Mend"):
        duel.use(name, "Orc", by=ADA)
    assert (duel.left("Ada"), usable(duel)) == ({"Slots": 0, "Mend": 0}, [])
    with refused("USED_UP", "0 of 'Slots' left"):
        duel.use("Bolt", "Orc")
    duel.to_next_turn_of("Ada")
    duel.do("set_counter", ADA, combatant_id="Ada", name="slots", spend=-1)
    assert usable(duel) == ["Bolt", "Ray"]


def test_a_counter_is_set_spent_and_filled_by_hand_within_its_bounds():
    duel = Duel(Ada={"counters": [{"name": "Arrows", "max": 20}]})
    for fields, left in (
        ({"left": 5}, 5),
        ({"spend": 5}, 0),
        ({"spend": -99}, 20),
        ({"left": 0}, 0),
        ({}, 20),
    ):
        duel.do("set_counter", ADA, combatant_id="Ada", name="arrows", **fields)
        assert duel.left("Ada") == {"Arrows": left}
    for fields, reason in (
        ({"left": 21}, "BAD_COUNTER"),
        ({"spend": 21}, "USED_UP"),
        ({"name": "Bolts"}, "UNKNOWN_COUNTER"),
        ({"combatant_id": "Orc"}, "NOT_YOURS"),
    ):
        with refused(reason):
            duel.do("set_counter", ADA, **{"combatant_id": "Ada", "name": "Arrows"} | fields)


def test_a_recharge_is_rolled_in_secret_as_the_turn_starts_and_only_when_it_is_needed():
    duel = Duel(Orc={"actions": [BREATH]})
    duel.do("end_turn")
    duel.use("Breath", "Ada")
    duel.load(4).to_next_turn_of("Orc")
    with refused("USED_UP", "recharges"):
        duel.use("Breath", "Ada")
    duel.do("end_turn")
    duel.load(5).do("end_turn", ADA)
    assert usable(duel) == ["Breath"]
    assert "Breath" not in " ".join(duel.said(ADA))
    duel.to_next_turn_of("Orc")


def test_a_multiattack_leaves_out_a_part_that_is_used_up():
    duel = Duel(Ada={"actions": [BREATH, {"name": "Rage", "multiattack": ["Breath", "Breath"]}]})
    duel.use("Rage", "Orc")
    assert duel.hp("Orc") == 47


def test_legendary_actions_are_offered_once_after_each_turn_and_come_back_with_the_owners():
    duel = Duel(Orc={"actions": [SWORD, TAIL, WING]}, Bo={}, Imp={})
    with refused("ACTION_NOT_ALLOWED"):
        duel.use("Tail", "Ada")
    duel.do("end_turn")
    duel.choose("pass")
    assert usable(duel) == ["Sword"]
    duel.do("end_turn")
    duel.do("end_turn")
    assert usable(duel) == ["Tail", "Wing"]
    duel.use("Wing", "Ada", "Bo")
    assert (duel.active, duel.left("Orc")) == (["Imp"], {"Legendary actions": 1})
    duel.do("end_turn")
    assert usable(duel) == ["Tail"]
    with refused("USED_UP"):
        duel.use("Wing", "Ada")
    duel.use("Tail", "Ada")
    duel.do("end_turn")
    assert (duel.active, duel.left("Orc"), duel.hp("Ada")) == (["Orc"], {"Legendary actions": 3}, 47)


def test_a_legendary_action_with_a_slot_of_its_own_is_paid_for_once():
    duel = Duel(Orc={"actions": [TAIL, WING]})
    duel.do("end_turn")
    duel.choose("Spend 2")
    duel.use("Wing", "Ada")
    assert duel.left("Orc") == {"Legendary actions": 1}


def test_in_other_systems_the_game_master_picks_the_moment_for_a_legendary_action():
    duel = Duel(system="pf2e", Orc={"actions": [WING]})
    duel.use("Wing", "Ada")
    with refused("USED_UP"):
        duel.use("Wing", "Ada")
    duel.do("end_turn")
    with refused("ACTION_NOT_ALLOWED", "another creature's turn"):
        duel.use("Wing", "Ada")


def test_ongoing_damage_meets_defences_and_whom_it_fells_does_not_act():
    duel = Duel(Orc={"max_hp": 4, "vulnerabilities": ["fire"]}, Imp={})
    duel.give("Burning", "Orc", recurring={"damage": "1d6[fire]"}).load(2).do("end_turn")
    assert (duel.hp("Orc"), duel.active) == (0, ["Imp"])


def test_regeneration_skips_a_turn_after_the_damage_that_stops_it():
    duel = Duel().give("Regeneration", "Orc", recurring={"healing": "10", "stopped_by": ["Fire"]})
    duel.hurt("Orc", 25, "fire")
    regained = []
    for _ in range(4):
        duel.to_next_turn_of("Orc")
        regained.append(duel.hp("Orc"))
    assert regained == [25, 35, 45, 50]


def test_a_save_ends_an_effect_and_a_player_makes_their_own_before_play_goes_on():
    duel = Duel(Ada={"stats": {"wisdom_save": 1}})
    duel.give("Paralyzed", "Ada", recurring={"save": "wis", "save_dc": 13})
    for face, borne in ((11, ["Paralyzed"]), (12, [])):
        duel.do("end_turn")
        assert (duel.active, duel.asked(ADA)) == ([], [("Ada: roll the wisdom save", "1d20+1")])
        duel.roll("Ada", face, by=ADA)
        assert (duel.active, duel.borne("Ada")) == (["Orc"], borne)
        duel.do("end_turn")


def test_a_save_against_a_secret_effect_is_made_in_secret():
    duel = Duel(Ada={"stats": {"wisdom_save": 1}})
    duel.give("Curse", "Ada", secret=True, recurring={"save": "wis", "save_dc": 13}).load(12).do(
        "end_turn", ADA
    )
    assert (duel.borne("Ada"), offered(duel, ADA)) == ([], [])
    assert not any("save" in text or "Curse" in text for text in duel.said(ADA))


def answer_or_take_an_offer(play, random):
    """So that turns are delayed, held and stepped into, and spells are lost."""
    view = play.view()
    offers = [p for p in view.prompts if p.optional and p.kind == PROMPT_KIND_CHOOSE and p.combatant_ids]
    if offers and random.random() < 0.3:
        offer = random.choice(offers)
        return [command("choose", prompt_id=offer.id, option_id=offer.options[-1].id)]
    first = next(prompt for prompt in view.prompts if not prompt.optional)
    if first.kind == PROMPT_KIND_TURN and random.random() < 0.2:
        return [command("damage", target_ids=list(play.fight.combatants), amount={"expression": "1"})]
    return bot.answer(play.system, view, random)


@pytest.mark.parametrize("seed", range(3))
def test_an_effect_acts_once_a_round_however_many_turns_its_bearer_has(system_id, seed):
    play, random = Play(system_id, seed=seed), Random(seed)
    traits = {"advancer": {"routines": "three"}, "dnd5e": {"lair": True, "legendary_actions": 2}}
    for name in "ABXYZ":
        own = {"traits": traits.get(system_id, {})} if name == "X" else {"surprised": name == "Z"}
        play.add(name, player_character=name in "AB", max_hp=999, **own)
    for kind, at_end in (("fire", False), ("cold", True)):
        recurring = {"damage": f"1[{kind}]", "at_end": at_end}
        play.do("apply_effect", name=kind, bearer_ids=list("ABXYZ"), recurring=recurring)
    while play.fight.round < 5:
        play.submit(answer_or_take_an_offer(play, random))
    hits = (event for events in play.log for event in events if event.damaged.damage_type and event.round < 5)
    counts = Counter((event.round, event.damaged.target_id, event.damaged.damage_type) for event in hits)
    assert (len(counts), set(counts.values())) == (4 * 5 * 2, {1}), counts


def test_the_dying_roll_once_a_round_in_every_system(system_id):
    play = Play(system_id, ruleset="dnd5e")
    for name in "AX":
        play.add(name, player_character=name == "A", max_hp=9)
    play.do("set_vitals", combatant_id="A", hp=0)
    to_round(play, 3)
    assert [e.round for events in play.log for e in events if e.rolled.purpose == "a death save"] == [1, 2]
