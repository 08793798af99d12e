import pytest
from playwright.sync_api import expect

from tests.web.fight import Fight, button, headline
from tests.web.tunnel import tunnel
from turnlog import Client


def offline(page):
    return page.get_by_role("alert").filter(has_text="Offline")


def test_pages_recover_from_a_crash_and_a_tap_made_meanwhile_counts_once(own_server, open_page):
    with Client(own_server.address, own_server.token) as owner:
        fight = Fight(own_server, owner, open_page, "dnd5e")
        pages = master, phone, tv = fight.game_master(), fight.player(), fight.spectator()
        own_server.kill()
        for page in pages:
            expect(offline(page)).to_be_visible()
        button(phone, "End turn").tap()
        own_server.start()
        for page in pages:
            expect(offline(page)).to_have_count(0)
            expect(headline(page)).to_have_text("Ogre")
        button(master, "End turn").click()
        expect(headline(tv)).to_have_text("Bree")
        assert fight.view.revision == 3


def test_a_phone_that_lost_its_network_catches_up(new_fight):
    fight = new_fight()
    phone = fight.player("ogre")
    phone.context.set_offline(True)
    expect(offline(phone)).to_be_visible()
    fight.end_turn()
    phone.context.set_offline(False)
    expect(headline(phone)).to_have_text("Your turn")
    expect(offline(phone)).to_have_count(0)


def test_a_command_whose_answer_is_lost_is_carried_out_once(new_fight):
    fight = new_fight()
    page = fight.game_master()

    def lose_the_answer(route):
        route.fetch()
        route.abort()

    page.route("**/Submit", lose_the_answer, times=1)
    page.keyboard.press("d")
    expect(page.get_by_label("Amount")).to_be_focused()
    page.keyboard.type("5")
    button(page.get_by_role("dialog"), "Ogre").click()
    button(page, "Deal damage").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert fight.who("Ogre").vitals.hp == 25


def address(relay, fight):
    return f"{relay.url}/#token={fight.server.token}&encounter={fight.id}"


@pytest.mark.slow
def test_ten_tabs_play_through_a_tunnel_that_holds_streams_back(new_fight, open_page):
    fight = new_fight()
    with tunnel(fight.server) as relay:
        tabs = [open_page(address(relay, fight))]
        for _ in range(9):
            tabs.append(tabs[0].context.new_page())
            tabs[-1].goto(address(relay, fight))
            expect(headline(tabs[-1])).to_have_text("Ash")
        for sender, acting in ((tabs[0], "Ogre"), (tabs[-1], "Bree"), (tabs[3], "Ash")):
            button(sender, "End turn").click()
            for tab in tabs:
                expect(headline(tab)).to_have_text(acting)


@pytest.mark.slow
def test_the_page_plays_behind_a_proxy_that_lets_no_socket_through(new_fight, open_page):
    fight = new_fight()
    with tunnel(fight.server, holds=False, passes_sockets=False) as relay:
        page = open_page(address(relay, fight))
        button(page, "End turn").click()
        expect(headline(page)).to_have_text("Ogre")


@pytest.mark.slow
def test_a_connection_that_dies_in_silence_is_replaced_within_twenty_seconds(new_fight, open_page):
    fight = new_fight()
    with tunnel(fight.server) as relay:
        page = open_page("about:blank")
        page.clock.install()
        page.goto(address(relay, fight))
        expect(headline(page)).to_have_text("Ash")
        relay.go_silent()
        fight.end_turn()
        page.clock.run_for(19_000)
        expect(headline(page)).to_have_text("Ogre", timeout=10_000)
