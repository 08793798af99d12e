from playwright.sync_api import expect

from tests.web.fight import button, entry, member
from turnlog import commands

MARKUP = '<img src=x onerror="window.ran=1"><b id="planted">&amp;'


def test_markup_in_names_stays_text_on_every_screen(new_fight):
    hero = entry("Ash", 20, player_character=True, side=f"{MARKUP} side")
    hero.sheet.name = MARKUP
    fight = new_fight(cast=[hero, entry("Ogre", 5)], name=MARKUP)
    fight.submit(commands.apply_effect(f"{MARKUP} effect", "ash"), commands.add_note(MARKUP, public=True))
    master = fight.game_master()
    expect(member(master, MARKUP)).to_contain_text(f"{MARKUP} effect")
    button(master, "Damage").click()
    expect(button(master.get_by_role("dialog"), MARKUP)).to_be_visible()
    others = [fight.player(), fight.spectator(), fight.spectator("overlay"), fight.spectator("replay")]
    for page in (master, *others):
        expect(page.locator("main")).to_contain_text(MARKUP)
        assert page.locator("#planted, img[src=x]").count() == 0
        assert page.evaluate("window.ran") is None


def test_the_page_asks_no_other_host_and_puts_no_token_in_a_request_line(new_fight, server):
    page = new_fight().game_master()
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    policy = page.reload().headers["content-security-policy"]
    expect(page.locator(".transcript li")).to_have_count(1)
    assert "default-src 'self'" in policy
    assert "unsafe" not in policy
    assert len(asked) > 3
    assert [url for url in asked if not url.startswith(f"{server.url}/") or server.token in url] == []
