"""What only a real process shows: signals, pipes and terminals."""

import os
import pty
import signal
import subprocess
import sys

import pytest

from tests.server import TURNLOG


@pytest.fixture
def spawn():
    started = []

    def start(terminal, *arguments, stdout=subprocess.PIPE):
        env = os.environ | terminal.env | {"TERM": "xterm"}
        started.append(
            subprocess.Popen([TURNLOG, *arguments], stdout=stdout, stderr=subprocess.PIPE, text=True, env=env)
        )
        return started[-1]

    # A shell's background job ignores Ctrl-C, and the commands would inherit that.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield start
    signal.signal(signal.SIGINT, inherited)
    for process in started:
        with process:
            process.kill()


def read_until(stream, words):
    text = ""
    while words not in text:
        line = stream.readline()
        assert line, f"The output ended before {words!r}: {text}"
        text += line
    return text


@pytest.mark.slow
def test_watch_tells_each_event_once_across_a_crash(terminal, own_server, spawn):
    gm = terminal(data=own_server.data)
    gm("new Crypt -s chain", "add Ghoul --hp 20")
    watch = spawn(gm, "watch")
    read_until(watch.stdout, "Ghoul")
    gm("damage 1 ghoul")
    read_until(watch.stdout, "takes 1 damage")
    own_server.kill()
    read_until(watch.stderr, "does not answer")
    own_server.start()
    gm("damage 2 ghoul", "damage 3 ghoul", "add Mira --pc", "start", "end-fight")
    told = [line.split(" (")[0] for line in watch.stdout if "takes" in line]
    assert told == ["Ghoul takes 2 damage", "Ghoul takes 3 damage"]
    assert watch.wait() == 0


def test_watch_redraws_on_a_terminal_and_stops_quietly_at_ctrl_c(ambush, spawn):
    ours, theirs = pty.openpty()
    watch = spawn(ambush, "watch", stdout=theirs)
    os.close(theirs)
    with open(ours, encoding="utf-8") as screen:
        read_until(screen, "59/59")
        ambush("damage 9 ogre")
        read_until(screen, "Ogre takes 9 damage")
        read_until(screen, "revision")
        watch.send_signal(signal.SIGINT)
        assert (watch.stderr.read().strip(), watch.wait()) == ("", 130)


def test_ctrl_c_stops_a_demo_quietly_and_leaves_no_files(terminal, spawn, tmp_path, monkeypatch):
    roster, scratch = tmp_path / "armies.csv", tmp_path / "scratch"
    roster.write_text("Name,HP,Side\nKnight x100,900,Party\nOrc x100,900,Foes\n")
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    demo = spawn(terminal(), "demo", "--system", "chain", "--roster", roster)
    read_until(demo.stdout, "Round 1")
    demo.send_signal(signal.SIGINT)
    assert (demo.communicate()[1].strip(), demo.returncode) == ("", 130)
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize("line", ["log", "show --json", "roll d6", "demo --system chain"])
def test_a_closed_pipe_is_no_error_to_report(ambush, spawn, line):
    reader, writer = os.pipe()
    os.close(reader)
    process = spawn(ambush, *line.split(), stdout=writer)
    os.close(writer)
    assert process.stderr.read() == ""


def test_bytes_that_are_not_text_are_refused(ambush, spawn):
    process = spawn(ambush, "add", b"Caf\xe9")
    assert "UTF-8" in process.stderr.read()
    assert process.wait() == 1


def test_a_roll_loads_neither_grpc_nor_the_server():
    command = [sys.executable, "-X", "importtime", "-m", "turnlog_service", "roll", "3d1"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert ran.stdout.endswith("= 3\n")
    assert "typer" in loaded
    assert not loaded & {"grpc", "turnlog_service.runtime"}


def test_watch_keeps_the_active_turn_on_a_small_screen(gm, spawn, monkeypatch):
    monkeypatch.setenv("LINES", "20")
    gm("new -s dnd5e", *(f"add Orc {number} --rolled {50 - number}" for number in range(1, 31)), "start")
    gm(*["next"] * 24)
    ours, theirs = pty.openpty()
    spawn(gm, "watch", stdout=theirs)
    os.close(theirs)
    with open(ours, encoding="utf-8") as screen:
        shown = read_until(screen, "count 24")
    assert "count 25" in shown
    assert "count 49" not in shown
