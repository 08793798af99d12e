import subprocess

import pytest
from playwright.sync_api import expect

from tests.server import TURNLOG
from tests.web.fight import button, entry, headline, member, send_dialog, shows
from turnlog import commands
from turnlog.v1.combatant_pb2 import VISIBILITY_HIDDEN


def test_the_slider_shows_the_past_and_a_fork_goes_on_from_it(new_fight):
    fight = new_fight()
    fight.submit(commands.damage("ogre", 4))
    fight.end_turn()
    page = fight.game_master("replay")
    fight.submit(commands.damage("ogre", 10))
    expect(member(page, "Ogre")).to_contain_text("16/30")

    page.get_by_role("slider").fill("2")
    expect(member(page, "Ogre")).to_contain_text("26/30")
    expect(headline(page)).to_have_text("Ash")
    expect(page.locator(".transcript [aria-current]")).to_contain_text("Ogre takes 4")
    button(page, "Fork from here").click()
    page.get_by_label("Name").fill("What if")
    button(page, "Fork").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("What if")
    expect(member(page, "Ogre")).to_contain_text("26/30")
    assert fight.who("Ogre").vitals.hp == 16


@pytest.mark.slow
def test_the_transcript_keeps_up_with_the_slider_in_a_long_fight(new_fight):
    fight = new_fight()
    for number in range(2, 501):
        fight.owner.submit(fight.id, commands.add_note(f"Note {number}."), brief=True)
    page = fight.game_master("replay")
    for revision in (3, 320, 499):
        page.get_by_role("slider").fill(str(revision))
        shows(page, revision)
        expect(page.locator(".transcript [aria-current]")).to_contain_text(f"Note {revision}.")
        expect(page.locator(".transcript [aria-current]")).to_be_in_viewport()


def test_the_archive_verifies_and_the_report_can_leave_out_secrets(new_fight):
    fight = new_fight()
    fight.submit(commands.add_combatants(entry("Lurker", 1, visibility=VISIBILITY_HIDDEN)))
    page = fight.game_master("replay")

    def download(what, public):
        button(page, "Download").click()
        page.get_by_label("What", exact=True).select_option(label=what)
        page.get_by_label("Leave out all secrets").set_checked(public)
        with page.expect_download() as saved:
            send_dialog(page, "Save the file")
        return saved.value

    archive = download("Archive: to verify, replay or import", public=False)
    assert subprocess.run([TURNLOG, "verify", archive.path()], check=False).returncode == 0
    report = "Report: one web page, with statistics"
    whole = download(report, public=False)
    assert "Lurker" in whole.path().read_text()
    public = download(report, public=True)
    assert (whole.suggested_filename, public.suggested_filename) == ("ford-with-secrets.html", "ford.html")
    assert "Lurker" not in public.path().read_text()
