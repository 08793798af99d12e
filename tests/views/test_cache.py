"""The cache and the changes between views, against the plain functions."""

from contextlib import suppress
from functools import reduce
from random import Random

import pytest
from msgspec.structs import replace

from tests.slow import slow
from turnlog.changes import apply_change
from turnlog.commands import reveal
from turnlog.v1.view_pb2 import View, ViewChange
from turnlog_service.encounter.state import Fight
from turnlog_service.refusal import Refusal
from turnlog_service.testing.play import GAME_MASTER, SPECTATOR, Play, player
from turnlog_service.testing.random_commands import RandomCommands
from turnlog_service.views.cache import ViewCache

SEEDS = [0, *slow(1, 2)]
NOT_IN_A_CHANGE = (
    "encounter_id",
    "revision",
    "head",
    "role",
    "undo_revision",
    "redo_revision",
    "overrule_from",
    "prompts",
    "notices",
)


def random_fight(system_id, seed, steps=150):
    play, random = Play(system_id, seed=seed), Random(seed)
    commands = RandomCommands(play, random)
    play.submit([commands.cast()])
    for _ in range(steps):
        sender, request = commands.request()
        with suppress(Refusal):
            play.submit(request, sender)
    assert play.state.revision > 30
    return play


@pytest.mark.parametrize("seed", SEEDS)
def test_a_cached_view_equals_the_plain_one_in_any_order_of_moments(system_id, seed):
    play, random = random_fight(system_id, seed), Random(seed)
    callers = [GAME_MASTER, SPECTATOR, *map(player, play.states[2].fight.combatants)]
    cache, revisions = ViewCache(play.rules, "play"), range(1, len(play.states))
    for revision in [*revisions, *random.sample(revisions, 30)]:
        for caller in random.sample(callers, 4):
            cached = cache.view(caller, play.states[revision], bytes(32))
            assert View.FromString(cached) == play.view(caller, revision)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_watcher_rebuilds_each_view_from_changes_however_many_revisions_it_skips(system_id, seed):
    play, random = random_fight(system_id, seed), Random(seed)
    callers = [GAME_MASTER, SPECTATOR, *map(player, play.states[2].fight.combatants)]
    cache, shown = ViewCache(play.rules, "play"), {}
    for state in play.states[1:]:
        for caller in random.sample(callers, 4):
            snapshot, view = shown.get(caller, (None, None))
            snapshot, whole, message = cache.update_for(caller, snapshot, state, bytes(32))
            assert whole == (view is None)
            view = View.FromString(message) if whole else apply_change(view, ViewChange.FromString(message))
            assert view == play.view(caller, state.revision)
            shown[caller] = snapshot, view


@pytest.mark.parametrize("caller", [GAME_MASTER, SPECTATOR], ids=lambda caller: caller.id)
@pytest.mark.parametrize("seed", SEEDS)
def test_changes_add_up_to_the_view(system_id, seed, caller):
    play, rebuilt = random_fight(system_id, seed), View()
    cache = ViewCache(play.rules, "play")
    for before, after in zip(play.states, play.states[1:], strict=False):
        rebuilt = apply_change(
            rebuilt, ViewChange.FromString(cache.change(caller, before.fight, after.fight))
        )
        expected = play.view(caller, after.revision)
        for name in NOT_IN_A_CHANGE:
            expected.ClearField(name)
        assert rebuilt == expected


def sight_of_its_own(play, caller, state):
    """It shares no piece with another snapshot, and has no trace of a place or a slot that is not shown."""
    snapshot = ViewCache(play.rules, "play").update_for(caller, None, state, bytes(32)).snapshot
    slots = {
        key: slot._replace(places={who: place for who, place in slot.places.items() if place})
        for key, slot in snapshot.pieces.slots.items()
        if slot.whole
    }
    return replace(snapshot, pieces=replace(snapshot.pieces, slots=slots, fight=Fight(slots=(*slots,))))


@pytest.mark.parametrize("seed", SEEDS)
def test_the_bytes_of_a_change_tell_no_more_than_the_two_views(system_id, seed):
    play = random_fight(system_id, seed)
    for caller in SPECTATOR, player(*list(play.states[2].fight.combatants)[:2]):
        cache, shown, plain = ViewCache(play.rules, "play"), None, None
        for state in play.states[1:]:
            earlier, plain = plain, sight_of_its_own(play, caller, state)
            shown, _, message = cache.update_for(caller, shown, state, bytes(32))
            if earlier:
                fresh = ViewCache(play.rules, "play")
                assert message == fresh._since(caller, fresh._moment_of(state), earlier, plain).message


def changes_for(play, caller):
    cache, shown = ViewCache(play.rules, "play"), None
    for state in play.states[1:]:
        shown, _, message = cache.update_for(caller, shown, state, bytes(32))
        yield message


def test_a_hidden_combatant_in_a_shared_slot_does_not_show_in_the_form_of_a_change():
    sent = []
    for lurker_side in ("Foes", "Others"):
        play = Play("side")
        for name in ("Orc", "Imp"):
            play.add(name, side="Foes")
        play.add("Ada", player_character=True)
        play.add("Lurker", side=lurker_side, visibility="VISIBILITY_HIDDEN")
        play.do("start_fight")
        play.do("declare", combatant_ids=[*play.fight.combatants], declaration=play.system.samples[0])
        play.roll("Orc", 6)
        play.roll("Ada", 3)
        if lurker_side == "Others":
            play.roll("Lurker", 1)
        play.do("end_turn", combatant_id="Orc")
        change = ViewChange.FromString([*changes_for(play, SPECTATOR)][-1])
        sent.append([[len(slot.places) for slot in slots] for slots in (change.places, change.view.slots)])
    assert sent[0] == sent[1] == [[], [2]]


def test_a_players_characters_stay_theirs_when_a_hidden_one_is_revealed():
    play, both = Play("dnd5e"), player("Ada", "Bo")
    play.add("Ada", player_character=True)
    play.add("Bo", player_character=True, visibility="VISIBILITY_HIDDEN")
    play.submit([reveal("Bo")])
    whole, *changes = changes_for(play, both)
    view = reduce(apply_change, map(ViewChange.FromString, changes), View.FromString(whole))
    assert [who.yours for who in view.combatants] == [True, True]
