from contextlib import suppress
from random import Random

import pytest

from turnlog_service.refusal import Refusal
from turnlog_service.testing.play import GAME_MASTER, SPECTATOR, Play, player
from turnlog_service.testing.random_commands import RandomCommands
from turnlog_service.views.turn_order import Gallery


@pytest.mark.parametrize("seed", range(2))
def test_a_view_patched_from_earlier_ones_equals_one_built_afresh(system_id, seed):
    play, random = Play(system_id, seed=seed), Random(seed)
    commands = RandomCommands(play, random)
    play.submit([commands.cast()])
    callers = [GAME_MASTER, SPECTATOR, *map(player, play.fight.combatants)]
    gallery = Gallery(play.system, "play")
    for _ in range(150):
        sender, request = commands.request()
        with suppress(Refusal):
            play.submit(request, sender)
        for caller in random.sample(callers, 3):
            assert gallery.viewer(caller).view(play.state, bytes(32)) == play.view(caller)
    assert play.state.revision > 30
