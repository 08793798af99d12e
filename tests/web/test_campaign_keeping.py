"""A campaign's party, fights and library, between fights."""

import re

import pytest
from playwright.sync_api import expect

from tests.web.fight import DESKTOP, PHONE, button, dialog, entry, member, row_menu, send_dialog
from tests.web.group import hit_points, panel, title, upload
from tests.web.test_accessibility import scan
from tests.web.test_safety import MARKUP
from turnlog import commands
from turnlog.v1.action_pb2 import Action
from turnlog.v1.combatant_pb2 import Sheet

ROSTER = b"Name,HP,AC,PC,Attack,Damage\nAda,41,16,yes,+5,1d8+3\nBog witch,45,13,no,+5,2d6\n"


def test_a_campaign_is_made_from_a_roster_and_its_library_stocks_a_prepared_fight(server, owner, open_page):
    page = open_page(f"{server.url}/#token={server.token}", **DESKTOP)
    button(page, "New campaign").click()
    page.get_by_label("Name").fill("Made once")
    button(page, "Create the campaign").dblclick()
    button(panel(page, "Party"), "From a file").click()
    upload(dialog(page), "party.csv", ROSTER)
    send_dialog(page, "Add 2 combatants")
    expect(panel(page, "Party").locator(".member .name")).to_have_text(["Ada"])
    button(page, "Bog witch").click()
    page.get_by_label("Name", exact=True).fill("Fen hag")
    send_dialog(page, "Save")
    expect(panel(page, "Library").locator(".name")).to_have_text(["Fen hag"])

    button(page, "Prepare a fight").click()
    page.keyboard.type("Fen\n")
    button(page, "Add combatants").click()
    page.get_by_label("Name").fill("fen h")
    dialog(page).get_by_role("button", name="Fen hag").click()
    button(dialog(page), "Add").click()
    expect(member(page, "Fen hag")).to_contain_text("45/45")
    page.keyboard.press("Escape")
    button(page, "Start the fight").click()
    expect(hit_points(page, "Ada")).to_have_text("41")
    assert [one.name for one in owner.list_campaigns()].count("Made once") == 1


def test_a_player_heals_rests_and_keeps_their_own_sheet(group):
    potion = Sheet(actions=[Action(name="Potion", healing="4", uses=1)], note="Cursed")
    group.owner.submit(group.id, commands.edit_combatant("ada", potion), commands.damage(["ada", "bo"], 20))
    phone = group.player("Ann", "ada")
    expect(phone.get_by_role("group", name="More for Bo")).to_have_count(0)
    row_menu(phone, "Ada", "Use Potion")
    button(dialog(phone).get_by_role("group").first, "Ada").tap()
    send_dialog(phone, "Use on Ada")
    expect(hit_points(phone, "Ada")).to_have_text("14")
    expect(panel(phone, "Party")).to_contain_text("Ada regains 4")

    row_menu(phone, "Ada", "Import the sheet")
    upload(dialog(phone), "mine.csv", ROSTER)
    send_dialog(phone, "Update Ada")
    button(phone, "Rest").tap()
    button(phone, "Long rest").tap()
    send_dialog(phone, "Rest")
    assert [who.vitals.hp for who in group.view.party.combatants] == [41, 10, 30]

    # A fight that starts meanwhile does not take away what is being typed.
    row_menu(phone, "Ada", "Edit the sheet")
    phone.get_by_label("Armour class").fill("17")
    group.start("Ambush")
    expect(phone).to_have_title(re.compile("Ambush"))
    send_dialog(phone, "Save")
    sheet = group.who("Ada").sheet
    assert (sheet.armor_class, sheet.note, len(sheet.actions)) == (17, "Cursed", 2)


def test_a_double_click_settles_one_clash_and_the_absent_sit_the_next_fight_out(group):
    fight = group.start("Ambush")
    group.prepare("Bridge")
    group.owner.submit(group.id, commands.damage(["ada", "bo"], 5))
    group.owner.submit(fight, commands.damage(["ada", "bo"], 10), commands.end_fight())
    page = group.game_master()
    button(page, "Count both: 15 hp").first.dblclick(delay=120)
    expect(hit_points(page, "Ada")).to_have_text("15")
    button(page, "As the fight left them: 20 hp").click()
    expect(hit_points(page, "Bo")).to_have_text("20")

    button(page, "Start Bridge").click()
    dialog(page).get_by_label("Cy").uncheck()
    button(page, "Start the fight").dblclick()
    expect(page.locator(".combatants .member .name")).to_have_text(["Ogre", "Ada", "Bo"])


@pytest.mark.slow
def test_fights_are_moved_in_renamed_and_copied_and_the_archive_brings_back_a_deleted_campaign(
    group, new_fight
):
    name = f"Alone {group.id}"
    new_fight(name=name).submit(commands.damage("ash", 7), commands.end_fight())
    page = group.game_master()
    page.get_by_role("link", name="All fights").click()
    row_menu(page, name, "Move into a campaign")
    page.get_by_label("Into", exact=True).select_option(group.id)
    send_dialog(page, "Move for good")
    page.go_back()
    row_menu(page, name, "Rename")
    page.get_by_label("Name", exact=True).fill("Crypt")
    send_dialog(page, "Rename")
    row_menu(page, "Crypt", "Copy")
    send_dialog(page, "Copy")

    def download(what):
        button(page, "Download").click()
        page.get_by_label("What", exact=True).select_option(label=what)
        with page.expect_download() as saved:
            send_dialog(page, "Save the file")
        return saved.value.path().read_bytes()

    assert b"Crypt again" not in download("Report: one web page, with statistics")
    archive = download("Archive: to verify, replay or import")
    row_menu(page, "Saga", "Delete the campaign")
    button(page, "Delete for good").click()
    expect(panel(page, "From an archive")).to_be_visible()
    assert group.id not in [one.campaign_id for one in group.owner.list_campaigns()]

    upload(page, "cut.zip", archive[:500])
    expect(page.get_by_role("alert")).to_be_visible()
    upload(page, "saga.zip", archive)
    expect(title(page)).to_contain_text("Saga")
    expect(panel(page, "Prepared").get_by_role("link")).to_have_text(["Crypt again"])
    expect(panel(page, "Past fights").get_by_role("link")).to_have_text(["Crypt"])
    expect(hit_points(page, "Ash")).to_have_text("23")


@pytest.mark.slow
def test_the_campaigns_pages_pass_axe_fit_a_phone_and_keep_markup_as_text(group):
    long = MARKUP + "W" * 20
    owner, fight = group.owner, group.start(long)
    owner.submit(group.id, commands.damage("ada", 1), commands.add_combatants(entry(long, count=1)))
    owner.submit(fight, commands.damage("ada", 2), commands.end_fight())
    owner.save_creatures(group.id, entry(long, count=1))
    owner.set_joining(group.id, True)
    owner.ask_to_join(group.view.join_code, long)
    group.prepare(long)
    master, tv = group.game_master(**PHONE), group.screen(color_scheme="dark")
    for page in (master, tv):
        expect(page.locator("main")).to_contain_text(long)
        assert page.locator("#planted").count() == 0
        scan(page)
