"""Programs that were written for a release keep working."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
from operator import attrgetter
from pathlib import Path

import pytest

from tests.released.fixtures import RELEASES
from tests.server import TURNLOG, Server

ROOT = Path(__file__).parents[2]


def run(*command, code=0, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module", params=RELEASES, ids=attrgetter("name"))
def checkout(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(request.param / "programs.tar.xz") as packed:
        for member in filter(tarfile.TarInfo.isfile, packed):
            (folder / member.name).parent.mkdir(parents=True, exist_ok=True)
            (folder / member.name).write_bytes(packed.extractfile(member).read())
    return folder


@pytest.fixture(scope="module")
def with_plug_in(checkout):
    """An environment in which the release's example is installed beside today's turnlog."""
    offline, site = ("--no-deps", "--no-index", "--no-build-isolation"), checkout / "site"
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        *offline,
        "--target",
        site,
        checkout / "examples/alternating-sides",
    )
    return {"PYTHONPATH": str(site)}


@pytest.fixture(scope="module")
def new_server(with_plug_in, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("data"), env=with_plug_in) as running:
        yield running


def with_old_client(checkout, server, program):
    """Runs a program in a process whose `turnlog` is the release's."""
    client = checkout / "clients" / "python"
    start = f"import turnlog; assert turnlog.__file__.startswith({str(client)!r}); token = {server.token!r}\n"
    program = start + program.replace("127.0.0.1:7420", server.address)
    return run(sys.executable, "-c", program, env=os.environ | {"PYTHONPATH": str(client)}, cwd=checkout)


def test_the_examples_in_its_clients_manual_run(checkout, new_server):
    blocks = re.findall(r"```python\n(.*?)```", (checkout / "docs" / "python.md").read_text(), re.DOTALL)
    printed = with_old_client(checkout, new_server, "\n".join(blocks))
    assert "PERMISSION_DENIED" in printed and printed.endswith("The fight ends.\n")


def test_its_client_makes_every_call_and_plays_its_plug_in(checkout, new_server):
    program = Path(__file__).with_name("every_call.py").read_text()
    assert with_old_client(checkout, new_server, program) == "Orc Ada Rat Bo Cy\n"
    assert run(TURNLOG, "verify", checkout / "fight.jsonl").startswith("Intact: a game master's archive")


@pytest.mark.slow
def test_its_plug_in_conforms_and_plays_the_demo(with_plug_in, tmp_path):
    env = os.environ | with_plug_in
    run(sys.executable, "-m", "turnlog_service.testing", "alternating", "--fights", "4", env=env)
    run(TURNLOG, "demo", "--system", "alternating", "--export", tmp_path / "demo.jsonl", env=env)
    assert "PHASE_ENDED" in run(TURNLOG, "replay", tmp_path / "demo.jsonl", "--json", env=env)


@pytest.mark.parametrize("release", RELEASES, ids=attrgetter("name"))
def test_a_renamed_field_fails_the_check_that_lint_runs(release, tmp_path):
    """Forms are stored by their fields' names, so a rename would lose data."""
    protos = shutil.copytree(ROOT / "proto", tmp_path / "proto")
    traits = protos / "turnlog" / "v1" / "dnd5e.proto"
    traits.write_text(traits.read_text().replace("bool alert =", "bool watchful ="))
    buf = Path(TURNLOG).with_name("buf")
    said = run(buf, "breaking", protos, "--against", release / "protos.binpb.gz", code=100)
    assert 'changed name from "alert" to "watchful"' in said
