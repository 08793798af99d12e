import pytest

from tests.encounter.fights import (
    effects,
    gathered,
    hurt,
    kinds,
    refused,
    shown,
    step,
    to_last_turn,
    to_round,
    to_turn,
    under_way,
    until,
)
from turnlog_service.testing.play import SPECTATOR, Play, player

START, END, NEXT_END = "UNTIL_START_OF_TURN", "UNTIL_END_OF_TURN", "UNTIL_END_OF_NEXT_TURN"


def apply(play, bearer, name="Marked", source_id="", **duration):
    play.do("apply_effect", name=name, bearer_ids=[bearer], source_id=source_id, duration=duration)


def ending(play):
    """Plays until no effect is left. Gives the round of the end, and the events before and after it."""
    events = until(play, lambda: not play.fight.effects)
    index = kinds(events).index("effect_ended")
    return events[index].round, events[:index], events[index + 1 :]


def yet_to_act(play):
    return next(name for name in "XYAB" if name not in play.fight.acted)


def began(events):
    return [place.combatant_id for event in events for place in event.turn_began.places]


def test_13_bearer_source_and_timer_are_separate(system_id):
    play = under_way(system_id)
    timer = yet_to_act(play)
    bearer, source = [name for name in "ABXY" if name != timer][:2]
    apply(play, bearer, source_id=source, until=END, combatant_id=timer)
    (effect,) = shown(play, bearer).effects
    assert (effect.bearer_id, effect.source_id) == (bearer, source)
    number, before, _ = ending(play)
    assert number == 1
    assert any(timer in event.turn_ended.combatant_ids for event in before)
    assert play.system.effects_by_round or timer in before[-1].turn_ended.combatant_ids


def test_14_until_my_next_turn_ends_this_round_if_i_have_not_acted(system_id):
    play = under_way(system_id)
    me = yet_to_act(play)
    apply(play, me, until=START)
    number, before, after = ending(play)
    assert number == 1
    assert play.system.effects_by_round or (me not in began(before) and me in began(after))


def test_until_my_next_turn_lasts_into_the_next_round_if_i_have(system_id):
    play = under_way(system_id)
    to_last_turn(play)
    apply(play, play.active[0], until=START)
    assert ending(play)[0] == 2


def test_the_end_of_this_turn_and_of_the_next_differ_on_ones_own_turn(system_id):
    play = under_way(system_id)
    other = play.branch()
    apply(play, play.active[0], until=END)
    apply(other, other.active[0], until=NEXT_END)
    assert (ending(play)[0], ending(other)[0]) == (1, 2)


@pytest.mark.parametrize("when", [START, END, NEXT_END])
@pytest.mark.parametrize("fate", ["defeated", "removed", "held"])
def test_15_an_effect_ends_though_its_timer_never_acts(system_id, fate, when):
    play = under_way(system_id)
    timer = yet_to_act(play)
    apply(play, play.active[0], until=when, combatant_id=timer)
    if fate == "defeated":
        play.do("set_vitals", combatant_id=timer, defeated=True)
    elif fate == "removed":
        play.do("remove_combatants", combatant_ids=[timer])
    else:
        play.do("apply_effect", name="Held", bearer_ids=[timer], incapacitates=True)
    to_round(play, 2)
    assert "Marked" not in effects(play)


def test_16_a_one_round_effect_lasts_as_long_on_the_first_as_on_anyone(system_id):
    play = under_way(system_id)
    play.do("apply_effect", name="Marked", bearer_ids=list("ABXY"), duration={"rounds": 1})
    to_last_turn(play)
    assert len(effects(play)) == 4
    events = until(play, lambda: len(effects(play)) < 4)
    assert effects(play) == []
    assert {event.round for event in events if event.HasField("effect_ended")} == {2}


def test_16_a_one_round_effect_on_a_lone_combatant_lasts_until_their_next_turn(system_id):
    play = Play(system_id)
    play.add("A", player_character=True)
    to_turn(play)
    apply(play, "A", rounds=1)
    assert ending(play)[0] == 2
    assert play.fight.round == 2


def test_an_effect_from_before_the_fight_counts_whole_rounds(system_id):
    play = gathered(system_id)
    apply(play, "A", rounds=2)
    number, _, after = ending(play)
    assert (number, kinds(after)[0]) == (2, "round_opened")


def test_an_effect_without_a_duration_lasts_until_it_is_removed(system_id):
    play = under_way(system_id)
    apply(play, "A")
    to_round(play, 4)
    play.do("remove_effect", player("A"), effect_id=shown(play, "A").effects[0].id)
    assert effects(play) == []


def test_a_lair_slot_is_not_the_turn_that_an_effect_waits_for():
    play = Play("chain")
    play.add("A", player_character=True)
    play.add("dragon", traits={"lair": True})
    to_turn(play, "dragon")
    apply(play, "dragon", until=NEXT_END)
    step(play)
    assert effects(play) == ["Marked"]
    assert ending(play)[0] == 1


def test_a_duration_is_rounds_or_a_turn_and_not_both():
    with refused("BAD_DURATION"):
        apply(gathered("chain"), "A", rounds=1, until=END)


def concentrating(system_id="chain", **sheet):
    play = gathered(system_id, ruleset="dnd5e")
    play.do("edit_combatant", combatant_id="A", sheet={"max_hp": 90, **sheet})
    play.do(
        "apply_effect", player("A"), name="Bless", bearer_ids=list("BX"), source_id="A", concentration=True
    )
    return play


def checks(play, by):
    return [prompt for prompt in play.view(by).prompts if "concentration" in prompt.text]


@pytest.mark.parametrize(("damage", "face", "left"), [(3, 8, 2), (3, 7, 0), (31, 13, 2), (31, 12, 0)])
def test_damage_prompts_a_check_whose_failure_drops_the_effects_together(system_id, damage, face, left):
    play = concentrating(system_id, concentration_bonus=2)
    hurt(play, "A", damage)
    (prompt,) = checks(play, player("A"))
    assert (prompt.dice, prompt.text[-5:]) == ("1d20+2", f"DC {max(10, damage // 2)}")
    play.do("roll_due", player("A"), prompt_id=prompt.id, faces=[face])
    assert (len(effects(play)), checks(play, player("A"))) == (left, [])


def test_without_a_bonus_each_check_asks_for_its_result_in_turn():
    play = concentrating()
    hurt(play, "A", 40)
    hurt(play, "A", 1)
    assert [prompt.text for prompt in checks(play, SPECTATOR)] == ["A: concentration, DC 20 (1 more to come)"]
    play.choose("held", by=player("A"))
    assert [prompt.text for prompt in checks(play, SPECTATOR)] == ["A: concentration, DC 10"]
    play.choose("lost", by=player("A"))
    assert effects(play) == []


@pytest.mark.parametrize(
    ("command", "fields"),
    [
        ("damage", {"target_ids": ["A"], "amount": {"expression": "90"}}),
        ("set_vitals", {"combatant_id": "A", "hp": 0}),
        ("remove_combatants", {"combatant_ids": ["A"]}),
        ("remove_combatants", {"combatant_ids": ["B", "X"]}),
        ("apply_effect", {"name": "Sleep", "bearer_ids": ["A"], "incapacitates": True}),
        ("apply_effect", {"name": "Haste", "bearer_ids": ["A"], "source_id": "A", "concentration": True}),
    ],
)
def test_concentration_and_the_checks_owed_for_it_end_together(command, fields):
    play = concentrating()
    hurt(play, "A", 1)
    play.do(command, **fields)
    assert "Bless" not in effects(play)
    assert not any("concentration" in prompt.text for prompt in play.view().prompts)


def test_one_linked_effect_can_end_alone_or_take_the_rest_with_it():
    play = concentrating()
    first = shown(play, "B").effects[0].id
    with refused("NOT_YOURS"):
        play.do("remove_effect", player("B"), effect_id=first, end_concentration=True)
    alone = play.branch()
    alone.do("remove_effect", player("B"), effect_id=first)
    play.do("remove_effect", player("A"), effect_id=first, end_concentration=True)
    assert (effects(alone), effects(play)) == (["Bless"], [])


def test_a_concentration_check_does_not_fix_the_declarations():
    play = concentrating("advancer", concentration_bonus=20)
    play.declare("A", action="melee")
    hurt(play, "A", 1)
    play.do("roll_due")
    play.declare("A", action="missile")
    assert shown(play, "A").declared == "missile"
