import re

import pytest
from playwright.sync_api import expect

from tests.web.fight import button, entry, headline, member, results, send_dialog
from turnlog import commands
from turnlog.v1.command_pb2 import Settings


def test_a_player_is_told_when_they_are_next_and_when_it_is_their_turn(new_fight):
    fight = new_fight()
    phone = fight.player("bree")
    fight.end_turn()
    expect(phone.locator(".now")).to_contain_text("You are next")
    expect(button(phone, "End turn")).to_have_count(0)
    fight.end_turn()
    expect(headline(phone)).to_have_text("Your turn")
    expect(phone).to_have_title(re.compile("Your turn"))
    button(phone, "End turn").tap()
    expect(phone).to_have_title("Ford")


def test_a_player_enters_real_dice_and_rolls_their_own(new_fight):
    fight = new_fight(cast=[entry("Ash", player_character=True, initiative_bonus=2), entry("Ogre")])
    phone = fight.player()
    button(phone, "Real dice").tap()
    phone.get_by_role("textbox").fill("seventeen")
    button(phone, "Enter").tap()
    expect(phone.get_by_role("alert")).to_contain_text("not a die's face")
    phone.get_by_role("textbox").fill("17")
    button(phone, "Enter").tap()
    expect(phone.locator(".toast .total")).to_have_text("= 19")

    button(phone, "Dice").tap()
    for die in ("d6", "d6", "d8"):
        button(phone, die).tap()
    colour = "die => getComputedStyle(die).backgroundColor"
    assert button(phone, "d8").evaluate(colour) == button(phone, "d4").evaluate(colour)
    send_dialog(phone, "Roll")
    *_, last = fight.owner.list_events(fight.id)
    roll = last.events[-1].event.rolled.roll
    assert roll.expression == "2d6+1d8"
    expect(phone.locator(".toast .die")).to_have_text([str(die.face) for die in roll.dice])


@pytest.mark.slow
def test_a_player_still_sees_the_last_blow_of_a_round_while_declaring_for_the_next(new_fight):
    fight = new_fight("adnd2e", cast=[entry("Ash", player_character=True), entry("Ogre")])
    view = fight.submit(commands.declare(["ash", "ogre"], {"weapon": "dagger"}))
    fight.submit(*(commands.roll_due(prompt_id=prompt.id, faces=[4]) for prompt in view.prompts))
    fight.submit(commands.damage("ash", 7))
    assert fight.end_turn().round == 2
    phone = fight.player()
    expect(results(phone)).to_contain_text(["Ash takes 7 damage"])
    expect(button(phone, "As before")).to_be_in_viewport(ratio=1)


def test_a_player_is_not_offered_what_the_table_forbids(new_fight):
    settings = Settings(forbid_player_damage=True, forbid_player_entered_rolls=True)
    phone = new_fight(cast=[entry("Ash", player_character=True), entry("Ogre")], settings=settings).player()
    expect(button(phone, "Roll")).to_be_visible()
    expect(button(phone, re.compile("Real dice|Damage|Invite"))).to_have_count(0)


def test_a_spectator_sees_who_has_acted_and_no_numbers_of_foes(new_fight):
    fight = new_fight()
    tv = fight.spectator()
    fight.submit(commands.damage("ogre", 17))
    fight.end_turn()
    expect(member(tv, "Ash")).to_contain_text("done")
    expect(member(tv, "Bree")).to_contain_text("waiting")
    expect(member(tv, "Ogre").locator(".hp")).to_have_text("bloodied")
    expect(tv.get_by_role("group", name="Tools")).to_have_count(0)


@pytest.mark.slow
def test_the_tv_shows_a_long_declaration_whole(new_fight):
    fight = new_fight("adnd2e")
    fight.submit(commands.declare("ash", {"name": "Protection from normal missiles", "casting_time": 3}))
    declared = member(fight.spectator(), "Ash").locator("em")
    expect(declared).to_contain_text("casting time 3")
    assert declared.evaluate("text => text.scrollWidth <= text.clientWidth")


def test_the_overlay_is_transparent_and_follows_the_turn(new_fight):
    fight = new_fight()
    overlay = fight.spectator("overlay")
    fight.end_turn()
    expect(overlay.locator("[aria-current]")).to_contain_text("Ogre")
    behind = overlay.locator("html, body, .turnlog, main")
    assert set(behind.evaluate_all("all => all.map(one => getComputedStyle(one).backgroundColor)")) == {
        "rgba(0, 0, 0, 0)"
    }


def test_an_overlay_is_the_public_one_with_the_game_masters_link_too(new_fight, server, open_page):
    fight = new_fight()
    fight.submit(commands.hide("ogre"))
    token = fight.owner.invite(fight.id, role="ROLE_GAME_MASTER").token
    overlay = open_page(f"{server.url}/#token={token}&screen=overlay")
    expect(overlay.locator("[aria-current]")).to_contain_text("Ash")
    expect(overlay.get_by_text("Ogre")).to_have_count(0)
    expect(overlay.get_by_role("button")).to_have_count(0)


def test_a_wrong_token_is_explained_and_a_pasted_link_works(new_fight, server, open_page):
    fight = new_fight()
    page = open_page(f"{server.url}/#token=wrong")
    expect(page.get_by_role("alert")).to_contain_text("token")
    page.get_by_label("Or paste the link").fill(f" {server.url}/#token={fight.owner.invite(fight.id).token} ")
    button(page, "Join").click()
    expect(headline(page)).to_have_text("Ash")
