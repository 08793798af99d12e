"""Rosters on their way into an encounter and out again, through the rules, the server and the terminal."""

import json
import re
import subprocess

import pytest

from tests.rosters import files
from tests.server import TURNLOG
from turnlog import Client, TurnlogError, commands
from turnlog_service.testing.play import Play


@pytest.fixture
def client(server):
    with Client(server.address, server.token) as connected:
        yield connected


def turnlog(*arguments, stdin=None):
    return subprocess.run([TURNLOG, *arguments], capture_output=True, text=True, input=stdin, timeout=120)


def test_every_format_can_be_added_under_every_system(system_id):
    play = Play(system_id)
    entries = [entry for content in files.FILES.values() for entry in files.read(content).entries]
    play.do("add_combatants", entries=entries)
    assert len(play.fight.combatants) == sum(entry.count for entry in entries)


@pytest.mark.parametrize("system", ["dnd5e", "pf2e"])
def test_a_fight_imported_midway_keeps_its_hit_points_and_order(system):
    play = Play(system)
    play.do("add_combatants", entries=files.read(files.SAVED_FIGHT).entries)
    play.do("start_fight")
    order = [play.fight.combatants[who] for _, actors in play.order for who in actors]
    assert [(who.name, who.hp) for who in order] == [("Grey", 9), ("Ida", 52), ("Fen Wight", 30)]


def test_only_a_game_master_has_files_read(server, client):
    encounter_id = client.create_encounter("greyhawk", "Bog").encounter_id
    assert files.numbers(client.read_roster(files.FILES["xlsx"])) == files.ROWS_MEAN
    with Client(server.address, client.invite(encounter_id, "Ida").token) as player:
        with pytest.raises(TurnlogError) as refused:
            player.read_roster(files.FILES["xlsx"])
        assert refused.value.reason == "GAME_MASTER_ONLY"


def test_roll20_gets_its_order_back_from_the_active_turn_and_players_see_no_secret(server, client):
    encounter_id = client.create_encounter("dnd5e", "Ford").encounter_id
    entries = client.read_roster(files.FILES["Roll20"]).entries
    entries[3].sheet.visibility = "VISIBILITY_HIDDEN"
    client.submit(encounter_id, commands.add_combatants(*entries), commands.start_fight())
    for _ in range(2):
        client.submit(encounter_id, commands.end_turn(client.get_encounter(encounter_id).turn))

    def written(token, *flags):
        done = turnlog("roll20", "--server", server.address, "--token", token, "-e", encounter_id, *flags)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    assert written(server.token, "--secrets") == [
        {"id": "-Mx01", "pr": 11, "custom": "Token -Mx01", "_pageid": "-Page"},
        {"id": "-1", "pr": 3, "custom": "Rising tide"},
        {"id": "-1", "pr": 19, "custom": "Ida"},
        {"id": "-1", "pr": 11, "custom": "Grey"},
    ]
    for seen in (written(server.token), written(client.invite(encounter_id, "Ida").token, "--secrets")):
        assert [row["custom"] for row in seen] == ["Token -Mx01", "Ida", "Grey"]


def test_the_json_has_an_object_for_each_combatant(tmp_path):
    (tmp_path / "misnamed.json").write_bytes(files.FILES["xlsx"])
    done = turnlog(
        "roster", tmp_path / "misnamed.json", "--json", "--pick", "mire rat x2", "--pick", "Bog hulk"
    )
    found = [(one["name"], one["max_hp"], one["initiative_bonus"]) for one in json.loads(done.stdout)]
    assert found == [("Mire rat 1", 5, 2), ("Mire rat 2", 5, 2), ("Bog hulk", None, 3)]


def test_the_preview_shows_what_was_understood_as_plain_text():
    shown = turnlog("roster", "-", stdin="Name,HP,Loot\n[red]Imp x2,3/7,gold").stdout
    assert " ".join(shown.split()) == (
        "CSV: 2 combatants Name Side HP AC Init bonus [red]Imp x2 Foes 3 of 7 ? ? Ignored columns: Loot"
    )


LANTERNS = "Name,Side\nOdile,Red Lanterns\nSpy,Red Lanterns\nEel x2,Vermin"
MARKS = ("--party", "red lanterns", "--foes", "Spy", "--put", "Spy=Vermin", "--hide", "Vermin")
MARKED = [("Red Lanterns", True, False), ("Vermin", False, False), *[("Vermin", False, True)] * 2]


def test_the_preview_can_set_sides_player_characters_and_who_is_hidden():
    done = turnlog("roster", "-", "--json", *MARKS, stdin=LANTERNS)
    assert [
        (one["side"], one["player_character"], one["hidden"]) for one in json.loads(done.stdout)
    ] == MARKED
    assert not done.stderr
    assert "all are foes" in turnlog("roster", "-", stdin=LANTERNS).stdout
    assert "no 'Lanterns'" in turnlog("roster", "-", "--party", "Lanterns", stdin=LANTERNS).stderr


@pytest.mark.parametrize("command", ["new", "add"])
def test_new_and_add_show_and_set_them_too(server, client, command, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    key = client.create_encounter("dnd5e").encounter_id
    where = ("--system", "dnd5e") if command == "new" else ("-e", key)
    done = turnlog(
        command,
        "--server",
        server.address,
        "--token",
        server.token,
        *where,
        "--roster",
        "-",
        *MARKS,
        stdin=LANTERNS,
    )
    assert "player character" in done.stdout and "hidden" in done.stdout, done.stderr
    view = client.get_encounter(
        re.search(r"Created encounter (\S+)\.", done.stdout)[1] if command == "new" else key
    )
    sheets = [who.sheet for who in view.combatants]
    assert [(sheet.side, sheet.player_character, sheet.visibility > 1) for sheet in sheets] == MARKED


def test_a_paste_and_a_named_encoding_go_through_the_same_call(client):
    assert client.read_roster(files.PASTES["2024"]).entries[0].sheet.name == "Slag Wyrm"
    assert (
        client.read_roster("Name\nMichał".encode("cp1250"), encoding="cp1250").entries[0].sheet.name
        == "Michał"
    )


@pytest.mark.parametrize("sheet", ["events", "rolls"])
def test_turnlogs_own_spreadsheets_are_no_rosters(client, sheet):
    key = client.create_encounter("dnd5e").encounter_id
    client.add_combatants(key, *client.read_roster("Name,HP\nImp,1d6").entries)
    exported = b"".join(
        part.data for part in client.export_encounter(key, format=f"EXPORT_FORMAT_{sheet.upper()}_CSV")
    )
    with pytest.raises(TurnlogError, match=r"turnlog's events or rolls.*turnlog fork"):
        client.read_roster(exported)


@pytest.mark.parametrize(("path", "message"), [("-", "Row 2, column 2"), ("missing.csv", "No such file")])
def test_a_mistake_is_one_line_on_stderr(path, message):
    done = turnlog("roster", path, "--json", stdin="Name,HP\nImp,lots")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert message in done.stderr
