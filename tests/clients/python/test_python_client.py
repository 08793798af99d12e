import asyncio
import inspect
import re
import shutil
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest

from tests.server import Server
from tests.slow import slow
from turnlog import AsyncClient, Client, TurnlogError, commands
from turnlog.methods import Methods
from turnlog.v1 import service_pb2
from turnlog.v1.adnd2e_pb2 import Adnd2eDeclaration, Adnd2eOptions
from turnlog.v1.combatant_pb2 import Entry, Sheet
from turnlog.v1.command_pb2 import Command
from turnlog.v1.encounter_pb2 import SubmitRequest

SERVICE = service_pb2.DESCRIPTOR.services_by_name["EncounterService"]
PAGE = (Path(__file__).parents[3] / "docs" / "python.md").read_text()


class Awaited:
    """Drives an `AsyncClient` on a loop of its own, so that each test below holds for both clients."""

    def __init__(self, *args, **kwargs):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever)
        self._thread.start()

        async def make():
            return AsyncClient(*args, **kwargs)

        self._client = self._wait(make())

    def _wait(self, awaitable):
        async def wait():
            return await awaitable

        return asyncio.run_coroutine_threadsafe(wait(), self._loop).result()

    def __getattr__(self, name):
        def call(*args, **kwargs):
            made = getattr(self._client, name)(*args, **kwargs)
            if inspect.isasyncgen(made):
                return iter(lambda: self._wait(anext(made, None)), None)
            return self._wait(made)

        return call

    def stop(self):
        self._wait(self._loop.shutdown_asyncgens())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


@pytest.fixture(params=[Client, Awaited], ids=["sync", "async"])
def connect(request):
    made = []

    def make(*args, **kwargs):
        made.append(request.param(*args, **kwargs))
        return made[-1]

    yield make
    for client in made:
        client.close()
        if isinstance(client, Awaited):
            client.stop()


@pytest.fixture
def client(connect, server):
    return connect(server.address, server.token)


def troll(client):
    entry = Entry(id="troll", sheet=Sheet(name="Troll", max_hp=500))
    return client.create_encounter("chain", commands=[commands.add_combatants(entry)]).encounter_id


def hp(view):
    return view.combatants[0].vitals.hp


def test_every_rpc_and_command_is_a_documented_method():
    wanted = {re.sub("(?<=.)(?=[A-Z])", "_", method.name).lower() for method in SERVICE.methods} | set(
        Command.DESCRIPTOR.fields_by_name
    )
    methods = {name for name in vars(Methods) if not name.startswith("_")}
    assert wanted <= methods
    assert methods <= set(re.findall(r"`(\w+)`", PAGE))


@pytest.mark.parametrize("client_type", [Client, AsyncClient])
@pytest.mark.parametrize("form", ["http://{}", "HTTPS://{}/#token=tl_secret", "grpc://{}", "{}/"])
def test_a_url_for_an_address_is_refused_at_once(server, client_type, form):
    with pytest.raises(TurnlogError, match="gRPC port as HOST:PORT") as raised:
        client_type(form.format(server.address), server.token)
    assert raised.value.reason == "BAD_ADDRESS"
    assert "tl_secret" not in raised.value.message


def test_grpcs_own_form_of_an_address_works(connect, server):
    assert connect(f"dns:///{server.address}").list_systems()


@pytest.mark.parametrize("retry_for", [0, 0.5])
def test_the_http_port_is_told_from_the_grpc_port(connect, server, retry_for):
    client = connect(server.url.removeprefix("http://"), server.token, retry_for=retry_for)
    with pytest.raises(TurnlogError, match="gRPC port as HOST:PORT"):
        client.list_systems()


def test_the_examples_run(server, capsys):
    blocks = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    exec("\n".join(blocks).replace("127.0.0.1:7420", server.address), {"token": server.token})
    printed = capsys.readouterr().out
    assert "PERMISSION_DENIED" in printed
    assert printed.endswith("The fight ends.\n")


def test_a_refusal_has_a_code_and_a_reason_and_is_not_retried(connect, server):
    retried = []
    client = connect(server.address, server.token, on_retry=retried.append)
    with pytest.raises(TurnlogError) as raised:
        client.damage(troll(client), "nobody", 3)
    assert (raised.value.code, raised.value.reason) == (grpc.StatusCode.NOT_FOUND, "UNKNOWN_COMBATANT")
    assert retried == []


@pytest.fixture
def forgetful(server):
    """Passes each `Submit` on to the server, and loses the first two answers."""
    lost = []

    def submit(request, context):
        answer = upstream.unary_unary(f"/{SERVICE.full_name}/Submit")(
            request, metadata=[("authorization", f"Bearer {server.token}")]
        )
        if len(lost) < 2:
            lost.append(answer)
            context.abort(grpc.StatusCode.UNAVAILABLE, "lost")
        return answer

    handlers = {"Submit": grpc.unary_unary_rpc_method_handler(submit)}
    relay = grpc.server(
        ThreadPoolExecutor(1), [grpc.method_handlers_generic_handler(SERVICE.full_name, handlers)]
    )
    port = relay.add_insecure_port("127.0.0.1:0")
    with grpc.insecure_channel(server.address) as upstream:
        relay.start()
        yield f"127.0.0.1:{port}"
        relay.stop(0).wait()


def test_a_write_whose_answer_is_lost_takes_effect_once(connect, client, forgetful):
    encounter, retried = troll(client), []
    answer = connect(forgetful, on_retry=retried.append).damage(encounter, "troll", 7)
    assert (len(retried), answer.revision, hp(client.get_encounter(encounter))) == (2, 2, 493)


def test_after_giving_up_the_error_has_the_id_that_makes_a_repeat_safe(connect, client, forgetful):
    encounter = troll(client)
    with pytest.raises(TurnlogError) as raised:
        connect(forgetful, retry_for=0).damage(encounter, "troll", 7)
    assert raised.value.reason == "UNREACHABLE"
    client.submit(encounter, commands.damage("troll", 7), request_id=raised.value.request_id)
    assert hp(client.get_encounter(encounter)) == 493


@pytest.mark.parametrize("end", [Server.kill, *slow(Server.stop)])
def test_writes_and_watches_go_on_across_a_restart(connect, own_server, end):
    failed = threading.Event()
    client = connect(own_server.address, own_server.token, retry_for=120, on_retry=lambda error: failed.set())
    encounter = troll(client)
    revisions, views = client.watch_events(encounter), client.watch_turn_order(encounter)
    assert (next(revisions).revision, next(views).revision) == (1, 1)
    end(own_server)
    with ThreadPoolExecutor() as pool:
        view = pool.submit(next, views)
        assert failed.wait(120)
        write = pool.submit(client.damage, encounter, "troll", 7)
        own_server.start()
        assert (write.result().revision, hp(view.result())) == (2, 493)
    client.damage(encounter, "troll", 1)
    assert [next(revisions).revision, next(revisions).revision] == [2, 3]


def test_a_watch_that_never_reached_a_server_gives_up(connect):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(TurnlogError, match=address):
            next(connect(address, retry_for=0.1).watch_events("any"))


def test_a_revoked_token_ends_a_watch_with_an_error(connect, client, server):
    encounter = troll(client)
    invited = client.invite(encounter, "Ann")
    views = connect(server.address, invited.token).watch_turn_order(encounter)
    next(views)
    client.revoke(encounter, invited.participant.id)
    with pytest.raises(TurnlogError) as raised:
        next(views)
    assert raised.value.code == grpc.StatusCode.UNAUTHENTICATED


def test_closing_ends_a_watch_and_refuses_further_calls(client):
    views = client.watch_turn_order(troll(client))
    next(views)
    with ThreadPoolExecutor() as pool:
        rest = pool.submit(list, views)
        client.close()
        assert rest.result() == []
    with pytest.raises(TurnlogError, match="closed"):
        client.list_systems()


def test_cancelling_a_task_cancels_its_watch(server):
    async def scene():
        async with AsyncClient(server.address, server.token) as client:
            views = client.watch_turn_order((await client.create_encounter("chain")).encounter_id)
            await anext(views)
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(anext(views), 0.05)
            assert await client.list_systems()

    asyncio.run(scene())


def test_lists_run_over_all_their_pages(client):
    made = [troll(client) for _ in range(3)]
    for _ in range(4):
        client.damage(made[0], "troll", 1)
    client.add_note(made[0], "last")
    assert set(made) <= {one.encounter_id for one in client.list_encounters(page_size=2)}
    assert [one.revision for one in client.list_events(made[0], page_size=2)] == [1, 2, 3, 4, 5, 6]
    assert [one.revision for one in client.list_events(made[0], page_size=2, kinds=["note_added"])] == [6]


def test_a_refusal_has_its_facts_as_metadata(client):
    with pytest.raises(TurnlogError) as refused:
        client.add_combatants(troll(client), Sheet(name="Scribe x400", note="龍" * 4000))
    assert refused.value.metadata["limit"] == "1800000"
    assert refused.value.message.startswith(refused.value.metadata["cause"])


def test_options_and_declarations_can_be_a_systems_own_messages(client):
    ada = commands.add_combatants(Sheet(name="Ada"))
    view = client.create_encounter("adnd2e", options=Adnd2eOptions(mode="ADND2E_MODE_GROUP"), commands=[ada])
    spell = Adnd2eDeclaration(
        action="ADND2E_ACTION_SPELL", casting_time=0, situations=["ADND2E_SITUATION_SLOWED"]
    )
    view = client.declare(view.encounter_id, view.combatants[0].id, spell).view
    assert (dict(view.options), view.combatants[0].declared) == (
        {"mode": "group"},
        "spell, casting time 0, slowed 2",
    )


def test_a_stream_of_submits_answers_in_order_and_can_be_sent_again(client):
    encounter = troll(client)
    targets = ("troll", "nobody", "troll")
    requests = [SubmitRequest(encounter_id=encounter, commands=[commands.damage(who, 1)]) for who in targets]
    for _ in range(2):
        answers = [a.refused.reason or a.response.revision for a in client.submit_stream(requests)]
        assert answers == [2, "UNKNOWN_COMBATANT", 3]


def test_one_id_or_name_does_for_a_list_of_them(client):
    encounter = troll(client)
    ann = client.invite(encounter, "Ann", combatant_ids="troll").participant
    assert (
        ann.combatant_ids == client.assign_combatants(encounter, ann.id, "troll").combatant_ids == ["troll"]
    )
    assert client.edit_combatant(encounter, "troll", Sheet(name="Tom"), fields="name").revision == 2
    assert [one.revision for one in client.list_events(encounter, kinds="combatant_edited")] == [2]
    assert [e.sheet.name for e in client.read_roster(b"Name\nImp\nOrc", "Orc").entries] == ["Orc"]


def test_an_encounter_is_forked_exported_deleted_imported_and_backed_up(client):
    encounter = troll(client)
    head = client.damage(encounter, "troll", 7).head
    assert hp(client.fork_encounter(encounter, revision=1)) == 500
    archive = b"".join(part.data for part in client.export_encounter(encounter))
    client.delete_encounter(encounter)
    sent = []
    imported = client.import_encounter(archive, on_sent=sent.append)
    assert (imported.head, sent[-1]) == (head, len(archive))
    assert b"".join(part.data for part in client.back_up()).startswith(b"SQLite format 3")


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_tls_trusts_only_the_given_certificate(connect, tmp_path):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-out", cert, "-keyout", key], check=True, capture_output=True)
    with Server(tmp_path / "data", "--tls-cert", cert, "--tls-key", key) as server:
        assert connect(server.address, tls=cert.read_bytes()).list_systems()
        for tls in (True, False):
            with pytest.raises(TurnlogError, match="No answer"):
                connect(server.address, tls=tls, retry_for=0).list_systems()
