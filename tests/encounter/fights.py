"""Sets up fights in memory, and carries them forward in any system."""

from contextlib import contextmanager

import pytest

from turnlog.v1 import turn_pb2
from turnlog_service.refusal import Refusal
from turnlog_service.testing.play import GAME_MASTER, Play


@contextmanager
def refused(reason, match=None):
    with pytest.raises(Refusal, match=match) as caught:
        yield caught
    assert caught.value.reason == reason, caught.value


def kinds(events):
    return [event.WhichOneof("kind") for event in events]


def awaited(play, by=GAME_MASTER):
    return [prompt for prompt in play.view(by).prompts if not prompt.optional]


def reasons(play, combatant_id, by=GAME_MASTER):
    places = (place for slot in play.view(by).slots for place in slot.places)
    return [place.reason for place in places if place.combatant_id == combatant_id]


def shown(play, combatant_id, by=GAME_MASTER):
    return next((who for who in play.view(by).combatants if who.id == combatant_id), None)


def effects(play):
    return [effect.name for effect in play.fight.effects.values()]


def hit(play, actor, target, kind, damage=""):
    dealt = {"damage": {"expression": damage}} if damage else {"outcome": "OUTCOME_HIT"}
    return play.do("record_action", actor_id=actor, kind=kind, target_ids=[target], **dealt)


def hurt(play, target, amount, **fields):
    return play.do("damage", target_ids=[target], amount={"expression": str(amount)}, **fields)


def step(play):
    """Gives the plainest answer to what the fight waits for."""
    if play.active:
        return play.do("end_turn")
    prompts = awaited(play)
    first = prompts[0]
    if first.kind == turn_pb2.PROMPT_KIND_START:
        return play.do("start_fight")
    if first.kind == turn_pb2.PROMPT_KIND_DECLARE:
        ids = [i for prompt in prompts if prompt.kind == first.kind for i in prompt.combatant_ids]
        return play.do("declare", combatant_ids=ids, declaration=play.system.samples[0])
    if first.kind == turn_pb2.PROMPT_KIND_ROLL:
        return play.do("roll_due")
    if first.kind == turn_pb2.PROMPT_KIND_CHOOSE:
        return play.do("choose", prompt_id=first.id, option_id=first.options[0].id)
    return play.do("move_on")


def until(play, done):
    """Plays on until `done()`, and gives the events on the way."""
    events = []
    for _ in range(300):
        if done():
            return events
        events += step(play)
    raise AssertionError("The fight never got there")


def to_turn(play, combatant_id=None):
    return until(play, lambda: combatant_id in play.active if combatant_id else play.active)


def to_round(play, number):
    return until(play, lambda: play.fight.round == number)


def actors(events):
    return [place.combatant_id for event in events for place in event.turn_began.places]


def to_last_turn(play):
    def last():
        ahead = play.branch()
        if not ahead.active:
            return False
        step(ahead)
        until(ahead, lambda: ahead.active or ahead.fight.round > play.fight.round)
        return ahead.fight.round > play.fight.round

    until(play, last)


def gathered(system_id, seed=0, **options):
    """Characters A and B face X and Y, all with 20 hit points. The fight has not started."""
    play = Play(system_id, seed=seed, **options)
    for name in "ABXY":
        play.add(name, player_character=name in "AB", max_hp=20)
    return play


def under_way(system_id, prepare=lambda play: None):
    """The first turn of `gathered`, with dice that keep the two sides out of each other's turns."""
    for seed in range(100):
        play = gathered(system_id, seed)
        prepare(play)
        to_turn(play)
        if not any({"A", "B"} & set(ids) and set(ids) - {"A", "B"} for _, ids in play.order):
            return play
    raise AssertionError("No seed keeps the sides apart")
