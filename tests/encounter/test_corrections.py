"""The game master's moves and corrections within a round."""

import pytest

from tests.encounter.fights import (
    actors,
    awaited,
    effects,
    hit,
    hurt,
    refused,
    shown,
    to_round,
    to_turn,
    under_way,
)
from tests.systems.seating import HERO, act, enter, names, rest_of_round, started, told
from turnlog.v1 import turn_pb2, view_pb2
from turnlog_service.testing.play import SPECTATOR, Play, player


def three():
    return enter(started("dnd5e", Tavi=HERO, Orla=HERO, Brute={}), Tavi=19, Orla=12, Brute=6)


def before(play, combatant_id):
    return play.fight.slots_of(combatant_id)[0].id


def status(play, combatant_id):
    return view_pb2.TurnStatus.Name(shown(play, combatant_id).status).removeprefix("TURN_STATUS_")


def places(play, combatant_id):
    found = (p for slot in play.view().slots for p in slot.places if p.combatant_id == combatant_id)
    return [turn_pb2.PlaceStatus.Name(place.status).removeprefix("PLACE_STATUS_") for place in found]


def declared(system, dice, **declarations):
    """Fighter and Mage are the party. `dice` has a face for each who rolls."""
    play = Play(system)
    for name in declarations:
        traits = {"routines": "three"} if (name, system) == ("Fighter", "advancer") else {}
        play.add(name, max_hp=20, player_character=name in ("Fighter", "Mage"), traits=traits)
    play.do("start_fight")
    for name, declaration in declarations.items():
        play.declare(name, **declaration)
    return enter(play, **dice)


def duel():
    return declared(
        "adnd2e", {"Orc": 1, "Mage": 5}, Orc={"weapon": "dagger"}, Mage={"action": "spell", "casting_time": 3}
    )


def test_someone_moved_before_the_active_turn_acts_next_and_then_at_the_new_place():
    play = three()
    play.do("move_in_order", combatant_id="Orla", before_slot_id=before(play, "Tavi"))
    assert (status(play, "Orla"), play.view().next_combatant_ids) == ("TO_COME", ["Orla"])
    assert rest_of_round(play) == ["Tavi", "Orla", "Brute"]
    assert rest_of_round(play) == ["Orla", "Tavi", "Brute"]


def test_the_one_who_is_acting_takes_the_turn_at_the_new_place_and_no_effect_ticks():
    play = three()
    play.do("apply_effect", name="Dodging", bearer_ids=["Tavi"], duration={"until": "UNTIL_END_OF_TURN"})
    play.do("move_in_order", combatant_id="Tavi")
    assert effects(play) == ["Dodging"]
    assert rest_of_round(play) == ["Orla", "Brute", "Tavi"]


def test_a_turn_in_which_something_was_done_cannot_be_moved():
    play = three()
    act(play, "Tavi", "move")
    with refused("TURN_BEGUN", "End it first"):
        play.do("move_in_order", combatant_id="Tavi")


def test_someone_who_has_acted_gets_no_second_turn_from_a_move():
    play = three()
    play.do("end_turn")
    play.do("move_in_order", combatant_id="Tavi")
    assert rest_of_round(play) == ["Orla", "Brute"]
    assert rest_of_round(play) == ["Orla", "Brute", "Tavi"]


def test_two_swap_and_each_acts_once():
    play = three()
    play.do("move_in_order", combatant_id="Tavi", swap_with_id="Brute")
    assert rest_of_round(play) == rest_of_round(play) == ["Brute", "Orla", "Tavi"]


@pytest.mark.parametrize("system", ["adnd2e", "advancer", "greyhawk", "side", "pf2e", "savage-worlds"])
def test_a_latecomer_is_not_counted_as_waiting_and_can_be_placed_now(system):
    play = under_way(system)
    play.add("Late", side="Wolves")
    assert status(play, "Late") in ("JOINS_NEXT_ROUND", "TO_ROLL")
    play.do("move_in_order", combatant_id="Late")
    assert status(play, "Late") == "TO_COME"
    events = to_round(play, 2)
    opened = next(index for index, event in enumerate(events) if event.HasField("round_opened"))
    assert actors(events[:opened]).count("Late") == 1


def test_someone_who_declares_nothing_has_no_action():
    play = Play("adnd2e")
    play.add("Idler")
    play.add("Orc")
    play.do("start_fight")
    play.do("declare", combatant_ids=["Idler"], nothing=True)
    to_turn(play)
    assert status(play, "Idler") == "NO_ACTION"


@pytest.mark.parametrize("system", ["adnd2e", "advancer"])
def test_a_caster_who_is_hit_is_lost_for_the_rest_of_the_round_and_not_next(system):
    attack, spell = {"weapon": "dagger"}, {"action": "spell", "casting_time": 3}
    dice = {"Orc": 1, "Mage": 5, "Ogre": 10}
    slow = {"weapon": "halberd"}
    if system == "advancer":
        attack, spell, dice = {"action": "melee"}, {"action": "spell", "segments": 4}, {"Mage": 2, "Orc": 6}
        slow = {"action": "delay", "segments": 9}
    play = declared(system, dice, Orc=attack, Mage=spell, Ogre=slow)
    assert (play.active, play.view().next_combatant_ids) == (["Orc"], ["Mage"])
    hurt(play, "Mage", 2)
    assert play.view().next_combatant_ids == ["Ogre"]
    for _ in range(2):
        assert (status(play, "Mage"), places(play, "Mage")) == ("LOST", ["LOST"])
        play.do("end_turn")


def fighter_with_three_routines():
    return declared(
        "advancer", {"Fighter": 6, "Orc": 1}, Fighter={"action": "melee"}, Orc={"action": "melee"}
    )


def test_a_fighter_with_a_closing_attack_left_has_a_turn_to_come():
    play = fighter_with_three_routines()
    to_turn(play, "Orc")
    assert (status(play, "Fighter"), places(play, "Fighter")) == ("TO_COME", ["DONE", "DONE", "WAITING"])


def test_the_named_one_of_three_places_moves():
    play = fighter_with_three_routines()
    opening, usual, closing = (slot.id for slot in play.fight.slots_of("Fighter"))
    play.do("move_in_order", combatant_id="Fighter", slot_id=closing, before_slot_id=before(play, "Orc"))
    assert [slot.id for slot in play.fight.slots_of("Fighter")][:2] == [opening, usual]
    assert rest_of_round(play) == ["Fighter", "Fighter", "Fighter", "Orc"]


def test_an_archer_with_two_shots_opens_and_closes_the_round():
    shots = {"action": "missile", "shots": 2}
    play = declared("advancer", {"Mage": 1, "Orc": 6}, Mage=shots, Orc={"action": "melee"})
    assert names(play) == ["Mage", "Orc", "Mage"]


def test_a_called_out_total_answers_a_roll_that_is_due():
    play = enter(started("dnd5e", Seer=HERO | {"initiative_bonus": 2}, Brute={}), Brute=20)
    play.do("set_initiative", combatant_id="Seer", total=26)
    assert play.order == [("count 26", ["Seer"]), ("count 20", ["Brute"])]


def test_a_called_out_total_has_the_weapons_speed_in_it_and_a_bonus_adds_to_that():
    play = declared("adnd2e", {"Fighter": 2, "Orc": 9}, Fighter={"weapon": "5"}, Orc={"weapon": "4"})
    play.do("set_initiative", combatant_id="Orc", total=10)
    assert play.order == [("count 7", ["Fighter"]), ("count 10", ["Orc"])]
    play.do("set_initiative", combatant_id="Orc", bonus={"expression": "-2"})
    assert play.order[1] == ("count 8", ["Orc"])
    play.do("set_initiative", combatant_id="Orc", total=4)
    assert play.order[0] == ("count 4", ["Orc"])


def test_a_bonus_die_is_added_to_a_total_and_the_untouched_turn_waits():
    play = three()
    play.do("set_initiative", combatant_id="Orla", bonus={"expression": "1d8", "faces": [8]})
    assert play.order[0] == ("count 20", ["Orla"])
    assert rest_of_round(play) == ["Orla", "Tavi", "Brute"]


def test_a_mistyped_die_is_corrected_in_one_step_and_the_log_says_so():
    play = duel()
    play.do("set_initiative", combatant_id="Orc", faces=[10])
    assert "Override: Orc rolls 1d10 for initiative: [10]" in told(play)
    assert rest_of_round(play) == ["Mage", "Orc"]


def test_a_face_that_the_die_does_not_have_changes_nothing():
    play = duel()
    with refused("BAD_FACES"):
        play.do("set_initiative", combatant_id="Orc", faces=[11])


def test_a_declaration_is_corrected_with_the_dice_as_they_fell():
    play = duel()
    slower = {"combatant_ids": ["Orc"], "declaration": {"weapon": "halberd"}}
    with refused("ORDER_SETTLED", "override"):
        play.do("declare", **slower)
    play.do("declare", override=True, **slower)
    assert play.order == [("count 8", ["Mage"]), ("count 10", ["Orc"])]
    assert "Override: Orc declares: halberd" in told(play)
    assert rest_of_round(play) == ["Mage", "Orc"]


def test_only_the_game_master_overrides_and_not_what_was_acted_on():
    play = duel()
    with refused("GAME_MASTER_ONLY"):
        play.do("declare", player("Mage"), combatant_ids=["Mage"], nothing=True, override=True)
    hit(play, "Orc", "Mage", "attack")
    with refused("TURN_BEGUN"):
        play.do("declare", combatant_ids=["Orc"], nothing=True, override=True)


def test_in_adnd2e_no_die_is_rolled_before_all_have_declared():
    play = started("adnd2e", Orc={}, Mage=HERO)
    play.declare("Orc", weapon="dagger")
    assert [prompt.kind for prompt in awaited(play)] == [turn_pb2.PROMPT_KIND_DECLARE]
    with refused("NO_ROLL_DUE"):
        play.roll("Orc", 1)


def test_in_greyhawk_a_groups_dice_wait_for_all_its_members():
    play = started("greyhawk", A={"group": "Pack"}, B={"group": "Pack"}, Mage=HERO)
    play.declare("A", actions=["move"])
    with refused("NO_ROLL_DUE"):
        play.roll("A", 1)
    play.declare("B", actions=["move"])
    play.roll("A", 1)
    with refused("ALREADY_ROLLED"):
        play.declare("B", actions=["spell"])


def jackals():
    play = started("dnd5e", Tavi=HERO)
    play.do("add_combatants", entries=[{"sheet": {"name": "Jackal"}, "count": 3}])
    play.roll("Tavi", 15)
    play.do("roll_due", faces=[5])
    return play


def test_a_group_that_is_set_to_roll_separately_mid_fight_is_asked_for_rolls():
    play = jackals()
    play.do("set_group", group={"name": "Jackal", "separate_initiative": True})
    rolls = [prompt for prompt in play.view().prompts if prompt.kind == turn_pb2.PROMPT_KIND_ROLL]
    for prompt, face in zip(rolls, (20, 9, 3), strict=True):
        play.do("roll_due", prompt_id=prompt.id, faces=[face])
    first, second, third = (prompt.combatant_ids[0] for prompt in rolls)
    assert rest_of_round(play) == ["Tavi", first, second, third]
    assert rest_of_round(play) == [first, "Tavi", second, third]


def test_a_fourth_jackal_joins_the_group():
    play = jackals()
    play.do("add_combatants", entries=[{"sheet": {"name": "Jackal"}}])
    newest = play.view().combatants[-1]
    assert (newest.sheet.name, newest.sheet.group) == ("Jackal 4", "Jackal")
    assert [len(ids) for _, ids in play.order] == [1, 4]


def holding():
    play = started("savage-worlds", Ann=HERO, Orc={}, Bo=HERO)
    for card in ("ace of spades", "9 of clubs", "2 of clubs"):
        play.choose(card)
    play.choose("Hold", "Ann")
    return play


def test_a_holder_interrupts_a_turn_which_then_goes_on():
    play = holding()
    play.choose("Interrupt now", by=player("Ann"))
    assert rest_of_round(play) == ["Ann", "Orc", "Bo"]


def test_a_joker_can_interrupt():
    play = started("savage-worlds", Ann=HERO, Orc={})
    for card in ("red joker", "9 of clubs"):
        play.choose(card)
    play.choose("Hold", "Ann")
    play.choose("Interrupt now")
    assert rest_of_round(play) == ["Ann", "Orc"]


@pytest.mark.parametrize("condition", ["Stunned", "shaken"])
def test_a_holder_who_is_stunned_or_shaken_loses_hold(condition):
    play = holding()
    play.do("apply_effect", name=condition, bearer_ids=["Ann"])
    assert not shown(play, "Ann").delaying
    assert rest_of_round(play) == ["Orc", "Bo"]


def test_someone_who_cannot_act_is_told_so_and_offered_nothing():
    play = three()
    play.do("apply_effect", name="Paralyzed", bearer_ids=["Orla"], incapacitates=True)
    play.do("end_turn")
    (prompt,) = play.view(player("Orla")).prompts
    assert prompt.cannot_act and "cannot act" in prompt.text
    assert not prompt.options and not prompt.actions


def test_an_edits_line_says_what_changed():
    play = three()
    play.do("edit_combatant", combatant_id="Tavi", sheet={"armor_class": 17, "max_hp": 12})
    assert play.events()[0].text == "Tavi is edited: full hit points 12; armour class 17."


def test_a_foes_edit_does_not_tell_players_what_changed():
    play = three()
    play.do("edit_combatant", combatant_id="Brute", sheet={"armor_class": 17})
    assert not any("rmo" in str(logged) for logged in play.events(player("Tavi")))


def test_the_view_says_when_the_turn_began():
    play = three()
    ended = play.do("end_turn")
    play.do("add_note", text="Later")
    assert play.view(SPECTATOR).turn_began_ms == ended[0].time_ms
