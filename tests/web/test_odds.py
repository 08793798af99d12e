"""Odds beside the actions, and simulations."""

import re

import pytest
from playwright.sync_api import expect

from tests.web.fight import LAPTOP, button, dialog, entry, more, send_dialog, shows
from turnlog import commands
from turnlog.v1.action_pb2 import Action
from turnlog.v1.combatant_pb2 import Sheet

SWORD = Action(name="Long sword", attack_bonus=5, damage="1d8+3")
FIREBALL = Action(name="Fireball", damage="6d6", casting_time=3)
DUEL = (
    entry("Ash", player_character=True, armor_class=12, actions=[FIREBALL, SWORD]),
    entry("Ogre", armor_class=16, actions=[SWORD], challenge_rating="2"),
)


def test_odds_stand_beside_each_action_and_move_no_button(new_fight):
    fight = new_fight("adnd2e", cast=DUEL, start=False)
    master, phone = fight.game_master(**LAPTOP), fight.player()
    held = []
    phone.route("**/GetOdds", lambda route: held.append(route))
    with phone.expect_request("**/GetOdds"):
        fight.submit(commands.start_fight())
    before = button(phone, "Long sword").bounding_box()
    expect(button(master, "Long sword").first).to_have_text(re.compile("first 45% · hit 50%"))
    held[0].continue_()
    phone.unroute("**/GetOdds")
    # A d10 + 3 is below a d10 + 5 in 64 cases of 100, and level with it in 8.
    expect(button(phone, "Fireball")).to_contain_text("before long sword: 64%, together 8%")
    expect(button(phone, "Long sword")).to_contain_text("on AC 12: 70%")
    expect(button(phone, "Fireball").locator("small").last).to_have_text("21.0 damage expected")
    assert button(phone, "Long sword").bounding_box() == before
    button(phone, "Other…").click()
    button(dialog(phone), "Spell").click()
    phone.get_by_label("Casting time").fill("5")
    typed = phone.locator(".typed-odds")
    expect(typed).to_contain_text("before long sword: 45%, together 10%")
    expect(typed).to_be_in_viewport(ratio=1)
    button(dialog(phone), "Spell").click()
    button(dialog(phone), "Fireball").click()
    phone.get_by_label("Casting time").fill("")
    expect(typed).to_have_text("count 6 to 11 · before long sword: 64%, together 8%")
    button(dialog(phone), "Higher ground").click()
    expect(typed).to_contain_text("count 5 to 10")
    phone.keyboard.press("Escape")
    master.keyboard.press("o")
    expect(dialog(master)).to_contain_text("before Ogre with long sword: 64%, together 8%")
    master.keyboard.press("Escape")

    more(master, "Settings")
    master.get_by_label("Show the odds").uncheck()
    send_dialog(master, "Save")
    expect(button(phone, "Fireball")).to_have_text("Fireball")
    assert not fight.player().locator(".with-odds").count()


def test_typed_odds_cover_every_foe(new_fight):
    foes = [
        entry(f"Mage{time}", actions=[Action(name="Bolt", casting_time=time)]) for time in (3, 4, 5, 6, 8)
    ]
    page = new_fight("adnd2e", cast=[DUEL[0], *foes]).game_master(**LAPTOP)
    button(page, "Other…").first.click()
    button(dialog(page), "Spell").click()
    page.get_by_label("Casting time").fill("3")
    # One d10 is below another in 45 cases of 100, and below another + 5 in 85.
    expect(page.locator(".typed-odds")).to_contain_text("first 45\N{EN DASH}85%")
    expect(page.locator(".typed-odds")).to_be_in_viewport(ratio=1)


@pytest.mark.slow
def test_odds_are_asked_for_again_only_when_their_grounds_change(new_fight):
    fight = new_fight(cast=DUEL, start=False)
    fight.submit(commands.set_initiative("ash", total=30), commands.start_fight(), commands.roll_due())
    page = fight.game_master()
    sword = button(page, "Long sword")
    expect(sword).to_contain_text("hit 50%")
    asked = []
    page.on("request", lambda request: asked.append(request) if request.url.endswith("GetOdds") else None)
    page.clock.install()
    for idle in (commands.damage("ogre", 20), commands.add_note("Rain"), commands.roll_dice("d6")):
        shows(page, fight.submit(idle).revision)
        page.clock.run_for(1000)
    fight.submit(commands.apply_effect("Poisoned", "ash"))
    expect(sword).to_contain_text("hit 25%")
    assert len(asked) == 1
    sword.click()
    button(dialog(page), "Ogre").click()
    expect(dialog(page)).to_contain_text("on Ogre: 25%")


@pytest.mark.slow
def test_a_simulation_is_cancelled_compared_and_saved(new_fight):
    fight = new_fight(cast=DUEL, start=False)
    before = fight.submit(commands.edit_combatant("ash", Sheet(stats={"level": 3})))
    page = fight.game_master(**LAPTOP)
    button(page, "How hard is it?").click()
    dialog(page).locator("summary").click()
    page.get_by_role("spinbutton", name="Fights").fill("100000")
    button(page, "Simulate again").click()
    expect(dialog(page)).to_contain_text("of 100,000 fights")
    expect(dialog(page)).to_contain_text("By the book it is")
    button(page, "Cancel").click()
    expect(dialog(page).get_by_role("status")).to_have_text("Cancelled.")

    page.get_by_role("spinbutton", name="Fights").fill("40")
    button(page, "Modified Greyhawk").click()
    button(page, "Simulate again").click()
    expect(page.get_by_role("columnheader")).to_contain_text(["D&D 5e", "Modified Greyhawk"])
    *_, alone = fight.owner.simulate(fight.id, fights=40)
    wins = alone.results[0].party_wins
    expected = f"{wins.value:.0%} ({100 * wins.low:.0f} to {100 * wins.high:.0f})"
    expect(page.get_by_role("row", name="The party wins").get_by_role("cell").first).to_have_text(expected)
    with page.expect_download() as saved:
        button(page, "Save as a page, with secrets").click()
    assert saved.value.suggested_filename == "simulation-with-secrets.html"
    assert "Modified Greyhawk" in saved.value.path().read_text()
    assert fight.view.revision == before.revision
