"""One view and one command, with its events and view in the answer, through each interface."""

import asyncio
import json
import os
import shutil
import subprocess
from functools import partial
from http.client import HTTPConnection
from uuid import uuid4

import grpc
from google.protobuf.json_format import MessageToJson
from playwright.sync_api import sync_playwright

from tests.benchmarks import work
from tests.benchmarks.drivers import METHODS, port_of
from tests.benchmarks.measure import HERE, milliseconds
from tests.server import TURNLOG
from turnlog import AsyncClient, Client
from turnlog.v1 import encounter_pb2 as pb
from turnlog.v1.access_pb2 import ROLE_GAME_MASTER
from turnlog.v1.command_pb2 import Command
from turnlog.v1.service_pb2_grpc import EncounterServiceStub


def _timed(view, command, times=41):
    return {"view": milliseconds(view, times), "command": milliseconds(command, times)}


def _hit(key):
    return pb.SubmitRequest(request_id=uuid4().hex, encounter_id=key, commands=work.DAMAGE[:1])


def _grpc(server, key):
    with grpc.insecure_channel(server.address) as channel:
        stub, metadata = EncounterServiceStub(channel), [("authorization", f"Bearer {server.token}")]
        view = partial(stub.GetEncounter, pb.GetEncounterRequest(encounter_id=key), metadata=metadata)
        return _timed(view, lambda: stub.Submit(_hit(key), metadata=metadata))


def _connect(server, key):
    connection = HTTPConnection("127.0.0.1", port_of(server.url))
    headers = {"authorization": f"Bearer {server.token}", "content-type": "application/proto"}

    def call(method, request):
        connection.request("POST", METHODS + method, request.SerializeToString(), headers)
        response = connection.getresponse()
        assert response.read() and response.status == 200

    return _timed(
        partial(call, "GetEncounter", pb.GetEncounterRequest(encounter_id=key)),
        lambda: call("Submit", _hit(key)),
    )


def _python(server, key):
    with Client(server.address, server.token) as client:
        return _timed(partial(client.get_encounter, key), partial(client.submit, key, work.DAMAGE[0]))


def _python_async(server, key):
    async def connect():
        return AsyncClient(server.address, server.token)

    with asyncio.Runner() as runner:
        client, run = runner.run(connect()), runner.get_loop().run_until_complete
        figures = _timed(
            lambda: run(client.get_encounter(key)), lambda: run(client.submit(key, work.DAMAGE[0]))
        )
        run(client.close())
        return figures


def on_node(server, rpc, request, times):
    command = ["node", HERE / "typescript.mjs", server.url, rpc, MessageToJson(request), str(times)]
    return json.loads(subprocess.check_output(command, env=os.environ | {"TURNLOG_TOKEN": server.token}))


def _typescript(server, key):
    view = on_node(server, "GetEncounter", pb.GetEncounterRequest(encounter_id=key), 41)
    return {"view": view, "command": on_node(server, "Submit", _hit(key), 41)}


def _cli(server, key):
    env = os.environ | {
        "TURNLOG_SERVER": server.address,
        "TURNLOG_DATA": str(server.data),
        "TURNLOG_ENCOUNTER": key,
        # An installed command has its bytecode.
        "PYTHONDONTWRITEBYTECODE": "",
    }

    def run(*words):
        return partial(subprocess.check_output, [TURNLOG, *words], env=env)

    return _timed(run("show"), run("damage", "1d8+3", "Combatant 0"), 5) | {
        "start": milliseconds(run("--version"), 5)
    }


def _page(server, key):
    """`view` is from opening the link, and `command` from sending it, until the page shows the result."""
    with sync_playwright() as playwright, Client(server.address, server.token) as client:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        token = client.invite(key, role=ROLE_GAME_MASTER).token

        def shows(text):
            page.evaluate(
                """text => new Promise(done => {
                    const look = () =>
                        document.body.textContent.includes(text) ? done() : requestAnimationFrame(look);
                    look();
                })""",
                text,
            )

        def view():
            page.goto("about:blank")
            page.goto(f"{server.url}/#token={token}")
            shows("Combatant 5")

        def command():
            name = uuid4().hex[:8]
            client.submit(
                key, Command(edit_combatant={"combatant_id": "c0", "sheet": {"name": name}}), brief=True
            )
            shows(name)

        return _timed(view, command, 7)


def interfaces(server):
    for size in (6, 60, 600):
        with Client(server.address, server.token) as client:
            commands = [*work.opening(size), Command(roll_due={})]
            key = client.create_encounter(work.SYSTEM, commands=commands).encounter_id
        for interface in (_grpc, _connect, _python, _python_async, _typescript, _cli, _page):
            yield f"{interface.__name__[1:]} {size}", interface(server, key)
