"""What one account sends to a real server, under a cap of 1 GiB, costs another account nothing."""

import io
import queue
import zipfile
from contextlib import ExitStack

import grpc
import psutil
import pytest

from tests.audit.fights import export
from tests.campaign.group import refused
from tests.odds.cast import SWORD, entry, fight
from tests.rosters.files import ROWS, xlsx
from tests.server import Server
from turnlog import Client, TurnlogError, commands
from turnlog.v1.access_pb2 import ROLE_GAME_MASTER
from turnlog.v1.action_pb2 import CATEGORY_MELEE, Action
from turnlog.v1.audit_pb2 import ExportEncounterRequest, ImportEncounterRequest
from turnlog.v1.odds_pb2 import GetOddsRequest, SimulateRequest
from turnlog.v1.service_pb2_grpc import EncounterServiceStub
from turnlog_service.runtime.spool import Backlog

DUEL = [entry("Ada", SWORD, hero=True), entry("Orc", SWORD)]
_SPACE = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
_STRINGS = (
    '<Override PartName="/xl/sharedStrings.xml" '
    'ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"/>'
)


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("data")) as running:
        psutil.Process(running.process.pid).rlimit(psutil.RLIMIT_DATA, (2**30, 2**30))
        yield running


@pytest.fixture
def stack():
    with ExitStack() as made:
        yield made


@pytest.fixture
def client(capped, stack):
    return lambda token: stack.enter_context(Client(capped.address, token))


@pytest.fixture
def account(capped, client):
    return lambda **quota: client(capped.token).create_account("Club", **quota).token


@pytest.fixture
def stub(capped, stack):
    return EncounterServiceStub(stack.enter_context(grpc.insecure_channel(capped.address)))


def bearer(token):
    return [("authorization", f"Bearer {token}")]


def workbook(rows, string="Name"):
    parts = {
        "xl/worksheets/sheet1.xml": f"<worksheet {_SPACE}><sheetData>{rows}</sheetData></worksheet>",
        "xl/sharedStrings.xml": f"<sst {_SPACE}><si><t>{string}</t></si></sst>",
    }
    saved = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(xlsx(A=ROWS))) as old,
        zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        files = {name: old.read(name).decode() for name in old.namelist()} | parts
        files["[Content_Types].xml"] = files["[Content_Types].xml"].replace("</Types>", f"{_STRINGS}</Types>")
        for name, content in files.items():
            new.writestr(name, content)
    return saved.getvalue()


@pytest.mark.parametrize(
    ("row", "times", "string"),
    [('<row><c t="s"><v>0</v></c></row>', 19_000, "x" * 2**20), (f"<row>{'<c/>' * 3_000_000}</row>", 1, "x")],
    ids=["one string in every row", "an endless row"],
)
def test_a_small_workbook_that_is_huge_when_read_leaves_the_server_unmoved(
    capped, client, account, row, times, string
):
    gm, server = client(account()), psutil.Process(capped.process.pid)
    before = server.memory_info().rss
    with refused("LIMIT_EXCEEDED"):
        gm.read_roster(workbook(row * times, string))
    assert server.memory_info().rss < before + 20 * 2**20
    assert gm.read_roster(xlsx(A=ROWS)).entries


@pytest.mark.slow
def test_odds_for_many_heavy_fights_do_not_keep_another_account_waiting(client, account, stub):
    token, other = account(), client(account())
    gm, ordinary = client(token), fight(other, "dnd5e", *DUEL)
    heavy = [
        Action(name=f"Blow {n}", category=CATEGORY_MELEE, attack_bonus=5, damage=f"{100 + n}d20")
        for n in range(100)
    ]
    fights = [fight(gm, "dnd5e", entry("Ada", *heavy, hero=True), DUEL[1]) for _ in range(36)]
    players = [gm.invite(key, "Ann", combatant_ids=["ada"]).token for key in fights]
    asking = [
        stub.GetOdds.future(GetOddsRequest(encounter_id=key), metadata=bearer(player))
        for key, player in zip(fights, players, strict=True)
    ]
    ended = queue.Queue()
    for call in asking:
        call.add_done_callback(ended.put)
    assert ended.get().details().startswith("Working out odds may take at most 2 seconds")
    assert other.get_odds(ordinary, "ada").combatants[0].actions[0].action == "Long sword"
    assert sum(call.cancel() for call in asking) > 18


@pytest.mark.slow
def test_the_simulations_of_four_tokens_leave_others_their_share(client, account, stub, stack):
    gm = client(account())
    keys = [fight(gm, "dnd5e", *DUEL) for _ in range(4)]
    tokens = {key: gm.invite(key, "Gil", role=ROLE_GAME_MASTER).token for key in keys}
    running = [
        stub.Simulate(SimulateRequest(encounter_id=key, fights=100_000), metadata=bearer(tokens[key]))
        for key in keys * 2
    ]
    for progress in running:
        stack.callback(progress.cancel)
        assert next(progress).total == 100_000
    for other in (client(account()), gm):
        assert list(other.simulate(entries=DUEL, variants=["dnd5e"], fights=5))[-1].results[0].fights == 5


def test_uploads_count_against_the_quota_together_and_as_they_arrive(client, account, stub):
    token, ended = account(megabytes=1), queue.Queue()
    parts = [queue.Queue(), queue.Queue()]
    calls = [stub.ImportEncounter.future(iter(one.get, None), metadata=bearer(token)) for one in parts]
    for number, (call, one) in enumerate(zip(calls, parts, strict=True)):
        call.add_done_callback(ended.put)
        one.put(ImportEncounterRequest(request_id=f"{number}", data=b"PK" * 300_000))
    # Neither upload has ended, and either would fit alone.
    assert "has room for 1,000,000 more bytes" in ended.get(timeout=60).details()
    for one in parts:
        one.put(None)
    assert sorted("damaged" in call.details() for call in calls) == [False, True]
    with pytest.raises(TurnlogError, match="damaged"):
        client(token).import_encounter(b"PK" * 450_000)


def test_an_import_that_nearly_filled_the_quota_can_be_repeated(client, account):
    source, gm = client(account()), client(account(megabytes=1))
    key = fight(source, "dnd5e", *DUEL)
    source.submit(key, *[commands.add_note("x" * 4000)] * 65)
    archive = export(source, key)
    first = gm.import_encounter(archive, request_id="once")
    with refused("QUOTA_SPENT"):
        gm.import_encounter(archive, request_id="another")
    assert gm.import_encounter(archive, request_id="once") == first


def test_an_export_that_nobody_reads_holds_no_worker(client, account, stub):
    gm = client(token := account())
    key = fight(gm, "dnd5e", *DUEL)
    for _ in range(8):
        gm.submit(key, *[commands.add_note("x" * 4000)] * 200)
    unread = stub.ExportEncounter(ExportEncounterRequest(encounter_id=key), metadata=bearer(token))
    first = next(unread).data
    assert export(gm, key) == first + b"".join(part.data for part in unread)


def test_a_backlog_gives_its_bytes_in_order_from_memory_and_from_disk():
    backlog, data = Backlog(), bytes(range(251)) * 10_000
    for size in (10, len(data), 10):
        backlog.add(data[: size // 2])
        first = backlog.take(3)
        backlog.add(data[size // 2 : size])
        assert first + backlog.take(len(data)) == data[:size]
    backlog.close()
