import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.server import TURNLOG, Server
from turnlog import Client, TurnlogError
from turnlog.v1.combatant_pb2 import Sheet
from turnlog.v1.turn_pb2 import PROMPT_KIND_ROLL
from turnlog_service.systems import registry

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "alternating-sides"


def run(*command, env=None):
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}))


def install(example, target):
    """Gives the environment in which it is installed, apart from the one that runs the tests."""
    offline = ("--no-deps", "--no-index", "--no-build-isolation")
    done = run(sys.executable, "-m", "pip", "install", *offline, "--target", target, example)
    assert done.returncode == 0, done.stderr
    return {"PYTHONPATH": str(target)}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return install(EXAMPLE, tmp_path_factory.mktemp("site"))


def play_a_round(client):
    """Gives the encounter's id, and who acted. The foes win the roll."""
    key = client.create_encounter("alternating").encounter_id
    heroes = [Sheet(name=name, player_character=True) for name in ("Ada", "Bo", "Cy")]
    client.add_combatants(key, *heroes, Sheet(name="Orc"), Sheet(name="Rat"))
    view = client.start_fight(key).view
    for prompt, face in zip(list(view.prompts), (2, 5), strict=True):
        view = client.roll_due(key, prompt_id=prompt.id, faces=[face]).view
    actors = []
    while view.round == 1:
        (prompt,) = view.prompts
        view = client.choose(key, prompt.id, prompt.options[0].id).view
        actors.append(prompt.options[0].label)
        view = client.end_turn(key, view.turn).view
    assert [prompt.kind for prompt in view.prompts] == [PROMPT_KIND_ROLL] * 2
    return key, actors


def test_the_example_is_under_100_lines_and_is_what_the_docs_show():
    files = [(EXAMPLE / name).read_text() for name in ("pyproject.toml", "alternating_sides.py")]
    assert sum(text.count("\n") for text in files) < 100
    assert all(text in (ROOT / "docs" / "plugins.md").read_text() for text in files)


def test_the_example_conforms(installed):
    done = run(sys.executable, "-m", "turnlog_service.testing", "alternating", "--fights", "6", env=installed)
    assert done.returncode == 0, done.stderr


def test_the_example_plays_through_a_real_server(installed, tmp_path):
    with Server(tmp_path, env=installed) as server, Client(server.address, server.token) as client:
        assert "Alternating sides" in [system.name for system in client.list_systems()]
        assert play_a_round(client)[1] == ["Orc", "Ada", "Rat", "Bo", "Cy"]


def test_an_encounter_whose_plug_in_is_missing_says_so_and_can_be_exported(installed, tmp_path):
    data, archive = tmp_path / "data", tmp_path / "fight.turnlog"
    with Server(data, env=installed) as server, Client(server.address, server.token) as client:
        key, _ = play_a_round(client)
        view = client.get_encounter(key)
    with Server(data) as server, Client(server.address, server.token) as client:
        assert [summary.system_id for summary in client.list_encounters()] == ["alternating"]
        for call in (client.get_encounter, client.end_fight):
            with pytest.raises(TurnlogError, match="'alternating' is not installed") as raised:
                call(key)
            assert raised.value.reason == "SYSTEM_MISSING"
        archive.write_bytes(b"".join(part.data for part in client.export_encounter(key)))
    assert run(TURNLOG, "verify", archive).returncode == 0
    with Server(data, env=installed) as server, Client(server.address, server.token) as client:
        assert client.get_encounter(key) == view


BROKEN = {
    "syntax": "def (",
    "absent": "import no_such_module",
    "exits": "raise SystemExit(3)",
    "stranger": "class Rule: id = 'stranger'",
    "nameless": "from turnlog_service.encounter.system import System\nclass Rule(System): id = 'nameless'",
    "dnd5e": "from turnlog_service.systems.pf2e import Pf2e\nclass Rule(Pf2e): id = 'dnd5e'",
}


def test_broken_plug_ins_are_reported_and_the_server_still_starts(tmp_path, capfd):
    metadata = tmp_path / "broken-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: broken\nVersion: 1\n")
    entries = "".join(f"{name} = broken_{name}:Rule\n" for name in BROKEN)
    (metadata / "entry_points.txt").write_text(f"[turnlog.systems]\n{entries}")
    for name, source in BROKEN.items():
        (tmp_path / f"broken_{name}.py").write_text(source)
    server = Server(tmp_path / "data", env={"PYTHONPATH": str(tmp_path)})
    with server, Client(server.address) as client:
        assert client.list_systems() == [registry.describe(one) for one in registry.installed().values()]
    # Only once the server has stopped, or its next line could overwrite the first.
    reported = capfd.readouterr().err
    assert all(f"broken_{name}:Rule" in reported for name in BROKEN), reported
    assert "no_such_module" in reported and "Traceback" not in reported
