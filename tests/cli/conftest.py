import json
import os
import shlex
import sys
from dataclasses import dataclass

import pytest

from turnlog_service.cli import main


@dataclass
class Ran:
    status: int
    out: str
    err: str


class Terminal:
    """One person's terminal. Commands run in this process, which is much quicker, against a real server."""

    def __init__(self, monkeypatch, capsys, **env):
        self._monkeypatch, self._capsys = monkeypatch, capsys
        self.env = {f"TURNLOG_{name.upper()}": str(value) for name, value in env.items()}

    def run(self, line):
        with self._monkeypatch.context() as patch:
            patch.setattr(sys, "argv", ["turnlog", *(shlex.split(line) if isinstance(line, str) else line)])
            for name, value in ({"GRPC_VERBOSITY": "NONE"} | self.env).items():
                patch.setenv(name, value)
            with pytest.raises(SystemExit) as ended:
                main()
        out, err = self._capsys.readouterr()
        code = ended.value.code
        return Ran(1, out, err + code) if isinstance(code, str) else Ran(code or 0, out, err)

    def __call__(self, *lines):
        for line in lines:
            ran = self.run(line)
            assert ran.status == 0, f"{line}: {ran.err}"
        return ran.out

    def refused(self, line):
        ran = self.run(line)
        assert ran.status != 0, f"{line}: {ran.out}"
        return ran.err

    def view(self, flags=""):
        return json.loads(self(f"show --json {flags}"))

    def combatants(self):
        return {who["sheet"]["name"]: who for who in self.view()["combatants"]}

    def hp(self):
        return {name: who["vitals"].get("hp") for name, who in self.combatants().items()}


@pytest.fixture(autouse=True)
def _no_outside_settings(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("TURNLOG_") or name == "FORCE_COLOR"]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("TURNLOG_DATA", str(tmp_path / "home"))


@pytest.fixture
def terminal(monkeypatch, capsys):
    return lambda **env: Terminal(monkeypatch, capsys, **env)


@pytest.fixture
def gm(terminal, server):
    return terminal(server=server.address, token=server.token)


@pytest.fixture
def cast():
    return (
        "add Mira the Mage --pc --hp 22 --dex 14",
        "add Brannoc --pc --hp 30",
        "add Goblin x2 --hp 7",
        "add Ogre --hp 59 --resist fire",
    )


@pytest.fixture
def ambush(gm, cast):
    """Brannoc is up, Mira is next, and then come all the foes."""
    gm(
        "new Ambush --system advancer",
        *cast,
        "start",
        "declare mira the mage spell seg=3",
        "declare rest melee",
    )
    gm("roll-due party --faces 5", "roll-due foes --faces 3")
    return gm


@pytest.fixture
def ann(ambush, terminal, server, tmp_path):
    token = ambush("invite Ann mira").split("Token: ")[1].split()[0]
    player = terminal(data=tmp_path / "ann")
    player(f"join {token} --server {server.address}")
    return player
