import zipfile

import pytest
from playwright.sync_api import expect

from tests.web.fight import button, dialog, entry, send_dialog
from turnlog import commands
from turnlog.v1.combatant_pb2 import VISIBILITY_HIDDEN


@pytest.mark.slow
def test_a_campaigns_files_hold_no_secrets_but_its_archive_is_whole_and_says_so(group):
    spy = entry("Spy", visibility=VISIBILITY_HIDDEN)
    group.owner.submit(group.id, commands.add_combatants(spy))
    group.owner.end_fight(group.start("Ford"))
    group.prepare("Betrayal")
    page = group.game_master()

    def download(*choices, warned):
        button(page, "Download").click()
        for what in choices:
            page.get_by_label("What", exact=True).select_option(label=what)
        expect(dialog(page).get_by_text("This file holds secrets")).to_have_count(warned)
        with page.expect_download() as saved:
            send_dialog(page, "Save the file")
        return saved.value.path()

    archive = "Archive: to verify, replay or import"
    for choices in ((), (archive, "Transcript: plain text"), ("Events: CSV",)):
        text = download(*choices, warned=0).read_text()
        assert [name for name in ("Ford", "Spy", "Betrayal") if name in text] == ["Ford"]
    with zipfile.ZipFile(download(archive, warned=1)) as whole:
        text = b"".join(map(whole.read, whole.namelist()))
    assert b"Spy" in text and b"Betrayal" in text
