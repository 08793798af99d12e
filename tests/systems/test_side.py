import pytest

from tests.systems.seating import HERO, act, awaited, barred, enter, hurt, names, rest_of_round, started, told
from turnlog_service.refusal import Refusal
from turnlog_service.testing.play import SPECTATOR

WHOLE = {"whole_fight": True}


def declared(options=None, casters=(), **sheets):
    play = started("side", options, **sheets)
    for prompt in awaited(play):
        (name,) = prompt.combatant_ids
        play.declare(name, **({"action": "spell", "name": "Sleep"} if name in casters else {}))
    return play


def steps(play):
    return [f"{label}: {'+'.join(actors)}" for label, actors in play.order]


def test_sides_roll_a_d6_each_round_and_act_in_phases_highest_first():
    play = declared(casters=["Mage"], Ada=HERO, Mage=HERO, Orc={})
    assert [prompt.dice for prompt in awaited(play)] == ["1d6", "1d6"]
    enter(play, Ada=5, Orc=2)
    party = ["movement: Ada", "missiles: Ada", "spells: Mage", "melee: Ada"]
    assert steps(play) == [*party, "movement: Orc", "missiles: Orc", "melee: Orc"]
    rest_of_round(play)
    play.do("declare", repeat=True)
    assert enter(play, Ada=1, Orc=2).active == ["Orc"]


def test_declarations_come_before_the_dice():
    play = started("side", Ada=HERO, Orc={})
    with pytest.raises(Refusal, match="No roll"):
        play.roll("Ada", 3)


def test_each_phase_takes_its_own_kind_of_action():
    play = enter(declared(Ada=HERO), Ada=3)
    for kind, other in (("move", "melee"), ("missile", "spell"), ("melee", "move")):
        barred(play, "Ada", other, "This phase is for")
        assert act(play, "Ada", kind)
        play.do("end_turn")


def test_a_retreat_is_declared_and_gives_up_the_attack():
    play = started("side", Ada=HERO)
    play.declare("Ada", action="retreat")
    assert steps(enter(play, Ada=3)) == ["movement: Ada"]


def test_whoever_declares_nothing_still_moves_and_fights():
    play = started("side", Ada=HERO)
    play.do("move_on")
    assert steps(play) == ["movement: Ada", "missiles: Ada", "melee: Ada"]


def test_tied_sides_are_simultaneous():
    play = enter(declared(Ada=HERO, Orc={}), Ada=4, Orc=4)
    assert names(play) == ["Ada+Orc"] * 3
    play.do("end_turn")
    play.do("end_turn")
    act(play, "Ada", "melee", target_ids=["Orc"], damage={"expression": "10"})
    assert act(play, "Orc", "melee")


def test_ties_are_rerolled_by_option():
    play = enter(declared({"reroll_ties": True}, Ada=HERO, Orc={}), Ada=4, Orc=4)
    assert names(enter(play, Ada=1, Orc=2)) == ["Orc"] * 3 + ["Ada"] * 3


def test_slow_weapons_strike_last_in_the_round():
    play = enter(declared(Ada=HERO | {"traits": {"slow_weapon": True}}, Orc={}), Ada=6, Orc=1)
    assert steps(play) == [
        "movement: Ada",
        "movement: Orc",
        "missiles: Orc",
        "melee: Orc",
        "slow weapons: Ada",
    ]


@pytest.mark.parametrize(("face", "outcome"), [(1, "Mage loses Sleep"), (6, "Mage completes Sleep")])
def test_a_caster_hit_before_their_phase_loses_the_spell(face, outcome):
    play = enter(declared(casters=["Mage"], Mage=HERO, Orc={}), Mage=face, Orc=3)
    hurt(play, "Mage", 1)
    assert ("Mage" in rest_of_round(play)) == (face == 6)
    assert outcome in told(play)


def test_players_cannot_tell_which_foe_is_casting():
    views = [
        enter(declared(casters=casters, Ada=HERO, Shaman={}), Ada=6, Shaman=1).view(SPECTATOR)
        for casters in ([], ["Shaman"])
    ]
    assert [slot.label for slot in views[0].slots] == [slot.label for slot in views[1].slots]
    assert "Sleep" not in str(views[1])


def test_the_surprised_sit_out_round_one():
    play = enter(declared(Ada=HERO, Orc={"surprised": True}), Ada=1, Orc=6)
    assert rest_of_round(play) == ["Ada"] * 3


def test_one_d20_per_side_can_last_the_whole_fight_with_no_phases():
    play = enter(started("side", WHOLE, Ada=HERO, Bo=HERO, Orc={}), Ada=19, Orc=7)
    assert act(play, "Ada", "spell") and act(play, "Ada", "move")
    play.add("Rat")
    play.add("Wolf", side="Wolves")
    enter(play, Wolf=7)
    assert [rest_of_round(play), rest_of_round(play)] == [["Ada+Bo", "Orc+Rat", "Wolf"]] * 2


def test_a_round_with_phases_is_not_kept_when_the_option_changes():
    play = enter(declared(Ada=HERO), Ada=3)
    play.do("configure", options=WHOLE)
    rest_of_round(play)
    assert [prompt.dice for prompt in awaited(play)] == ["1d20"]
