"""The main paths that `test_firefox.py` leaves out."""

# ruff: noqa: F401

import pytest

from tests.web.test_actions import (
    test_an_attack_is_three_taps_on_a_phone_and_is_overruled_from_the_result_and_the_log,
)
from tests.web.test_campaign_people import (
    test_the_next_fight_takes_two_clicks_and_after_a_restart_everyone_returns,
)
from tests.web.test_connection import test_pages_recover_from_a_crash_and_a_tap_made_meanwhile_counts_once
from tests.web.test_every_system import test_three_browsers_play_two_rounds_and_a_grpc_watcher_agrees
from tests.web.test_one_intent import test_a_double_click_declares_for_one
from tests.web.test_player_and_spectator import test_the_overlay_is_transparent_and_follows_the_turn

pytestmark = pytest.mark.slow
BROWSER = "firefox"


@pytest.fixture
def system_id():
    return "chain"
