import re

import pytest

from tests.audit import forging
from tests.audit.fights import FORMULA, document, export, rows
from turnlog import Client
from turnlog.v1 import audit_pb2 as pb


@pytest.mark.parametrize("chosen", pb.ExportFormat.values()[2:])
def test_a_player_gets_the_same_document_as_their_archive_gives(server, played, chosen):
    for token, archive in ((played.token, played.player_archive), (played.insider, played.insider_archive)):
        with Client(server.address, token) as player:
            assert export(player, played.id, chosen).decode() == document(archive, chosen)


@pytest.mark.parametrize("chosen", pb.ExportFormat.values()[2:])
def test_the_server_gives_the_same_document_as_an_archive_does(owner, played, chosen):
    assert export(owner, played.id, chosen).decode() == document(played.archive, chosen)


def test_the_transcript_goes_by_round_and_marks_what_is_undone_or_unproved(played):
    text = document(played.archive, pb.EXPORT_FORMAT_TRANSCRIPT)
    assert re.findall(r"^Round (\d+)$", text, re.MULTILINE) == [str(n + 1) for n in range(played.view.round)]
    assert re.search(r"for regret: .*\(verified, undone\)$", text, re.MULTILINE)
    assert "A door slams. Dust *falls*." in text and "†" not in text
    assert "Aria takes 9 fire damage from Ogre (" in text
    assert "†" not in document(played.player_archive, pb.EXPORT_FORMAT_TRANSCRIPT)
    assert re.search("Ogre joins .* †", document(played.insider_archive, pb.EXPORT_FORMAT_TRANSCRIPT))


def test_markdown_keeps_names_and_notes_as_text(played):
    text = document(played.archive, pb.EXPORT_FORMAT_MARKDOWN)
    assert "\\<script\\>" in text and "<script>" not in text and "Dust \\*falls\\*." in text


def test_an_archives_text_cannot_steer_a_terminal(played):
    revisions = forging.read(played.archive)
    forging.find(revisions, lambda event: event.note_added.public)[1].event.note_added.text = "\x1b[2J\rgone"
    text = document(forging.write(forging.rehash(revisions)), pb.EXPORT_FORMAT_TRANSCRIPT)
    assert "[2J gone" in text and not set(text) & {"\x1b", "\r"}


def test_no_cell_is_a_formula(played):
    events, rolls = (
        rows(played.archive, f) for f in (pb.EXPORT_FORMAT_EVENTS_CSV, pb.EXPORT_FORMAT_ROLLS_CSV)
    )
    cells = [cell for row in events + rolls for key, cell in row.items() if key != "total"]
    assert f"'{FORMULA}" in cells and not any(cell.startswith(tuple("=+-@\t\r")) for cell in cells)
    assert len(events) == len(played.archive.splitlines()) - 1
    assert len(rolls) == sum(row["kind"] == "rolled" for row in events)
    (entered,) = (row for row in rolls if row["proof"] == "entered by hand")
    assert (entered["sender"], entered["faces"], entered["total"]) == ("Ann", "[(4), 17]", "20")


def test_the_released_columns_stay_first_and_each_row_names_its_fight(played):
    first = "revision sequence round time sender combatants undone "
    for chosen, released in (
        (pb.EXPORT_FORMAT_EVENTS_CSV, first + "kind disclosure text"),
        (pb.EXPORT_FORMAT_ROLLS_CSV, first + "side purpose expression faces total secret number proof"),
    ):
        found = rows(played.archive, chosen)
        assert " ".join(found[0]).startswith(released + " fight ")
        assert {(row["fight"], row["fight_id"]) for row in found} == {("The Old Mill", played.id)}
    (entered,) = (row for row in found if row["proof"] == "entered by hand")
    assert [entered[column] for column in ("dice", "sides", "face_sum", "fair_sum")] == [
        "2",
        "20",
        "21",
        "21.0",
    ]


def test_a_file_with_secrets_says_so_in_its_name(server, owner, played):
    def name(client, chosen, **options):
        return next(iter(client.export_encounter(played.id, chosen, **options))).file_name

    with Client(server.address, played.token) as player:
        for chosen in pb.ExportFormat.values():
            public = name(owner, chosen, as_spectator=True)
            assert "secret" not in public
            assert name(owner, chosen) == name(player, chosen) == public.replace("mill", "mill-with-secrets")
