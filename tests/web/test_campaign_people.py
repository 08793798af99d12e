"""Links that last: following the group, coming back, and being let in or out."""

import re

import pytest
from playwright.sync_api import expect

from tests.web.fight import DESKTOP, PHONE, button, dialog, entry, row_menu, send_dialog
from tests.web.group import PARTY, Group, hit_points, panel, title
from turnlog import Client, commands
from turnlog.v1.combatant_pb2 import VISIBILITY_HIDDEN


def test_the_next_fight_takes_two_clicks_and_after_a_restart_everyone_returns(own_server, open_page):
    with Client(own_server.address, own_server.token) as owner:
        group = Group(own_server, owner, open_page)
        ambush = group.start("Ambush")
        group.prepare("Bridge")
        master = group.game_master()
        master.get_by_role("link", name="Continue").click()
        phones = [group.player(f"{name}'s player", name.lower()) for name in PARTY]
        others = [*phones, group.screen()]
        owner.submit(ambush, commands.damage("ada", 12), commands.damage("cy", 5), commands.end_fight())

    def all_show(pages, name):
        for page in pages:
            expect(title(page)).to_contain_text(name)
            for character, left in zip(PARTY, ("18", "30", "25"), strict=True):
                expect(hit_points(page, character)).to_have_text(left)
            assert "tl_" not in page.url

    all_show(others, "Saga")
    assert [page.get_by_text("Bridge").count() for page in others] == [0] * 4
    button(master, "Start Bridge").click()
    button(master, "Start the fight").click()
    all_show([master, *others], "Bridge")

    devices = [page.context for page in (master, *others)]
    for page in (master, *others):
        page.close()
    own_server.kill()
    own_server.start()
    master, *others = (device.new_page() for device in devices)
    for page in (master, *others):
        page.goto(own_server.url)
    all_show(others, "Bridge")
    for phone, name in zip(others, PARTY, strict=False):
        expect(phone.locator(".combatants .member", has=phone.locator(".you"))).to_contain_text(name)
    expect(others[-1].locator(".display")).to_be_visible()
    master.get_by_role("link", name="Continue").click()
    all_show([master], "Bridge")


@pytest.mark.slow
def test_a_device_keeps_each_link_to_its_own_tab_until_signing_out_reaches_them_all(group, server, owner):
    master = group.game_master()
    tv, elsewhere, overlay = (master.context.new_page() for _ in range(3))
    tv.goto(group.link("TV", role="ROLE_SPECTATOR"))
    elsewhere.goto(Group(server, owner, None, "Other saga").link("Ann", "ada"))
    expect(title(elsewhere)).to_contain_text("Other saga")
    owner.set_joining(group.id, True)
    overlay.goto(f"{master.url}&screen=overlay")
    expect(overlay.locator("li")).to_have_count(3)
    expect(tv.locator(".qr")).to_be_visible()
    expect(overlay.locator(".qr")).to_have_count(0)

    tv.reload()
    fight = group.prepare("Ambush", entry("Ogre", 30), entry("Lurker", 40, visibility=VISIBILITY_HIDDEN))
    owner.submit(fight, commands.start_fight(), commands.roll_due())
    expect(master.locator(".combatants")).to_contain_text("Lurker")
    for page in (tv, overlay):
        expect(page.locator("main")).to_contain_text("Ogre")
        expect(page.locator("main")).not_to_contain_text("Lurker")

    elsewhere.bring_to_front()
    elsewhere.get_by_role("link", name="Your links").click()
    button(elsewhere, "Forget Saga").click()
    send_dialog(elsewhere, "Forget the link")
    tv.reload()
    expect(tv.get_by_role("heading", name="Join a fight")).to_be_visible()
    expect(master.locator(".board")).to_be_visible()
    button(elsewhere, "Sign out").click()
    send_dialog(elsewhere, "Sign out")
    expect(master.get_by_role("heading", name="Join a fight")).to_be_visible()
    expect(overlay.locator("main")).to_have_count(0)
    assert "tl_" not in master.evaluate("JSON.stringify(localStorage)")


def test_a_browser_that_the_released_page_signed_in_stays_signed_in(server, open_page):
    kept = [{"origin": server.url, "localStorage": [{"name": "turnlog owner token", "value": server.token}]}]
    page = open_page(server.url, storage_state={"cookies": [], "origins": kept})
    button(page, "Sign out").click()
    page.reload()
    expect(page.get_by_role("heading", name="Join a fight")).to_be_visible()
    expect(page.get_by_role("heading", name="On this device")).to_have_count(0)


@pytest.mark.slow
def test_a_lost_link_is_replaced_and_a_double_click_revokes_only_one(group, open_page):
    phone = group.player("Ann", "ada")
    group.link("Ben", "bo")
    group.link("Cat", "cy")
    master = open_page(group.link("Second", role="ROLE_GAME_MASTER"), **DESKTOP)
    expect(master.get_by_role("group", name="More for Second").locator("button")).to_have_text(["Rename"])
    row_menu(panel(master, "People"), "Ann", "New link")
    button(master, "Replace the link").dblclick()
    expect(phone.get_by_role("alert")).to_contain_text("revoked")
    phone.goto(master.get_by_role("textbox", name="Link for Ann").input_value())
    expect(phone.locator(".character", has=phone.locator(".you"))).to_contain_text("Ada")
    assert "tl_" not in phone.url
    master.keyboard.press("Escape")

    menu = master.get_by_role("group", name="More for Ben")
    menu.locator("summary").click()
    button(menu, "Revoke").dblclick()
    expect(button(dialog(master), "Revoke")).to_be_enabled()
    assert [one.name for one in group.view.members if one.revoked] == []
    button(dialog(master), "Revoke").dblclick()
    expect(button(master, "Show 1 revoked")).to_be_visible()
    expect(dialog(master)).to_have_count(0)
    assert [one.name for one in group.view.members if one.revoked] == ["Ben"]


@pytest.mark.slow
def test_in_a_fight_newcomers_are_turned_away_and_an_invitation_is_for_the_campaign(group, open_page):
    group.start("Ambush")
    group.owner.set_joining(group.id, True)
    master = group.game_master()
    master.get_by_role("link", name="Continue").click()
    phone = open_page(f"{group.server.url}/#join={group.view.join_code}", **PHONE)
    phone.get_by_label("Your name").fill("Dee")
    button(phone, "Ask to join").tap()
    expect(phone.get_by_role("alert")).to_contain_text("Pick whom you play")
    button(phone, "Bo").tap()
    expect(phone.get_by_role("alert")).to_have_count(0)
    button(phone, "Ask to join").dblclick()
    expect(master.get_by_role("list", name="Newcomers")).to_contain_text("Dee asks to play Bo")
    row_menu(master, "Dee", "Turn away")
    send_dialog(master, "Turn away")
    expect(phone.get_by_role("alert")).to_contain_text("revoked")

    button(master, "Invite").click()
    button(master.get_by_role("group", name="Plays"), "Cy").click()
    button(master, "Make a link").click()
    expect(master.get_by_label("Link for Cy")).to_be_visible()
    assert [(one.name, one.revoked) for one in group.view.members] == [("Dee", True), ("Cy", False)]


@pytest.mark.slow
def test_the_owner_hosts_a_game_master_who_sees_nothing_of_the_others(group, server, open_page):
    page = open_page(f"{server.url}/#token={server.token}", **DESKTOP)
    expect(panel(page, "Campaigns")).to_contain_text("Saga")
    button(page, "New account").click()
    page.get_by_label("Name").fill("Hosted")
    page.get_by_label("Most fights and campaigns").fill("1")
    button(page, "Make the account").dblclick()
    hosted = open_page(page.get_by_label("Link for Hosted").input_value(), **PHONE)
    expect(hosted.get_by_text("0 of 1 fights")).to_be_visible()
    expect(hosted.locator("main")).not_to_contain_text(re.compile("Saga|New account"))
    button(hosted, "Play a sample").first.tap()
    expect(hosted.locator(".board")).to_be_visible()

    page.keyboard.press("Escape")
    row_menu(page, "Hosted", "Revoke")
    send_dialog(page, "Revoke")
    expect(hosted.get_by_role("alert")).to_contain_text("revoked")
