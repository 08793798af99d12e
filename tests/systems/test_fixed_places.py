import pytest

from tests.systems.seating import HERO, awaited, enter, names, rest_of_round, started, told
from turnlog_service.testing.play import SPECTATOR, Play

pytestmark = pytest.mark.parametrize("system", ["dnd5e", "pf2e"])


def imported(system, *entries):
    play = Play(system)
    listed = [
        {"id": name, "initiative": total, "sheet": {"name": name, **sheet}} for name, total, sheet in entries
    ]
    play.do("add_combatants", entries=listed)
    play.do("start_fight")
    return play


def test_a_foes_note_does_not_repeat_its_reason(system):
    play = imported(system, ("Ada", 18, HERO), ("Troll", 12, {}))
    places = [(place.reason, place.note) for slot in play.view().slots for place in slot.places]
    assert places == [("initiative 18, brought along", ""), ("initiative", "total 12, brought along")]


def test_the_roll_is_made_once_and_the_highest_goes_first(system):
    play = enter(started(system, Ada=HERO | {"initiative_bonus": 5}, Orc={}), Ada=10, Orc=14)
    assert play.order == [("count 15", ["Ada"]), ("count 14", ["Orc"])]
    assert [rest_of_round(play), rest_of_round(play)] == [["Ada", "Orc"]] * 2


def test_identical_monsters_share_a_roll_unless_the_group_rolls_apart(system):
    play = started(
        system, A={"group": "Orcs"}, B={"group": "Orcs"}, Chief={"group": "Orcs", "initiative_bonus": 4}
    )
    assert [list(prompt.combatant_ids) for prompt in awaited(play)] == [["A", "B"], ["Chief"]]
    play.do("set_group", group={"name": "Orcs", "separate_initiative": True})
    assert len(awaited(play)) == 3


def test_a_latecomer_acts_this_round_only_if_their_place_is_still_ahead(system):
    play = enter(started(system, Ada=HERO, Orc={}), Ada=15, Orc=5)
    play.add("Quick")
    play.add("Slow")
    enter(play, Quick=20, Slow=10)
    assert rest_of_round(play) == ["Ada", "Slow", "Orc"]
    assert rest_of_round(play) == ["Quick", "Ada", "Slow", "Orc"]


def test_a_round_waits_for_a_latecomers_roll(system):
    play = enter(started(system, Ada=HERO), Ada=15)
    play.add("Orc")
    play.do("end_turn")
    enter(play, Orc=3)
    assert (play.fight.round, play.active) == (1, ["Orc"])


def test_latecomers_who_tie_go_after_those_seated_and_never_with_them(system):
    play = enter(started(system, A={}, B={}), A=15, B=10)
    for name in "CD":
        play.add(name)
        play.roll(name, 10)
    assert names(play) == ["A", "B", "C", "D"]


def test_a_new_member_of_a_group_takes_its_place_with_no_roll(system):
    play = enter(started(system, Ada=HERO, A={"group": "Orcs"}), Ada=15, A=5)
    play.add("B", group="Orcs")
    assert rest_of_round(play) == ["Ada", "A+B"]


def test_an_imported_fight_keeps_its_order_with_ties_in_file_order(system):
    play = imported(
        system, ("Low", 3, {}), ("Ada", 12, HERO), ("Orc", 12, {"initiative_bonus": 9}), ("Bo", 12, HERO)
    )
    assert [rest_of_round(play), rest_of_round(play)] == [["Ada", "Orc", "Bo", "Low"]] * 2


def test_a_reroll_sets_imported_totals_aside(system):
    play = imported(system, ("Ada", 12, HERO), ("Orc", 3, {}))
    play.do("reset_round", reroll=True)
    assert names(enter(play, Ada=1, Orc=2)) == ["Orc", "Ada"]


def test_the_game_master_can_reorder_for_good(system):
    play = enter(started(system, A={}, B={}, C={}), A=15, B=10, C=5)
    play.do("move_in_order", combatant_id="C", before_slot_id=play.fight.slots[1].id)
    assert [rest_of_round(play), rest_of_round(play)] == [["A", "C", "B"]] * 2


def test_a_foes_bonus_is_for_the_game_master_alone(system):
    play = enter(
        started(system, Ada=HERO | {"initiative_bonus": -1}, Orc={"initiative_bonus": 777}), Ada=9, Orc=4
    )
    orc, ada = (slot.places[0] for slot in play.view().slots)
    assert orc.note.startswith("d20 4 + ") and orc.note.endswith(" 777")
    assert ada.reason.startswith("d20 9 - ")
    assert "777" not in str(play.view(SPECTATOR)) + told(play, SPECTATOR)
    assert "d20 4" not in str(play.view(SPECTATOR)) + told(play, SPECTATOR)
