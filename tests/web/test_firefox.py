"""The main paths once more, in Firefox.

Playwright cannot download there, replace a typed number, or hold back an answer, so such tests stay out.
"""

# ruff: noqa: F401

import pytest

from tests.web.test_actions import (
    test_an_attack_is_three_taps_on_a_phone_and_is_overruled_from_the_result_and_the_log,
)
from tests.web.test_declaring import test_as_many_keys_do_the_same_and_real_dice_go_into_one_strip
from tests.web.test_every_system import test_three_browsers_play_two_rounds_and_a_grpc_watcher_agrees
from tests.web.test_game_master import test_the_printed_link_leads_to_a_sample_fight_in_one_click
from tests.web.test_player_and_spectator import test_the_overlay_is_transparent_and_follows_the_turn

BROWSER = "firefox"


@pytest.fixture
def system_id():
    return "chain"
