"""Faults of the turn that other trackers have had, tried in every installed system."""

import pytest

from tests.encounter.fights import (
    actors,
    awaited,
    effects,
    gathered,
    hurt,
    kinds,
    refused,
    step,
    to_last_turn,
    to_round,
    to_turn,
    under_way,
    until,
)
from turnlog.v1.event_pb2 import Event
from turnlog.v1.turn_pb2 import PROMPT_KIND_ROLL
from turnlog_service.encounter.engine.replay import replay
from turnlog_service.refusal import Code, Refusal
from turnlog_service.systems import registry
from turnlog_service.testing.play import GAME_MASTER, SPECTATOR, player

ORDERED = [key for key, system in registry.installed().items() if not system.picks_turns]
TURNING = {"turn_began", "turn_ended", "slot_skipped", "round_opened", "effect_ended"}


def seating(play, by=GAME_MASTER):
    return [[place.combatant_id for place in slot.places] for slot in play.view(by).slots]


def rolls_due(play, by=GAME_MASTER):
    return [prompt for prompt in play.view(by).prompts if prompt.kind == PROMPT_KIND_ROLL and prompt.yours]


def declare_all(play):
    if play.system.declaration_type:
        play.do("declare", combatant_ids=list(play.fight.combatants), declaration=play.system.samples[0])


def test_1_removing_one_who_has_acted_leaves_the_active_turn_alone(system_id):
    play = under_way(system_id)
    first = play.active[0]
    until(play, lambda: play.active and first not in play.active)
    before = (play.active, play.fight.turn)
    assert not TURNING.intersection(kinds(play.do("remove_combatants", combatant_ids=[first])))
    assert (play.active, play.fight.turn) == before


def test_2_removing_the_rounds_last_actor_opens_the_next_round(system_id):
    play = under_way(system_id)
    to_last_turn(play)
    events = play.do("remove_combatants", combatant_ids=play.active)
    events += to_round(play, 2)
    opened = kinds(events).index("round_opened")
    assert actors(events[:opened]) == []
    assert kinds(events).count("round_opened") == 1


def test_3_removing_the_active_combatant_begins_the_next_turn_of_the_same_round(system_id):
    play = under_way(system_id)
    removed = play.active
    following = next((ids for _, ids in play.order if not set(ids) & set(removed)), None)
    play.do("remove_combatants", combatant_ids=removed)
    to_turn(play)
    assert play.fight.round == 1
    assert play.active == following or play.system.picks_turns
    assert not set(play.active) & set(removed)


def test_4_a_newcomer_an_edit_or_a_move_starts_no_turn_and_ticks_no_effect(system_id):
    play = under_way(system_id)
    for until_when in ("UNTIL_START_OF_TURN", "UNTIL_END_OF_TURN"):
        play.do("apply_effect", name="Blessed", bearer_ids=list("ABXY"), duration={"until": until_when})
    before, start = (play.active, play.fight.turn, effects(play)), len(play.log)
    play.add("late", initiative_bonus=30)
    if rolls_due(play):
        play.do("roll_due")
    play.do("edit_combatant", combatant_id="A", sheet={"initiative_bonus": -30})
    play.do("move_in_order", combatant_id=next(key for key in "ABXY" if key not in play.active))
    assert (play.active, play.fight.turn, effects(play)) == before
    assert not TURNING.intersection(kinds(event for events in play.log[start:] for event in events))


def test_5_when_the_first_is_defeated_the_first_standing_acts_and_the_round_opens_once(system_id):
    play = under_way(system_id)
    first = play.active[0]
    to_last_turn(play)
    events = play.do("set_vitals", combatant_id=first, defeated=True)
    events += until(play, lambda: play.fight.round == 2 and play.active)
    assert kinds(events).count("round_opened") == 1
    assert first not in actors(events + to_round(play, 3)[:-1])


@pytest.mark.parametrize("side", ["Party", "Foes", "A third side"])
def test_6_someone_who_arrives_in_round_2_joins(system_id, side):
    play = under_way(system_id)
    until(play, lambda: play.fight.round == 2 and play.active)
    play.add("late", side=side)
    to_turn(play, "late")
    assert play.fight.round <= 3


@pytest.mark.parametrize("system_id", ORDERED)
def test_7_rolls_made_before_the_start_stand(system_id):
    play = gathered(system_id)
    declare_all(play)
    play.do("roll_due", player("A"))
    early = dict(play.fight.rolls)
    to_turn(play)
    assert early
    assert early.items() <= play.fight.rolls.items()
    keys = [event.rolled.key for events in play.log for event in events if event.HasField("rolled")]
    assert len(keys) == len(set(keys))


@pytest.mark.parametrize("system_id", ORDERED)
def test_8_the_tied_have_one_order_for_everyone_and_after_a_replay(system_id):
    play = gathered(system_id)
    declare_all(play)
    for _ in range(4):
        if due := [prompt for prompt in rolls_due(play) if "tie" not in prompt.text]:
            play.do("roll_due", prompt_id=due[0].id, faces=[2] * due[0].dice.count("d"))
    to_last_turn(play)
    *_, replayed = replay(
        play.system, ([Event.FromString(e.SerializeToString()) for e in r] for r in play.log)
    )
    assert replayed.fight.slots == play.fight.slots
    assert seating(play) == seating(play, player("A")) == seating(play, SPECTATOR)
    assert set(actors(event for events in play.log for event in events)) == set("ABXY")


def goblins(play):
    for name in ("G1", "G2"):
        play.add(name, group="Goblins", max_hp=5)


@pytest.mark.parametrize("system_id", ORDERED)
def test_9_a_group_keeps_its_place_when_its_first_member_dies_or_another_joins(system_id):
    play = under_way(system_id, goblins)

    def places(name):
        return [(slot.id, slot.rank) for slot in play.fight.slots_of(name)]

    before = places("G2")
    assert before == places("G1")
    hurt(play, "G1", 5)
    play.do("remove_combatants", combatant_ids=["G1"])
    play.add("G3", group="Goblins")
    assert places("G2") == before
    until(play, lambda: play.fight.round == 2 and play.active)
    assert places("G3") == places("G2") != []


def test_10_two_presses_of_next_end_one_turn(system_id):
    play = under_way(system_id)
    turn = play.fight.turn
    play.do("end_turn", turn=turn)
    for command in ("end_turn", "move_on", "reset_round"):
        with refused("TURN_PASSED") as caught:
            play.do(command, turn=turn)
        assert caught.value.code == Code.ABORTED


@pytest.mark.parametrize("system_id", [*ORDERED, "chain"])
def test_11_three_presses_of_roll_make_one_roll(system_id):
    play, owner = gathered(system_id), player("A")
    play.do("start_fight")
    until(play, lambda: rolls_due(play, owner))
    prompt = rolls_due(play, owner)[0]
    assert kinds(play.do("roll_due", owner, prompt_id=prompt.id)).count("rolled") == 1
    for again in ({"prompt_id": prompt.id}, {}):
        with pytest.raises(Refusal):
            play.do("roll_due", owner, **again)


def test_12_a_player_ends_their_own_turn_even_the_rounds_last_and_no_other(system_id):
    play = under_way(system_id)
    to_last_turn(play)
    stranger = player(next(name for name in "ABXY" if name not in play.fight.active.actor_ids))
    for named in ({}, {"combatant_id": play.active[0]}):
        with refused("NOT_YOURS"):
            play.do("end_turn", stranger, **named)
    events = play.do("end_turn", player(*play.active))
    while play.fight.round == 1:
        assert awaited(play)[0].options
        events += step(play)
    assert "round_opened" in kinds(events)


def test_moving_on_is_recorded_with_who_had_not_answered(system_id):
    play = under_way(system_id)
    silent = play.active
    assert list(play.do("move_on")[0].moved_on.combatant_ids) == silent


@pytest.mark.parametrize("system_id", ORDERED)
def test_an_override_moves_one_place_and_is_marked_in_the_log(system_id):
    play = under_way(system_id)
    mover = next(ids[0] for _, ids in reversed(play.order) if ids[0] not in play.active)
    play.do("move_in_order", combatant_id=mover, before_slot_id=play.fight.slots[1].id)
    assert play.events()[0].text == f"Override: the game master moves {mover} in the order."
    assert actors(play.do("end_turn")) == [mover]
