from tests.systems.seating import HERO, act, barred, enter, hurt, names, offered, rest_of_round, started, told


def fight():
    return enter(started("pf2e", Ada=HERO, Orc={}, Bo=HERO, Rat={}), Ada=20, Orc=15, Bo=10, Rat=5)


def test_the_roll_adds_perception_or_a_skill_and_never_dexterity():
    sneak = HERO | {"initiative_bonus": 1, "traits": {"skill": "Stealth", "skill_bonus": 9}}
    play = started("pf2e", Ada=HERO | {"initiative_bonus": 6}, Bo=sneak, Cy=HERO | {"dexterity": 18})
    enter(play, Ada=10, Bo=10, Cy=10)
    reasons = [slot.places[0].reason for slot in play.fight.slots]
    assert reasons == ["d20 10 + Stealth 9", "d20 10 + Perception 6", "d20 10 + Perception 0"]


def test_enemies_win_ties_and_other_ties_go_by_joining_order():
    play = enter(started("pf2e", Ada=HERO | {"initiative_bonus": 5}, Bo=HERO, Orc={}), Ada=5, Bo=10, Orc=10)
    play.add("Late")
    assert names(enter(play, Late=10)) == ["Orc", "Late", "Ada", "Bo"]


def test_a_delay_is_chosen_before_anything_is_done():
    play = fight()
    assert "Delay" in offered(play)
    act(play, "Ada", "move")
    assert "Delay" not in offered(play)


def test_a_delayer_returns_after_any_other_turn_and_keeps_the_new_place():
    play = fight()
    play.choose("Delay")
    play.do("end_turn")
    play.choose("Step in next")
    assert rest_of_round(play) == ["Bo", "Ada", "Rat"]
    assert rest_of_round(play) == ["Orc", "Bo", "Ada", "Rat"]


def test_a_later_delayer_steps_in_straight_after_the_turn():
    play = fight()
    play.choose("Delay")
    play.do("end_turn")
    play.choose("Step in next")
    rest_of_round(play)
    play.choose("Delay")
    play.choose("Step in next")
    assert rest_of_round(play) == ["Bo", "Orc", "Ada", "Rat"]


def test_a_delay_can_run_into_the_next_round():
    play = fight()
    for _ in range(3):
        play.do("end_turn")
    play.choose("Delay")
    play.choose("Step in next")
    assert (play.fight.round, rest_of_round(play)) == (2, ["Ada", "Rat", "Orc", "Bo"])


def test_a_delayer_has_no_reactions():
    play = fight()
    play.choose("Delay")
    barred(play, "Ada", "strike", "no reactions while delaying", reaction=True)


def test_a_whole_rounds_delay_loses_the_turn_and_keeps_the_old_place():
    play = fight()
    play.choose("Delay")
    rest_of_round(play)
    assert "The delayed turn of Ada is lost." in told(play)
    assert "Step in next" not in offered(play)
    assert rest_of_round(play) == ["Ada", "Orc", "Bo", "Rat"]


def test_a_delay_does_not_extend_effects():
    play = fight()
    play.do("apply_effect", name="Shield", bearer_ids=["Ada"], duration={"until": "UNTIL_END_OF_TURN"})
    assert play.fight.effects
    play.choose("Delay")
    assert not play.fight.effects


def test_a_knocked_out_character_moves_to_just_before_the_turn_in_which_they_fell():
    play = fight()
    play.do("end_turn")
    hurt(play, "Bo", 10)
    assert rest_of_round(play) == ["Orc", "Rat"]
    assert rest_of_round(play) == ["Ada", "Bo", "Orc", "Rat"]


def test_nobody_moves_for_falling_in_their_own_turn():
    play = fight()
    hurt(play, "Ada", 10)
    assert play.order[0] == ("count 20", ["Ada"])
