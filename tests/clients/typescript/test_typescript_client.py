"""The package as a user gets it: packed, and installed into a project of their own."""

import json
import shutil
import socket
import subprocess
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest
from google.protobuf.json_format import MessageToDict

from tests.clients.typescript.views import TYPED, named, views_of_many_kinds
from tests.slow import slow
from tests.views.test_cache import random_fight
from tests.web.browser import browser, open_page  # noqa: F401
from turnlog import Client, TurnlogError, commands, text
from turnlog.v1.view_pb2 import View, ViewChange
from turnlog_service.testing.play import GAME_MASTER, player
from turnlog_service.views.cache import ViewCache

HERE = Path(__file__).parent
CLIENTS = HERE.parents[2] / "clients"
TOOLS = CLIENTS / "node_modules" / ".bin"
PROTOCOLS = ["connect", "grpc-web"]


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False, timeout=200)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    if not (shutil.which("npm") and TOOLS.exists()):
        pytest.skip("This needs Node, and `npm install` in clients/")
    # Packing compiles in place, so parallel workers each pack a copy.
    workspace = tmp_path_factory.mktemp("clients")
    shutil.copytree(CLIENTS / "typescript", workspace / "typescript", ignore=shutil.ignore_patterns("dist"))
    shutil.copy(CLIENTS / "tsconfig.base.json", workspace)
    (workspace / "node_modules").symlink_to(CLIENTS / "node_modules")
    folder = tmp_path_factory.mktemp("project")
    run("npm", "pack", "--pack-destination", folder, cwd=workspace / "typescript")
    (folder / "package.json").write_text('{"type": "module"}')
    run("npm", "install", "--prefer-offline", "--no-audit", *folder.glob("*.tgz"), cwd=folder)
    for script in HERE.glob("*.mjs"):
        shutil.copy(script, folder)
    return folder


@pytest.mark.parametrize("protocol", ["connect", *slow("grpc-web")])
def test_node_sees_each_revision_once_across_a_crash(project, own_server, protocol):
    command = ["node", "follow.mjs", own_server.url, own_server.token, protocol]
    with subprocess.Popen(command, cwd=project, stdout=subprocess.PIPE, text=True) as node:
        try:
            said = map(json.loads, node.stdout)
            refusal = next(said)
            assert next(said) == "ready"
            own_server.kill()
            own_server.start()
            assert next(said) == [1, 2, 3, 4]
            assert node.wait(60) == 0
        finally:
            node.kill()

    with Client(own_server.address, own_server.token) as owner, pytest.raises(TurnlogError) as over_grpc:
        owner.submit(next(owner.list_encounters()).encounter_id, commands.end_turn(99))
    assert (refusal["reason"], refusal["message"]) == (over_grpc.value.reason, over_grpc.value.message)
    assert refusal["code"].upper() == over_grpc.value.code.name.replace("_", "")


def test_silence_reopens_a_stream_and_a_dead_address_is_named(project, server):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        dead = f"http://127.0.0.1:{unanswered.getsockname()[1]}"
        said = json.loads(run("node", "silence.mjs", server.url, server.token, dead, cwd=project))
    assert said["seen"] == [1, 2]
    assert f"No answer from {dead}" in said["message"]


def test_leaving_a_watch_lets_node_exit(project, server):
    assert run("node", "--expose-gc", "leave.mjs", server.url, server.token, cwd=project) == "1\n"


def test_the_types_catch_a_misspelt_field(project):
    (project / "typed.ts").write_text(
        'import { command } from "@turnlog/client";\n'
        'import { Adnd2eMode } from "@turnlog/client/v1/adnd2e_pb";\n'
        'command("endTurn", { turn: Adnd2eMode.GROUP });\n'
        "// @ts-expect-error\n"
        'command("endTurn", { trun: 1 });\n'
    )
    flags = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext"]
    assert run(TOOLS / "tsc", *flags, "typed.ts", cwd=project) == ""


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_page_on_another_origin_plays(project, server, open_page, tmp_path, protocol):  # noqa: F811
    (project / "all.js").write_text('export * from "@turnlog/client";')
    run(TOOLS / "esbuild", "all.js", "--bundle", "--format=esm", f"--outdir={tmp_path}", cwd=project)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as site:
        Thread(target=site.serve_forever, daemon=True).start()
        page = open_page(f"http://127.0.0.1:{site.server_port}/")
        names, reason = page.evaluate(
            """async (options) => {
                const { Client, command } = await import("/all.js");
                const client = new Client(options);
                const { view } = await client.call("createEncounter", { systemId: "dnd5e", name: "Old" });
                const names = [];
                for await (const { name } of client.watchTurnOrder(view.encounterId)) {
                    if (names.push(name) === 2) break;
                    await client.submit(view.encounterId, command("configure", { name: "New" }));
                }
                const request = { requestId: "once", encounterId: view.encounterId };
                const rename = (name) =>
                    client.call("submit", { ...request, commands: [command("configure", { name })] });
                await rename("A");
                return [names, await rename("B").catch((error) => error.reason)];
            }""",
            {"url": server.url, "token": server.token, "protocol": protocol},
        )
        site.shutdown()
    assert (names, reason) == (["Old", "New"], "REQUEST_ID_REUSED")


def test_typed_forms_are_taken_and_a_malformed_argument_is_no_outage(project, server):
    assert json.loads(run("node", "arguments.mjs", server.url, server.token, cwd=project)) == [
        "spell, casting time 3",
        ["TURN_PASSED", "1", False],
        ["BAD_MESSAGE", None, False],
        ["BAD_MESSAGE", None, False],
    ]


def test_an_attack_and_a_fireball_on_five_are_one_command_each(project, server):
    said = json.loads(run("node", "attack.mjs", server.url, server.token, cwd=project))
    assert said == ["HIT", [12, 25, 19, 25, 19]]


def test_names_and_text_are_those_of_the_python_client(project, server):
    with Client(server.address, server.token) as owner:
        views = list(views_of_many_kinds(owner))
    cases = [{"view": MessageToDict(view), "typed": TYPED} for view in views]
    (project / "cases.json").write_text(json.dumps(cases))
    expected = [
        [text.view_text(view), text.view_text(view, most=3), *(named(view, typed) for typed in TYPED)]
        for view in views
    ]
    assert json.loads(run("node", "wording.mjs", cwd=project)) == expected
    assert named(views[0], "g2, red drag") == ["Goblin 2", "Adult Red Dragon"]
    assert all(
        mark in str(expected) for mark in ("> ", "✓ ", "Next: ", "Also: ", "Then: ", "more", "Nobody of")
    )


@pytest.mark.slow
def test_a_campaigns_watch_follows_the_group_across_a_crash_and_repeats_nothing(project, own_server):
    command = ["node", "campaign.mjs", own_server.url, own_server.token]
    with subprocess.Popen(command, cwd=project, stdout=subprocess.PIPE, text=True) as node:
        try:
            said = map(json.loads, node.stdout)
            assert next(said) == "ready"
            own_server.kill()
            own_server.start()
            assert next(said) == [
                "between fights",
                "running",
                "fight 2",
                "fight 3",
                "fight 4",
                "between fights",
            ]
        finally:
            node.kill()


def test_views_that_are_rebuilt_from_changes_equal_the_whole_ones(project):
    sent, expected = [], []
    for system_id in ("adnd2e", "side", "chain", "dnd5e"):
        play = random_fight(system_id, seed=1)
        for caller in (GAME_MASTER, player(next(iter(play.states[2].fight.combatants)))):
            cache, snapshot = ViewCache(play.rules, "play"), None
            sent.append([])
            for state in play.states[1:]:
                snapshot, whole, update = cache.update_for(caller, snapshot, state, bytes(32))
                sent[-1].append(MessageToDict((View if whole else ViewChange).FromString(update)))
            expected.append([MessageToDict(play.view(caller, state.revision)) for state in play.states[1:]])
    (project / "changes.json").write_text(json.dumps(sent))
    assert json.loads(run("node", "changes.mjs", cwd=project)) == expected
