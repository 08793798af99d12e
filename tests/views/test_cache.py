"""The cache and the changes between views, against the plain functions."""

from contextlib import suppress
from random import Random

import pytest

from turnlog.changes import apply_change
from turnlog.v1.view_pb2 import View, ViewChange
from turnlog_service.refusal import Refusal
from turnlog_service.testing.play import GAME_MASTER, SPECTATOR, Play, player
from turnlog_service.testing.random_commands import RandomCommands
from turnlog_service.views.cache import ViewCache

NOT_IN_A_CHANGE = (
    "encounter_id",
    "revision",
    "head",
    "role",
    "undo_revision",
    "redo_revision",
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


@pytest.mark.parametrize("seed", range(3))
def test_a_cached_view_equals_the_plain_one_in_any_order_of_moments(system_id, seed):
    play, random = random_fight(system_id, seed), Random(seed)
    callers = [GAME_MASTER, SPECTATOR, *map(player, play.states[2].fight.combatants)]
    cache, revisions = ViewCache(play.rules, "play"), range(1, len(play.states))
    for revision in [*revisions, *random.sample(revisions, 30)]:
        for caller in random.sample(callers, 4):
            cached = cache.view(caller, play.states[revision], bytes(32))
            assert View.FromString(cached) == play.view(caller, revision)


@pytest.mark.parametrize("seed", range(3))
def test_a_watcher_rebuilds_each_view_from_changes_however_many_revisions_it_skips(system_id, seed):
    play, random = random_fight(system_id, seed), Random(seed)
    callers = [GAME_MASTER, SPECTATOR, *map(player, play.states[2].fight.combatants)]
    cache, shown = ViewCache(play.rules, "play"), {}
    for state in play.states[1:]:
        for caller in random.sample(callers, 4):
            sight, view = shown.get(caller, (None, None))
            sight, whole, message = cache.news(caller, sight, state, bytes(32))
            assert whole == (view is None)
            view = View.FromString(message) if whole else apply_change(view, ViewChange.FromString(message))
            assert view == play.view(caller, state.revision)
            shown[caller] = sight, view


@pytest.mark.parametrize("caller", [GAME_MASTER, SPECTATOR], ids=lambda caller: caller.id)
@pytest.mark.parametrize("seed", range(3))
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
