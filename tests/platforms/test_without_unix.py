"""The server, the command and the client, in a Python that lacks what Windows lacks."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import urlopen

import pytest
from websockets.sync.client import connect

from tests.server import TURNLOG, Server
from turnlog.v1.encounter_pb2 import WatchTurnOrderRequest

WITHOUT_UNIX = {"PYTHONPATH": str(Path(__file__).with_name("without_unix"))}


@pytest.fixture
def run(tmp_path):
    env = {name: value for name, value in os.environ.items() if not name.startswith(("TURNLOG_", "PYTHON"))}
    env |= WITHOUT_UNIX | {"TURNLOG_DATA": str(tmp_path / "Zoë's data")}

    def run(*arguments, program=TURNLOG, status=0):
        ran = subprocess.run([program, *arguments], cwd=tmp_path, env=env, capture_output=True)
        assert ran.returncode == status, ran.stderr
        return (ran.stdout + ran.stderr).decode()

    return run


@pytest.fixture
def served(tmp_path):
    with Server(tmp_path / "Zoë's data", env=WITHOUT_UNIX) as server:
        yield server


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("import fcntl", "ModuleNotFoundError"),
        ("os.getuid()", "AttributeError"),
        ("signal.SIGHUP", "AttributeError"),
        ("file = open('a', 'w'); os.remove('a')", "PermissionError"),
    ],
)
def test_the_stand_in_takes_things_away(run, code, error):
    as_turnlog = f"import os, signal; __name__ = 'turnlog_service'; {code}"
    assert error in run("-c", as_turnlog, program=sys.executable, status=1)


def test_a_fight_is_played_exported_and_kept_through_ctrl_c(run, served, tmp_path):
    (tmp_path / "party.csv").write_text("Name,HP,Side\nŁucja,20,Party\nОгр,59,Foes\n", "utf-8")  # noqa: RUF001
    run("new", "Con", "--system", "dnd5e", "--roster", "party.csv")
    run("start")
    run("roll-due")
    run("damage", "9", "Łucja")
    run("export")
    run("backup", "copy.sqlite3")
    assert "Another turnlog is using" in run("serve", "--grpc-port", "0", "--http-port", "0", status=1)
    served.process.send_signal(signal.SIGINT)
    assert served.process.wait(60) == 0
    served.start()
    assert "Łucja takes 9 damage" in run("log")
    # Windows keeps the name `con` for its console.
    run("report", "con-encounter-with-secrets.jsonl", "-o", "report.html")
    assert "Łucja" in (tmp_path / "report.html").read_text("utf-8")


def test_a_page_follows_a_fight_on_a_websocket(run, served):
    run("new", "Ambush", "--system", "dnd5e")
    fight = json.loads(run("show", "--json"))["encounter_id"]
    url = f"ws://{urlsplit(served.url).netloc}/turnlog.v1.EncounterService/WatchTurnOrder"
    with connect(url, proxy=None) as page:
        page.send(f"Bearer {served.token}")
        page.send(WatchTurnOrderRequest(encounter_id=fight).SerializeToString())
        assert b"Ambush" in page.recv(60)
        run("add", "Łucja")
        assert "Łucja".encode() in page.recv(60)


@pytest.mark.slow
def test_the_demo_plays_and_removes_its_database(run):
    assert "The fight ends." in run("demo", "--system", "side")


@pytest.mark.slow
def test_worker_processes_simulate_for_the_command_and_for_the_server(run, served, tmp_path):
    (tmp_path / "duel.csv").write_text(
        "Name,HP,AC,Side,Attack,Damage\nAda,90,9,Party,+9,9\nRat,1,9,Foes,+0,1\n"
    )
    offline = run("simulate", "--roster", "duel.csv", "--system", "dnd5e", "--fights", "20", "--json")
    run("new", "Duel", "--system", "dnd5e", "--roster", "duel.csv")
    for printed in (offline, run("simulate", "--fights", "20", "--json")):
        assert json.loads(printed)["party_wins"] == 1


@pytest.mark.slow
def test_a_campaign_is_joined_by_a_code_that_is_drawn_into_a_pipe(run, served):
    run("campaign", "new", "Kraków", "--system", "dnd5e")
    printed = run("campaign", "open")
    assert "█" in printed
    link = printed.split("Link: ")[1].split()[0]
    assert "Kraków" in run("join", link, "--as", "Łucja", "--server", served.address, "--data", "hers")
    assert "Łucja" in run("campaign", "admit", "Łucja")


def test_the_page_is_served_to_more_browsers_than_select_takes(served):
    with ExitStack() as stack:
        address = ("127.0.0.1", urlsplit(served.url).port)
        browsers = [stack.enter_context(socket.create_connection(address, 60)) for _ in range(600)]
        with urlopen(f"{served.url}/table.js") as script:
            assert script.headers.get_content_type() == "text/javascript"
        for browser in browsers:
            browser.sendall(b"GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n")
        assert {browser.recv(12) for browser in browsers} == {b"HTTP/1.1 200"}


@pytest.mark.slow
def test_a_store_that_moved_to_postgres_is_served_there_and_not_here(run, served, database):
    run("new", "Ambush", "--system", "dnd5e")
    served.stop()
    # As filelock does on Windows.
    (served.data / "turnlog.sqlite3.lock").unlink(missing_ok=True)
    run("migrate", "--database", database)
    assert "was moved into PostgreSQL" in run("serve", status=1)
    with Server(served.data, "--database", database, env=WITHOUT_UNIX):
        assert "Ambush" in run("list")
