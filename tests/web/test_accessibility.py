import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.web.fight import CAST, DESKTOP, PHONE, button, entry, headline, member, more, shows
from turnlog import commands
from turnlog.v1.action_pb2 import Action
from turnlog.v1.command_pb2 import OUTCOME_HIT

AXE = Path(__file__).parents[2] / "clients/node_modules/axe-core/axe.min.js"
BITE = Action(name="Bite" * 12, attack_bonus=4, damage="1d6")


def scan(page):
    """What axe-core finds, and whether the page is wider than the screen."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())
    found = page.evaluate(
        "axe.run({preload: false, resultTypes: ['violations']}).then(all => all.violations)"
    )
    assert [
        (rule["id"], node["html"], node["failureSummary"]) for rule in found for node in rule["nodes"]
    ] == []
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


@pytest.mark.skipif(not AXE.exists(), reason="axe-core is not installed: run `npm install` in clients/")
@pytest.mark.parametrize(
    ("scheme", "device"),
    [pytest.param("light", DESKTOP, marks=pytest.mark.slow), ("dark", PHONE)],
    ids=["desktop", "phone"],
)
def test_every_screen_passes_axe_and_fits_its_width(new_fight, scheme, device):
    look = {"color_scheme": scheme, **device}
    fight = new_fight("adnd2e", cast=[*CAST, entry("Goblin" * 12, count=2, actions=[BITE])])
    master, player = fight.game_master(**look), fight.player(**look)
    scan(master)
    scan(player)

    others = [who.id for who in fight.view.combatants[1:]]
    fight.submit(
        commands.declare("ash", {"name": "Fireball", "casting_time": 9}),
        commands.declare(others, {"weapon": "dagger"}),
        commands.roll_due(),
        commands.damage("ogre", 20),
        commands.apply_effect("Slowed", "ogre"),
    )
    fight.end_turn()
    bite = {"actor_ids": [others[-1]], "reaction": True, "outcome": OUTCOME_HIT, "ask_for_faces": True}
    revision = fight.submit(commands.use_action(0, BITE.name, "ash", **bite)).revision
    for page in (master, player, *(fight.spectator(screen, **look) for screen in ("", "overlay", "replay"))):
        shows(page, revision)
        scan(page)

    def scan_dialog():
        expect(master.get_by_role("dialog")).to_be_visible()
        scan(master)
        master.keyboard.press("Escape")
        expect(master.get_by_role("dialog")).to_have_count(0)

    for tool in ("Damage", "Effect", "Dice", "Add", "Invite", re.compile("Act…|Other…"), "Overrule"):
        button(master, tool).first.click()
        scan_dialog()
    more(master, "Settings")
    scan_dialog()
    if device is PHONE:
        button(master, "Combatants").click()
    button(member(master, "Ogre"), "Ogre").click()
    scan(master)
    for name in ("Edit the sheet", "Add an action", "Add an effect", "Add a counter"):
        button(master, name).click()
    scan_dialog()
    master.get_by_role("link", name="All fights").click()
    expect(master.locator(".systems li").first).to_be_visible()
    scan(master)


def test_the_keyboard_keeps_its_place_and_turns_are_announced(new_fight):
    page = new_fight().game_master()
    button(page, "End turn").press("Enter")
    expect(page.get_by_role("status")).to_contain_text("Round 1")
    expect(headline(page)).to_have_text("Ogre")
    expect(page.get_by_role("region", name="What to do")).to_be_focused()
    button(page, "Dice").press("Enter")
    expect(page.get_by_role("dialog")).to_be_visible()
    page.keyboard.press("Escape")
    expect(button(page, "Dice")).to_be_focused()
