import pytest

from tests.systems.seating import (
    HERO,
    act,
    awaited,
    barred,
    enter,
    names,
    offered,
    rest_of_round,
    started,
    told,
)
from turnlog_service.testing.play import SPECTATOR, player

NEW = {"rules": "2024"}
ALERT = HERO | {"traits": {"alert": True}}


def fight(options=None, **sheets):
    return started("dnd5e", options, **sheets)


@pytest.mark.parametrize(
    ("traits", "faces", "count"),
    [
        ({"advantage": True}, (4, 17), 19),
        ({"disadvantage": True}, (4, 17), 6),
        ({"advantage": True, "disadvantage": True}, (4,), 6),
    ],
)
def test_advantage_and_disadvantage_keep_one_of_two_dice_and_cancel(traits, faces, count):
    play = enter(fight(Ada=HERO | {"initiative_bonus": 2, "traits": traits}), Ada=faces)
    assert play.order == [(f"count {count}", ["Ada"])]


def test_ties_go_to_the_bonus_then_dexterity_then_a_recorded_roll_off():
    plain = {"initiative_bonus": 1, "dexterity": 12}
    play = fight(
        A=plain, B=plain, Nimble=plain | {"dexterity": 13}, Keen={"initiative_bonus": 2, "dexterity": 8}
    )
    enter(play, A=10, B=10, Nimble=10, Keen=9)
    assert [list(prompt.combatant_ids) for prompt in awaited(play)] == [["A"], ["B"]]
    enter(enter(play, A=7, B=7), A=3, B=18)
    assert names(play) == ["Keen", "Nimble", "B", "A"]
    assert "B rolls 1d20 for a tie-break: [18]" in told(play)


def test_latecomers_who_arrive_together_roll_off_between_themselves():
    play = enter(fight({"fixed_scores": True}, Ada=HERO))
    play.do("add_combatants", entries=[{"id": name, "sheet": {"name": name}} for name in "AB"])
    assert names(enter(play, A=2, B=9)) == ["Ada", "B", "A"]


def test_everyone_can_roll_again_each_round():
    play = enter(fight({"reroll_each_round": True}, A={}, B={}), A=15, B=5)
    rest_of_round(play)
    assert rest_of_round(enter(play, A=1, B=2)) == ["B", "A"]


def test_fixed_scores_need_no_roll_and_do_not_show_a_foes_bonus():
    ada, bo = HERO | {"initiative_bonus": 3}, HERO | {"traits": {"advantage": True}}
    play = fight({"fixed_scores": True}, Ada=ada, Bo=bo, Orc={"initiative_bonus": 4})
    assert play.order == [("count 15", ["Bo"]), ("fixed score", ["Orc"]), ("count 13", ["Ada"])]
    assert play.view().slots[1].places[0].note == "fixed score 14"


def readied():
    play = enter(fight(Ada=HERO, Orc={}), Ada=15, Orc=5)
    act(play, "Ada", "ready", name="Shoot whoever comes")
    play.do("end_turn")
    return play


def test_a_readied_action_spends_the_reaction_and_keeps_the_place():
    play = readied()
    assert [notice.text for notice in play.view(SPECTATOR).notices] == ["Ada has an action readied."]
    act(play, "Ada", "ready", reaction=True, target_ids=["Orc"], damage={"expression": "3"})
    barred(play, "Ada", "attack", "used their reaction", reaction=True)
    assert not play.view().notices
    play.do("end_turn")
    assert rest_of_round(play) == ["Ada", "Orc"]


def test_a_readied_action_lapses_as_the_owners_next_turn_starts():
    play = readied()
    play.do("end_turn")
    assert "The readied action of Ada lapses." in told(play)
    barred(play, "Ada", "ready", "no action readied", reaction=True)


def test_another_reaction_costs_the_readied_action():
    play = readied()
    act(play, "Ada", "attack", reaction=True)
    assert "is lost with the reaction" in told(play)


def test_a_lair_acts_on_count_20_and_loses_ties():
    play = fight(Dragon={"traits": {"lair": True}}, Ada=HERO | {"initiative_bonus": 0}, Bo=HERO)
    enter(play, Dragon=3, Ada=20, Bo=19)
    assert [label for label, _ in play.order] == ["count 20", "lair", "count 19", "count 3"]
    assert "lair" not in [slot.label for slot in play.view(SPECTATOR).slots]
    play.do("end_turn")
    barred(play, "Dragon", "attack", "for a lair action")
    act(play, "Dragon", "lair")
    play.do("end_turn")
    play.do("end_turn")
    barred(play, "Dragon", "lair", "slot of its own")


def test_a_lair_that_is_gained_or_lost_counts_from_the_next_round():
    play = enter(fight(Dragon={}), Dragon=3)
    for lair, labels in ((True, ["lair", "count 3"]), (False, ["count 3"])):
        play.do("edit_combatant", combatant_id="Dragon", sheet={"traits": {"lair": lair}})
        rest_of_round(play)
        assert [label for label, _ in play.order] == labels


def test_legendary_actions_come_one_at_a_time_after_other_turns_and_refresh():
    play = fight(A=HERO, B=HERO, C=HERO, Lich={"traits": {"legendary_actions": 3}})
    enter(play, A=20, B=15, C=10, Lich=5)
    barred(play, "Lich", "legendary", "not the turn")
    for cost, choices in (("2", ["Pass", "Spend 1", "Spend 2", "Spend 3"]), ("1", ["Pass", "Spend 1"])):
        play.do("end_turn")
        assert offered(play) == choices
        assert [prompt.text for prompt in play.view(SPECTATOR).prompts] == ["Waiting for the game master"]
        play.choose(cost)
        assert offered(play) == ["Legendary"]
        act(play, "Lich", "legendary")
        play.do("end_turn")
    assert rest_of_round(play) == ["C", "Lich"]
    play.do("end_turn")
    assert offered(play)[-1] == "Spend 3"
    play.do("move_on")
    assert play.active == ["B"]


def test_the_incapacitated_take_no_legendary_action():
    play = enter(fight(Ada=HERO, Lich={"traits": {"legendary_actions": 3}}), Ada=20, Lich=5)
    play.do("apply_effect", name="Stunned", bearer_ids=["Lich"], incapacitates=True)
    play.do("end_turn")
    assert play.active == ["Lich"]


def test_surprise_in_2014_costs_the_first_turn_and_reactions_until_it_ends():
    play = enter(fight(A={}, Ada=HERO | {"surprised": True}, B={}), A=20, Ada=15, B=5)
    barred(play, "Ada", "attack", "surprised", reaction=True)
    play.do("end_turn")
    barred(play, "Ada", "move", "surprised")
    barred(play, "Ada", "attack", "surprised", reaction=True)
    play.do("end_turn")
    assert act(play, "Ada", "attack", reaction=True)
    play.do("end_turn")
    play.do("end_turn")
    assert act(play, "Ada", "move")


def test_surprise_in_2024_is_disadvantage_on_the_roll_and_nothing_more():
    play = enter(fight(NEW, Ada=HERO | {"surprised": True}), Ada=(18, 2))
    assert play.order == [("count 2", ["Ada"])]
    assert act(play, "Ada", "attack")


def test_alert_swaps_with_an_ally_for_the_whole_fight_in_2024():
    play = enter(fight(NEW, Ada=ALERT, Bo=HERO, Orc={}), Ada=20, Orc=10, Bo=2)
    assert offered(play, player("Ada")) == ["Keep the place", "Bo"]
    play.choose("Bo", by=player("Ada"))
    assert [rest_of_round(play), rest_of_round(play)] == [["Bo", "Orc", "Ada"]] * 2


def test_alert_may_keep_the_place_and_offers_nothing_in_2014():
    play = enter(fight(NEW, Ada=ALERT, Bo=HERO), Ada=20, Bo=2)
    play.do("move_on")
    assert play.active == ["Ada"]
    assert enter(fight(Ada=ALERT, Bo=HERO), Ada=20, Bo=2).active == ["Ada"]
