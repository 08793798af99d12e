"""Runs the examples of docs/integrating.md and the README as printed, but for the address and the token."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from turnlog import Client, commands
from turnlog.v1.access_pb2 import ROLE_SPECTATOR
from turnlog.v1.combatant_pb2 import Sheet

ROOT = Path(__file__).parents[2]
CLIENTS = ROOT / "clients"
SECTIONS = dict(
    re.findall(r"^## (.*?)\n(.*?)(?=^## |\Z)", (ROOT / "docs/integrating.md").read_text(), re.M | re.S)
)
EXAMPLES = {
    title: "\n".join(blocks)
    for title, text in SECTIONS.items()
    if (blocks := re.findall(r"^```\w+\n(.*?)^```", text, re.M | re.S))
}


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


@pytest.fixture
def example(server):
    def example(title):
        return (
            EXAMPLES[title]
            .replace("127.0.0.1:7420", server.address)
            .replace("http://127.0.0.1:7421", server.url)
        )

    return example


@pytest.fixture
def run(server, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"TURNLOG_TOKEN": server.token, "PATH": path}

    def run(*command, until=None):
        """With `until`, the last command is a stream, which is interrupted once it has printed that."""
        command = ("timeout", "90", *command)
        with subprocess.Popen(
            command, cwd=tmp_path, env=env, stdout=subprocess.PIPE, process_group=0
        ) as process:
            output = ""
            while part := process.stdout.read1():
                output += part.decode("latin-1")
                if until and re.search(until, output):
                    os.killpg(process.pid, signal.SIGTERM)
                    return output
        assert process.returncode == 0 and not until, output
        return output

    return run


def turns(output):
    return sorted(re.findall(r"^Round 1: (.*)", output, re.M))


def test_every_section_with_an_example_is_run():
    assert set(EXAMPLES) == {
        "Python",
        "TypeScript",
        "curl",
        "grpcurl",
        "Another language",
        "Mapping tokens",
        "Resuming",
        # In test_go.py and check_java.py.
        "Go",
        "Java",
    }


def test_python_plays_a_round(example, run):
    output = run("python", "-c", example("Python"))
    assert turns(output) == ["Aria", "Ogre"]
    assert "Round 2: " in output


def test_the_readme_follows_a_fight_as_a_spectator(run, server):
    setup = [commands.add_combatants(Sheet(name="Ogre")), commands.start_fight(), commands.roll_due()]
    with Client(server.address, server.token) as client:
        fight = client.create_encounter("dnd5e", commands=setup).encounter_id
        token = client.invite(fight, "Overlay", role=ROLE_SPECTATOR).token
    (code,) = re.findall(r"^```python\n(.*?)^```", (ROOT / "README.md").read_text(), re.M | re.S)
    code = code.replace("127.0.0.1:7420", server.address).replace("PASTE_THE_TOKEN", token)
    assert run("python", "-uc", code, until="\n") == "1 ['Ogre']\n"


def test_typescript_passes_the_type_checker_and_plays_a_round(example, run, tmp_path):
    need("node")
    programs = CLIENTS / "node_modules/.bin"
    if not programs.exists():
        pytest.skip("`npm install` has not been run in clients/")
    (tmp_path / "node_modules").symlink_to(CLIENTS / "node_modules")
    (tmp_path / "example.ts").write_text(example("TypeScript"))
    (tmp_path / "node.d.ts").write_text("declare const process: { env: Record<string, string | undefined> };")
    (tmp_path / "tsconfig.json").write_text(
        f'{{"extends": "{CLIENTS}/tsconfig.base.json", "include": ["*.ts"]}}'
    )
    run(programs / "tsc")
    run(
        programs / "esbuild",
        "example.ts",
        "--bundle",
        "--format=esm",
        "--conditions=turnlog-source",
        "--outfile=example.mjs",
    )
    output = run("node", "example.mjs")
    assert turns(output) == ["Aria", "Ogre"]
    assert "Round 2: " in output


def test_curl_plays_a_round_and_follows_the_stream(example, run):
    need("curl", "jq")
    output = run("bash", "-euo", "pipefail", "-c", example("curl"), until=r'"round": ?2')
    assert turns(output) == ["Aria", "Ogre"]


def test_grpcurl_plays_a_round_by_reflection_alone(example, run, server):
    need("grpcurl", "jq")
    script = example("grpcurl")
    assert not re.search(r"-proto|-import-path", script)
    output = run("bash", "-euo", "pipefail", "-c", script, until=r'"round": 2')
    assert "turnlog.v1.EncounterService.Submit" in output
    assert "EndTurn end_turn" in output
    # A tie puts both in one slot.
    assert turns(output) in (["aria", "ogre"], ["aria, ogre"], ["ogre, aria"])
    with Client(server.address, server.token) as client:
        assert client.get_encounter(re.search(r'"encounter_id": "(\w+)"', output)[1]).round == 2


def test_a_generated_stub_reaches_the_server(example, run, server, tmp_path):
    (tmp_path / "proto").symlink_to(ROOT / "proto")
    run("bash", "-e", "-c", example("Another language"))
    (tmp_path / "generated/turnlog/__init__.py").touch()
    (tmp_path / "generated/use.py").write_text(
        "import sys, grpc\n"
        "from turnlog.v1 import encounter_pb2, service_pb2_grpc\n"
        "stub = service_pb2_grpc.EncounterServiceStub(grpc.insecure_channel(sys.argv[1]))\n"
        "answer = stub.ListSystems(encounter_pb2.ListSystemsRequest())\n"
        "print(encounter_pb2.__file__, *(system.id for system in answer.systems))"
    )
    module, *systems = run("python", "generated/use.py", server.address).split()
    assert Path(module).is_relative_to(tmp_path)
    assert "dnd5e" in systems


def test_a_player_is_told_only_of_the_token_they_can_see(example, run):
    assert run("python", "-c", example("Mapping tokens")) == "token-1 is Aria\n"


def test_resuming_gives_what_was_missed(example, run):
    assert re.fullmatch(
        r"2 .*Written while the bridge was away.*\n", run("python", "-c", example("Resuming"))
    )
