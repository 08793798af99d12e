"""The two packages, installed as a user installs them."""

import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# Every module of the client loads, it makes a call, and it reads a refusal's reason.
USE_THE_CLIENT = """
import importlib, pkgutil, sys, turnlog
for module in pkgutil.walk_packages(turnlog.__path__, "turnlog."):
    importlib.import_module(module.name)
with turnlog.Client(*sys.argv[1:]) as client:
    print(client.create_encounter("dnd5e", "Ambush").name)
    try:
        client.create_encounter("chess")
    except turnlog.TurnlogError as error:
        print(error.reason)
"""


class Environment:
    def __init__(self, folder):
        self.folder = folder
        venv.create(folder / "fresh")
        self.tools = folder / "fresh" / "bin"

    def run(self, *command):
        env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        ran = subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return ran.stdout

    def pip(self, *arguments):
        return self.run(sys.executable, "-m", "pip", "--python", self.tools / "python", *arguments)

    def install(self, source):
        wheels = self.folder / "wheels" / source.name
        if not wheels.exists():
            self.run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", wheels, source)
        self.pip("install", "--no-compile", *wheels.glob("*.whl"))

    def check_client(self, server):
        printed = self.run(self.tools / "python", "-c", USE_THE_CLIENT, server.address, server.token)
        assert printed.split() == ["Ambush", "UNKNOWN_SYSTEM"]

    def check_service(self):
        (self.folder / "foes.csv").write_text("Name,HP\nKobold x3,5\n")
        turnlog = self.tools / "turnlog"
        told = self.run(
            turnlog, "demo", "--system", "greyhawk", "--roster", "foes.csv", "--export", "a.jsonl"
        )
        assert "Kobold 3" in told
        assert "The fight ends." in told
        self.run(turnlog, "report", "a.jsonl", "-o", "report.html")
        assert "Kobold 3" in (self.folder / "report.html").read_text()


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_the_client_and_the_service_install_alone_and_together(tmp_path, server):
    fresh = Environment(tmp_path)
    fresh.install(ROOT / "clients/python")
    installed = {
        line.partition("==")[0].replace("_", "-") for line in fresh.pip("list", "--format=freeze").split()
    }
    assert installed == {
        "turnlog-client",
        "googleapis-common-protos",
        "grpcio",
        "protobuf",
        "typing-extensions",
    }
    fresh.check_client(server)

    fresh.install(ROOT)
    used = fresh.run(fresh.tools / "python", "-c", "import turnlog; print(turnlog.__file__)")
    assert "site-packages/turnlog/" in used
    fresh.pip("uninstall", "--yes", "turnlog-client")
    fresh.check_service()

    fresh.install(ROOT / "clients/python")
    fresh.pip("uninstall", "--yes", "turnlog")
    fresh.check_client(server)
