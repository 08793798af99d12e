import re

import pytest
from playwright.sync_api import expect

from tests.server import Server
from tests.web.fight import (
    DESKTOP,
    PHONE,
    Fight,
    button,
    dialog,
    entry,
    headline,
    member,
    more,
    row_menu,
    send_dialog,
    shows,
)
from turnlog import Client, commands
from turnlog.v1.view_pb2 import PHASE_ENDED


def test_the_printed_link_leads_to_a_sample_fight_in_one_click(own_server, open_page):
    server = own_server
    page = open_page(server.announced["Open"], **DESKTOP)
    button(page.get_by_role("group", name="D&D 5e"), "Play a sample").click()
    expect(page.locator(".member")).to_have_count(6)
    page.keyboard.press("n")
    expect(page.locator(".timeline [aria-current]")).to_have_count(1)
    more(page, "Simulate")
    expect(dialog(page)).to_contain_text("By the book it is hard: 550 XP")
    page.keyboard.press("Escape")

    assert "signin" not in page.url
    assert "token" not in page.url
    page.goto(server.announced["Open"])
    expect(button(page, "Sign out")).to_be_visible()
    page.go_back()
    stranger = open_page(server.announced["Open"], **DESKTOP)
    expect(stranger.get_by_role("alert")).to_contain_text("has been used")
    page.reload()
    expect(page.locator(".member")).to_have_count(6)
    page.get_by_role("link", name="All fights").click()
    button(page, "Sign out").click()
    expect(page.get_by_role("heading", name="Join a fight")).to_be_visible()


@pytest.mark.slow
def test_a_fight_is_made_with_options_and_typed_combatants(server, owner, open_page):
    page = open_page(f"{server.url}/#signin={owner.create_sign_in()}", **DESKTOP)
    button(page.get_by_role("group", name="AD&D 2e"), "New fight").click()
    page.get_by_label("Name").fill("Crypt")
    page.get_by_label("Mode", exact=True).select_option("group")
    expect(page.get_by_label("Ruleset")).to_have_value("old-school")
    page.get_by_label("Ruleset").select_option("dnd5e")
    page.get_by_label("Rules", exact=True).select_option("2024")
    page.get_by_label("Players may enter real dice").uncheck()
    button(page, "Create the fight").click()
    button(page, "Add combatants").click()
    page.get_by_label("Name").fill("Ghoul x3")
    page.get_by_label("Full hit points").fill("9")
    page.get_by_label("Size").select_option("large")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Added: Ghoul x3")).to_be_visible()
    page.keyboard.type("Ash")
    page.get_by_label("Player character").check()
    page.keyboard.press("Enter")
    expect(page.locator(".member")).to_have_count(4)

    view = owner.get_encounter(page.url.rpartition("encounter=")[2])
    ghoul, *_, ash = (who.sheet for who in view.combatants)
    assert (view.name, view.options["mode"]) == ("Crypt", "group")
    assert (view.ruleset_id, dict(view.ruleset_options)) == ("dnd5e", {"rules": "2024"})
    assert view.settings.forbid_player_entered_rolls
    assert (ghoul.name, ghoul.max_hp, ghoul.traits["size"]) == ("Ghoul 1", 9, "large")
    assert (ash.name, ash.player_character, ash.HasField("max_hp")) == ("Ash", True, False)


def test_next_damage_and_undo_need_only_the_keyboard(new_fight):
    page = new_fight().game_master()
    page.keyboard.press("n")
    expect(headline(page)).to_have_text("Ogre")
    page.keyboard.press("d")
    expect(page.get_by_label("Amount")).to_be_focused()
    for key in ("1", "2", "Tab", "b", "r", "Enter", "Enter"):
        page.keyboard.press(key)
    expect(member(page, "Bree")).to_contain_text("18/30")
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.keyboard.press("u")
    expect(member(page, "Bree")).to_contain_text("30/30")
    expect(page.locator(".transcript .void")).to_contain_text("Bree takes 12")
    page.keyboard.press("y")
    expect(member(page, "Bree")).to_contain_text("18/30")


def test_a_refusal_is_shown_in_the_form_which_keeps_what_was_typed(new_fight):
    fight = new_fight()
    page = fight.game_master()
    button(page, re.compile("Damage or heal Ogre")).click()
    page.get_by_label("Amount").fill("2d")
    button(page, "Deal damage").click()
    expect(page.get_by_role("dialog").get_by_role("alert")).to_be_visible()
    shows(page, fight.end_turn().revision)
    expect(page.get_by_label("Amount")).to_have_value("2d")

    page.get_by_label("Amount").fill("9")
    button(page.get_by_role("group", name="Targets"), "Ash").click()
    page.get_by_text("Saved for half").click()
    button(page.get_by_role("group", name="Who takes half"), "Ash").click()
    send_dialog(page, "Deal damage")
    assert [who.vitals.hp for who in fight.view.combatants] == [26, 21, 30]


@pytest.mark.slow
def test_moves_notes_settings_and_the_end_are_all_on_the_page(new_fight):
    fight = new_fight()
    page = fight.game_master()
    page.locator(".timeline > li", has_text="Ogre").get_by_role("button").click()
    button(page, "Move").click()
    send_dialog(page, "Move")
    expect(page.locator(".timeline .name")).to_have_text(["Ash", "Bree", "Ogre"])

    more(page, "Sides and groups")
    page.get_by_role("group", name="Side Foes").get_by_label("Side").fill("Giants")
    send_dialog(page, "Save")
    more(page, "Write a note")
    page.get_by_label("Note", exact=True).fill("The bridge burns")
    send_dialog(page, "Write it into the log")
    expect(page.locator(".transcript")).to_contain_text("The bridge burns")
    more(page, "Settings")
    page.get_by_label("Name").fill("Bridge")
    send_dialog(page, "Save")
    more(page, "Stop waiting")
    send_dialog(page, "Move on")
    expect(headline(page)).to_have_text("Bree")
    more(page, "Reset the round")
    send_dialog(page, "Start the round again")
    expect(headline(page)).to_have_text("Ash")
    more(page, "End the fight")
    send_dialog(page, "End the fight")
    assert (fight.view.phase, fight.view.name) == (PHASE_ENDED, "Bridge")
    assert fight.who("Ogre").sheet.side == "Giants"


@pytest.mark.slow
def test_an_empty_side_is_removed_and_groups_are_changed_in_one_revision(new_fight):
    cast = [entry("Ash", player_character=True), entry("Ogre", side="Giants")]
    fight = new_fight(cast=[*cast, entry("Rat", count=2), entry("Bat", count=2)])
    before = fight.submit(commands.remove_combatants("ogre"))
    page = fight.game_master()
    more(page, "Sides and groups")
    expect(page.get_by_role("checkbox", name="Remove")).to_have_count(1)
    page.get_by_label("Remove Giants").check()
    page.get_by_label("Dissolve Rat").check()
    bats = page.get_by_role("group", name="Group Bat")
    bats.get_by_label("Group").fill("Swarm")
    bats.get_by_label("Each rolls their own initiative").check()
    send_dialog(page, "Save")

    view = fight.view
    assert view.revision == before.revision + 1
    assert [side.name for side in view.sides] == ["Party", "Foes"]
    assert [(group.name, group.separate_initiative) for group in view.groups] == [("Swarm", True)]
    assert [who.sheet.group for who in view.combatants] == ["", "", "", "Swarm", "Swarm"]


@pytest.mark.slow
def test_an_offer_with_many_options_is_folded_until_it_is_wanted(new_fight):
    page = new_fight("savage-worlds").game_master(**PHONE)
    expect(button(page, "Roll all 3")).to_be_visible()
    expect(button(page, "ace of spades")).to_have_count(0)
    page.locator("summary", has_text="A card dealt at the table to Ash").tap()
    button(page, "ace of spades").tap()
    expect(button(page, "Roll both")).to_be_visible()
    expect(page.locator(".transcript")).to_contain_text("Ash draws the ace of spades")


def test_a_spell_is_a_bar_up_to_its_slot_and_ties_stand_side_by_side(new_fight):
    fight = new_fight("adnd2e")
    view = fight.submit(
        commands.declare("ash", {"name": "Fireball", "casting_time": 3}),
        commands.declare(["ogre", "bree"], {"weapon": "dagger"}),
    )
    fight.submit(*(commands.roll_due(prompt_id=prompt.id, faces=[4]) for prompt in view.prompts))
    page = fight.game_master()
    tie, spell = (page.locator(".timeline > li").nth(index) for index in (0, 1))
    expect(page.locator(".castings")).to_have_text("Ash begins Fireball")
    expect(tie.locator(".lanes .through")).to_be_visible()
    expect(spell.locator(".lanes .end")).to_be_visible()
    left, right = (actor.bounding_box() for actor in tie.locator(".actor").all())
    assert left["y"] == right["y"]
    spell.get_by_role("button").click()
    expect(spell).to_contain_text("d10 4 + casting time 3")
    fight.submit(commands.damage("ash", 1))
    expect(page.locator(".castings")).to_have_text("Ash began casting")


@pytest.mark.slow
def test_an_invitation_has_the_public_url_wherever_the_page_was_opened(tmp_path, open_page):
    with (
        Server(tmp_path, "--public-url", "https://table.example") as server,
        Client(server.address, server.token) as owner,
    ):
        page = Fight(server, owner, open_page, "dnd5e").game_master()
        button(page, "Invite").click()
        button(page.get_by_role("group", name="Plays"), "Bree").click()
        button(page, "Make a link").click()
        expect(page.get_by_label("Link for Bree")).to_have_value(re.compile("^https://table.example/#token="))
        expect(page.get_by_role("dialog")).not_to_contain_text("this computer only")
        page.close()


def test_an_invitation_lets_a_phone_in_until_it_is_revoked(new_fight, open_page):
    page = new_fight().game_master()
    button(page, "Invite").click()
    expect(page.get_by_role("dialog")).to_contain_text("turnlog serve --host 0.0.0.0")
    button(page.get_by_role("group", name="Plays"), "Bree").click()
    button(page, "Make a link").click()
    expect(page.get_by_role("img", name="The link as a QR code")).to_be_visible()
    phone = open_page(page.get_by_label("Link for Bree").input_value(), **PHONE)
    expect(phone.get_by_role("list", name="Yours")).to_contain_text("Bree")

    row_menu(page, "Bree", "Change whom they play")
    button(page.get_by_role("group", name="Bree plays"), "Ash").click()
    button(page, "Save").click()
    expect(headline(phone)).to_have_text("Your turn")
    row_menu(page, "Bree", "Revoke")
    button(page.get_by_role("dialog", name="Revoke Bree"), "Revoke").click()
    expect(phone.get_by_role("heading", name="This fight cannot be shown")).to_be_visible()


@pytest.mark.slow
def test_a_fight_is_deleted_only_after_asking(new_fight, owner):
    fight = new_fight(name="Doomed")
    page = fight.game_master()
    page.get_by_role("link", name="All fights").click()
    row_menu(page, "Doomed", "Delete")
    assert fight.view.name == "Doomed"
    send_dialog(page, "Delete for good")
    assert fight.id not in [summary.encounter_id for summary in owner.list_encounters()]
