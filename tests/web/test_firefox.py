"""Signing in and declaring once more, in Firefox. `test_firefox_more.py` has the other main paths.

Playwright cannot download there, replace a typed number, or hold back an answer, so such tests stay out.
"""

# ruff: noqa: F401

from tests.web.test_declaring import test_as_many_keys_do_the_same_and_real_dice_go_into_one_strip
from tests.web.test_game_master import test_the_printed_link_leads_to_a_sample_fight_in_one_click

BROWSER = "firefox"
