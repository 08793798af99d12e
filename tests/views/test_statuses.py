"""What the view says of the round is what then happens."""

from collections import Counter
from contextlib import suppress
from random import Random

import pytest

from tests.encounter.fights import awaited, step
from turnlog.v1 import turn_pb2, view_pb2
from turnlog_service.refusal import Refusal
from turnlog_service.systems import registry
from turnlog_service.testing.play import GAME_MASTER, Play, command
from turnlog_service.testing.random_commands import RandomCommands

# The view says what will happen "if nothing changes". These are the changes that merely playing on can bring.
CHANGES = {"damaged", "healed", "vitals_set", "spell_lost"}
NO_TURN_TO_COME = {
    view_pb2.TURN_STATUS_DONE,
    view_pb2.TURN_STATUS_LOST,
    view_pb2.TURN_STATUS_NO_ACTION,
    view_pb2.TURN_STATUS_JOINS_NEXT_ROUND,
}


def rest_of_round(play):
    """The turns that begin from now on in this round, and the first of the next. None if something
    changed."""
    ahead, turns, next_round = play.branch(), [], False
    for _ in range(400):
        for event in step(ahead):
            if event.WhichOneof("kind") in CHANGES:
                return None
            next_round |= event.HasField("round_opened")
            if event.HasField("turn_began"):
                if next_round:
                    return turns, event.turn_began
                turns.append(event.turn_began)
        if next_round and not play.system.keeps_order(play.fight):
            return turns, None
    return None


def check(play, seen):
    view = play.view()
    if view.phase != view_pb2.PHASE_TURNS or not (outcome := rest_of_round(play)):
        return
    turns, first_of_next = outcome
    taken = Counter((turn.slot_id, place.combatant_id) for turn in turns for place in turn.places)
    for slot in view.slots:
        for place in slot.places:
            seen[place.status] += 1
            assert taken[slot.id, place.combatant_id] == (place.status == turn_pb2.PLACE_STATUS_WAITING), (
                place
            )
    own = {place.combatant_id for turn in turns for place in turn.places if not place.extra}
    for who in view.combatants:
        if who.status == view_pb2.TURN_STATUS_TO_COME and who.id not in play.fight.delaying:
            assert who.id in own, who.id
        elif who.status in NO_TURN_TO_COME:
            assert who.id not in own, who.id
    undecided = any(prompt.kind != turn_pb2.PROMPT_KIND_TURN for prompt in awaited(play))
    undecided |= any(who.status == view_pb2.TURN_STATUS_TO_ROLL for who in view.combatants)
    if view.next_combatant_ids and not undecided:
        following = turns[0] if turns else first_of_next
        assert view.next_round == (not turns)
        assert list(view.next_combatant_ids) == [place.combatant_id for place in following.places]
        seen["next"] += 1


def an_upset(play, random):
    ids, slots = list(play.fight.combatants), [slot.id for slot in play.fight.slots]
    samples = play.system.samples or [{}]
    if casters := list(play.fight.castings):
        return command("damage", target_ids=casters[:1], amount={"expression": "1"})
    mover, other = random.choice(ids), random.choice(ids)
    return random.choice(
        [
            command("declare", combatant_ids=[mover], declaration=random.choice(samples), override=True),
            command("move_in_order", combatant_id=mover, before_slot_id=random.choice(["", *slots])),
            command("move_in_order", combatant_id=mover, swap_with_id=other),
            command("set_initiative", combatant_id=mover, faces=[random.randint(1, 6)]),
            command("add_combatants", entries=[{"sheet": {"name": "Latecomer", "max_hp": 5}}]),
            command("damage", target_ids=[mover], amount={"expression": "1"}),
        ]
    )


@pytest.mark.parametrize("system_id", registry.installed())
def test_what_is_called_waiting_next_and_lost_is_what_happens(system_id):
    seen = Counter()
    for seed in range(8):
        random, play = Random(seed), Play(system_id, seed=seed)
        commands = RandomCommands(play, random)
        with suppress(Refusal):
            play.do("configure", options=commands.form(play.system.options_type, 0.4))
        play.submit([commands.cast()])
        for _ in range(60):
            caller, request = commands.request()
            if random.random() < 0.3 and play.fight.combatants:
                caller, request = GAME_MASTER, [an_upset(play, random)]
            with suppress(Refusal):
                play.submit(request, caller)
                check(play, seen)
    assert seen[turn_pb2.PLACE_STATUS_DONE] > 20
    assert play.system.picks_turns or min(seen["next"], seen[turn_pb2.PLACE_STATUS_WAITING]) > 10
    assert seen[turn_pb2.PLACE_STATUS_LOST] or system_id not in ("adnd2e", "advancer")
