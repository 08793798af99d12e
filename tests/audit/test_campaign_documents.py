"""The report, the transcript and the spreadsheets over all of a campaign's fights."""

import io
import json
import re

import pytest

from tests.audit.campaigns import KNOWN, SECRETS, unzipped
from tests.audit.fights import SCRIPT, document, export, rows
from tests.audit.pages import opened
from tests.audit.test_commands import turnlog  # noqa: F401
from turnlog import Client
from turnlog.v1 import audit_pb2 as pb
from turnlog_service.audit.campaign import verifier_for
from turnlog_service.audit.campaign_statistics import CampaignStatistics

# ruff: noqa: F811


@pytest.mark.parametrize("chosen", pb.ExportFormat.values()[2:])
def test_the_server_gives_the_same_document_as_the_archive_does(saga, chosen):
    for client, archive in ((saga.gm, saga.archive), (saga.alice, saga.player_archive)):
        assert export(client, saga.id, chosen).decode() == document(archive, chosen)


@pytest.mark.parametrize(("whose", "dealt"), [("archive", 17), ("spectator_archive", 13)])
def test_a_player_is_followed_through_new_names_new_ids_and_changes_of_character(saga, whose, dealt):
    stats = CampaignStatistics(verifier_for(io.BytesIO(getattr(saga, whose))))
    list(stats.steps())
    assert {
        p.name: (p.characters, p.dealt, p.taken, p.concentration_broken, sorted(p.luck.faces[20]))
        for p in stats.players.values()
    } == {
        "Alice": (["Ada the Bold"], dealt, 9, 1, [17, 19, 20]),
        "Bob": (["Bo"], 3, 0, 0, [2]),
        "Carol": (["Bo"], 3, 0, 0, [3]),
    }
    assert (stats.game_master.dealt, stats.hardest_hit) == (9, (7, "Ada on Orc, in Mill"))
    assert [(line.rounds, line.ended, line.party.taken) for line in stats.fights[:5]] == [
        (1, True, 5),
        (1, True, 0),
        (0, False, 0),
        (1, True, 0),
        (1, False, 4),
    ]


def test_rows_and_headings_carry_the_fight(saga):
    numbered = {(name, str(number)) for number, name in enumerate(KNOWN, 1)}
    events = rows(saga.player_archive, pb.EXPORT_FORMAT_EVENTS_CSV)
    assert {(row["fight"], row["fight_number"]) for row in events} == {("", ""), *numbered}
    rolls = rows(saga.player_archive, pb.EXPORT_FORMAT_ROLLS_CSV)
    assert [(row["fight_id"], row["total"]) for row in rolls if row["combatants"].startswith("Ada")] == [
        (saga.fights["first"], "19"),
        (saga.fights["second"], "20"),
    ]
    text = document(saga.player_archive, pb.EXPORT_FORMAT_TRANSCRIPT)
    assert re.findall(r"^(.*)\n=+$", text, re.MULTILINE) == [
        "Saga",
        *(f"Fight {number}: {name}" for number, name in enumerate(KNOWN, 1)),
    ]


def test_the_report_can_be_read_on_a_phone(saga, browser):
    with opened(browser, export(saga.alice, saga.id, pb.EXPORT_FORMAT_REPORT)) as page:
        assert page.locator("h1 + p").inner_text().startswith("4 fights, 4 rounds, 0 turns* and 28 damage*")
        assert page.locator("#fights b").all_inner_texts() == KNOWN and SCRIPT in KNOWN
        assert page.locator("#dice h3 bdi").all_inner_texts() == [
            *("Alice Ada the Bold", "Bob Bo", "Carol Bo", "Game master")
        ]
        assert page.locator("#spells .bars").inner_text().split() == ["Alice", "0", "1"]
        assert "Regretted" in page.locator("#proof").inner_text()


def test_a_campaign_with_no_fight_has_every_document(owner):
    key = owner.create_campaign("dnd5e").campaign_id
    made = [export(owner, key, chosen) for chosen in pb.ExportFormat.values()[1:]]
    assert list(unzipped(made[0])) == ["campaign.jsonl"] and b"No fight has been played" in made[-1]


@pytest.mark.slow
def test_the_offline_commands_take_a_campaigns_archive(turnlog, saga, tmp_path):
    (tmp_path / "saga-with-secrets.zip").write_bytes(saga.archive)
    (tmp_path / "mine.zip").write_bytes(saga.player_archive)
    assert "archive of the campaign Saga, with 5 fights" in turnlog("verify", "mine.zip")
    assert json.loads(turnlog("replay", "mine.zip", "--json"))["name"] == "Saga"
    assert json.loads(turnlog("replay", "mine.zip", "--fight", 1, "--json"))["name"] == "Mill"
    assert "the campaign has 5" in turnlog("replay", "mine.zip", "--fight", 6, code=1)
    turnlog("report", "saga-with-secrets.zip")
    turnlog("report", "mine.zip", "--secrets")
    assert (tmp_path / "mine-with-secrets.html").exists()
    public = export(saga.gm, saga.id, pb.EXPORT_FORMAT_REPORT, as_spectator=True)
    assert (tmp_path / "saga.html").read_bytes() == public and SECRETS[1].encode() not in public
    for archive in ("saga-with-secrets.zip", "mine.zip"):
        turnlog("transcript", archive, "--as-spectator", "-o", "events.csv")
        public = export(saga.gm, saga.id, pb.EXPORT_FORMAT_EVENTS_CSV, as_spectator=True)
        assert (tmp_path / "events.csv").read_bytes() == public
    assert "pack it as a ZIP file again" in turnlog("verify", ".", code=1)


@pytest.mark.slow
def test_a_campaign_is_imported_and_exported_from_the_command_line(turnlog, own_server, saga, tmp_path):
    (tmp_path / "old.zip").write_bytes(saga.archive)
    assert "Imported Saga with 6 fights" in turnlog("import", "old.zip")
    assert "ends in .zip" in turnlog("export", "--campaign", "saga", "-o", "saga.jsonl", code=1)
    turnlog("export", "--campaign", "saga")
    with Client(own_server.address, own_server.token) as owner:
        (campaign,) = owner.list_campaigns()
        assert (tmp_path / "saga-with-secrets.zip").read_bytes() == export(owner, campaign.campaign_id)
