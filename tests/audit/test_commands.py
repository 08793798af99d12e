import json
import os
import pty
import re
import subprocess

import pytest

from tests.audit.fights import SECRETS, export, fight, play
from tests.released.fixtures import FIRST, archives
from tests.server import TURNLOG
from tests.slow import every_system
from turnlog import Client
from turnlog.v1.audit_pb2 import EXPORT_FORMAT_REPORT, EXPORT_FORMAT_ROLLS_CSV, EXPORT_FORMAT_TRANSCRIPT


@pytest.fixture
def turnlog(tmp_path, played):
    """Runs a command in a folder that has both archives, and no server's address."""
    (tmp_path / "gm.jsonl").write_bytes(played.archive)
    (tmp_path / "player.jsonl").write_bytes(played.player_archive)

    def run(*words, code=0, stdin=""):
        done = subprocess.run(
            [TURNLOG, *map(str, words)],
            cwd=tmp_path,
            env=os.environ | {"TURNLOG_DATA": str(tmp_path / "data")},
            input=stdin,
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == code and "Traceback" not in done.stderr, done.stderr
        return done.stderr if code else done.stdout

    return run


@pytest.mark.parametrize("system_id", every_system(quick=["greyhawk"]))
def test_a_demo_is_verified_replayed_and_reported_with_no_server(turnlog, tmp_path, system_id):
    turnlog("demo", "--system", system_id, "--export", "demo.jsonl")
    assert re.search(
        r"Rolls: [1-9]\d* verified, 0 entered by hand, 0 not yet", turnlog("verify", "demo.jsonl")
    )
    assert json.loads(turnlog("replay", "demo.jsonl", "--json"))["phase"] == "PHASE_ENDED"
    turnlog("report", "demo.jsonl", "-o", "demo.html")
    assert "<svg" in (tmp_path / "demo.html").read_text(encoding="utf-8")


def test_a_damaged_archive_exits_with_1_and_leaves_no_report(turnlog, tmp_path, played):
    (tmp_path / "bad.jsonl").write_bytes(played.archive.replace(b"thirteen", b"fourteen"))
    for command in ("verify", "replay", "report"):
        assert "fails at revision 2:" in turnlog(command, "bad.jsonl", code=1)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bad.jsonl", "gm.jsonl", "player.jsonl"]


def test_verify_takes_a_head_and_a_pipe(turnlog, played):
    said = turnlog("verify", "-", "--head", played.view.head, stdin=played.player_archive.decode())
    assert f"Your head is that of revision {played.view.revision}." in said
    assert "has that head" in turnlog("verify", "gm.jsonl", "--head", "0" * 64, code=1)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["verify", "nowhere.jsonl"], "nowhere.jsonl: No such file"),
        (["replay", "gm.jsonl", "--at", "0"], "There is no revision 0"),
        (["report", "gm.jsonl", "-o", "gm.jsonl"], "replace the archive itself"),
        (["report", "gm.jsonl", "-o", "nowhere/a.html"], "nowhere/a.html: No such file"),
    ],
)
def test_a_mistake_gets_one_message(turnlog, words, message):
    assert message in turnlog(*words, code=1)


def test_a_report_keeps_the_game_masters_secrets_unless_asked(turnlog):
    assert SECRETS[0] not in turnlog("report", "gm.jsonl", "-o", "-")
    assert SECRETS[0] in turnlog("report", "gm.jsonl", "-o", "-", "--secrets")
    assert SECRETS[0] not in turnlog("transcript", "gm.jsonl", "--as-spectator")


@pytest.mark.slow
@pytest.mark.parametrize("log", ["new", "mixed"])
def test_the_groups_documents_are_the_same_offline_as_from_the_server(turnlog, tmp_path, owner, played, log):
    key, sources = played.id, [played.archive, played.insider_archive]
    if log == "mixed":
        old = archives(FIRST)["greyhawk.jsonl"]
        key = owner.import_encounter(old).encounter_id
        served = export(owner, key, EXPORT_FORMAT_REPORT, as_spectator=True)
        (tmp_path / "old.jsonl").write_bytes(old)
        assert turnlog("report", "old.jsonl", "-o", "-").encode() == served
        owner.undo(key)
        play(owner, key, 5)
        sources = [export(owner, key)]
    for source in sources:
        (tmp_path / "one.jsonl").write_bytes(source)
        for chosen, words in (
            (EXPORT_FORMAT_REPORT, ["report"]),
            (EXPORT_FORMAT_TRANSCRIPT, ["transcript", "--as-spectator"]),
            (EXPORT_FORMAT_ROLLS_CSV, ["transcript", "--as-spectator", "--format", "rolls-csv"]),
        ):
            turnlog(*words, "one.jsonl", "-o", "made")
            assert (tmp_path / "made").read_bytes() == export(owner, key, chosen, as_spectator=True)


def test_an_old_players_archive_is_not_passed_off_as_a_spectators(turnlog, tmp_path):
    (tmp_path / "old.jsonl").write_bytes(archives(FIRST)["dnd5e-player.jsonl"])
    assert "turnlog export --as-spectator" in turnlog("transcript", "old.jsonl", "--as-spectator", code=1)
    assert "of format 1" in turnlog("report", "old.jsonl", "-o", "-")


def test_a_players_archive_replays(turnlog):
    assert json.loads(turnlog("replay", "player.jsonl", "--at", 5, "--json"))["revision"] == 5
    assert "Ogre" in turnlog("replay", "player.jsonl")


def test_a_terminal_shows_progress(turnlog, tmp_path):
    reader, writer = pty.openpty()
    command, env = [TURNLOG, "verify", tmp_path / "gm.jsonl"], os.environ | {"TERM": "xterm"}
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=writer, env=env, check=True)
    assert b"Verifying" in os.read(reader, 4096)
    os.close(reader)
    os.close(writer)


@pytest.mark.slow
def test_import_export_fork_back_up_and_delete(turnlog, own_server, tmp_path, played):
    assert "Import the game master's" in turnlog("import", "player.jsonl", code=1)
    turnlog("import", "gm.jsonl")
    turnlog("export")
    saved = tmp_path / "the-old-mill-with-secrets.jsonl"
    assert (saved.read_bytes(), saved.stat().st_mode & 0o777) == (played.archive, 0o600)
    assert "exists" in turnlog("export", code=1)
    turnlog("export", "-o", "my-rolls.csv")
    assert '"faces"' in (tmp_path / "my-rolls.csv").read_text(encoding="utf-8")
    assert "starts from revision 7" in turnlog("fork", "--at", 7, "--name", "What if")
    turnlog("backup", "copy.sqlite3")
    assert (tmp_path / "copy.sqlite3").read_bytes().startswith(b"SQLite format 3")
    assert "Add --yes" in turnlog("delete", "What if", code=1)
    assert "give the whole name" in turnlog("delete", "What", "--yes", code=1)
    turnlog("delete", "What if", "--yes")
    with Client(own_server.address, own_server.token) as owner:
        assert [one.name for one in owner.list_encounters()] == ["The Old Mill"]
        made = fight(own_server, owner, steps=1)
    with Client(own_server.address, made.token) as player:
        assert turnlog("export", "--token", made.token, "-o", "-").encode() == export(player, made.id)
