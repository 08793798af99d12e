"""Several nodes on one PostgreSQL database."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from hashlib import sha256
from itertools import islice

import psycopg
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.log.rows import sql
from tests.postgres import PASSWORD, Postgres
from tests.server import TURNLOG, Server
from tests.transport.test_streams import submit_stream
from tests.transport.wire import DEADLINE, NOTE, Api, Failed, eventually, fetch

OWNER = "one-owner-token-for-all-nodes"


def node(folder, database, *flags):
    return Server(folder, *flags, env={"TURNLOG_DATABASE": database, "TURNLOG_OWNER_TOKEN": OWNER})


@pytest.fixture(scope="module")
def nodes(postgres, tmp_path_factory):
    database = postgres.new_database()
    with ExitStack() as stack, ThreadPoolExecutor() as starter:
        yield list(
            starter.map(
                stack.enter_context, [node(tmp_path_factory.mktemp("node"), database) for _ in range(3)]
            )
        )


@pytest.fixture
def tables(nodes):
    """One fight, as each node serves it."""
    table = Api(nodes[0]).fight()
    return [table.at(server) for server in nodes]


def test_any_node_takes_any_command_and_watcher(tables):
    revisions, views = tables[1].revisions(after_revision=2), tables[2].views()
    for number in range(12):
        here, there = tables[number % 3], tables[(number + 1) % 3]
        view = here.view()
        command = (
            {"undo": {"revision": view.undo_revision}}
            if number % 4 == 3
            else {"end_turn": {"turn": view.turn}}
        )
        answer = there.submit(command, request_id=str(number))
        assert here.submit(command, request_id=str(number)) == answer
        assert next(revisions).events == answer.events
        assert next(seen for seen in views if seen.revision == answer.revision) == answer.view


def test_a_node_that_is_behind_refuses_nothing_for_that(tables):
    tables[1].view()
    turn = tables[0].submit({"end_turn": {"turn": tables[0].view().turn}}).turn
    assert tables[1].submit({"end_turn": {"turn": turn}}).revision == 4


def test_fifty_clients_across_nodes_end_one_turn(tables):
    turn = tables[0].view().turn

    def press(number):
        try:
            return tables[number % 3].submit({"end_turn": {"turn": turn}}).revision
        except Failed as failure:
            return failure.code

    with ThreadPoolExecutor(50) as clients:
        assert sorted(clients.map(press, range(50)), key=str) == [3] + ["ABORTED"] * 49


def test_commands_that_do_not_conflict_all_succeed(tables):
    with ThreadPoolExecutor(12) as clients:
        answers = list(clients.map(lambda number: tables[number % 3].submit(NOTE, brief=True), range(90)))
    assert sorted(answer.revision for answer in answers) == list(range(3, 93))


def test_a_revocation_stops_calls_at_once_and_ends_streams_on_every_node(tables, nodes):
    guest = tables[0].invite("GAME_MASTER")
    send, answers = submit_stream(guest.at(nodes[2]))
    send(NOTE)
    next(answers)
    views = guest.at(nodes[1]).views()
    next(views)
    tables[0].call("Revoke", participant_id=guest.participant_id)
    for attempt in (lambda: next(views), lambda: next(answers), *(guest.at(server).view for server in nodes)):
        with pytest.raises(Failed, match="UNAUTHENTICATED"):
            attempt()


def test_polling_finds_a_change_that_no_hint_told_of(tables, nodes):
    ada = tables[0].invite("PLAYER", "ada")
    views = ada.at(nodes[1]).views()
    next(views)
    for combatant_id in ("bo", "orc"):
        sql(
            nodes[0].env["TURNLOG_DATABASE"],
            f"""UPDATE participants SET combatant_ids = '["{combatant_id}"]'
            WHERE id = '{ada.participant_id}';
            UPDATE streams SET access_changes = access_changes + 1""",
        )
        assert [who.id for who in next(views).combatants if who.yours] == [combatant_id]


def test_a_deletion_reaches_every_node(tables):
    views = tables[1].views()
    next(views), tables[2].view()
    tables[0].call("DeleteEncounter")
    for attempt in (lambda: next(views), lambda: tables[2].submit(NOTE), tables[1].view):
        with pytest.raises(Failed, match="NOT_FOUND"):
            attempt()


def test_a_node_never_writes_onto_a_log_that_was_replaced_behind_it(nodes):
    old = Api(nodes[0]).create(request_id="twice")
    stale = old.at(nodes[1])
    stale.view()
    old.call("DeleteEncounter")
    new = Api(nodes[0]).create(request_id="twice", name="New")
    with pytest.raises(Failed, match="UNAVAILABLE LOG_REPLACED"):
        stale.submit(NOTE, request_id="note")
    assert stale.submit(NOTE, request_id="note").view == new.view()


@pytest.mark.slow
def test_health_and_streams_follow_the_database(tmp_path, capfd):
    def health():
        answer = health_pb2_grpc.HealthStub(table.channel).Check(health_pb2.HealthCheckRequest())
        return fetch(f"{server.url}/healthz").status, answer.status == answer.SERVING

    with Postgres() as cluster, node(tmp_path, cluster.url(), "--heartbeat-seconds", "1") as server:
        table = Api(server).create()
        views = table.views()
        next(views)
        cluster.stop("immediate")
        with pytest.raises(Failed, match="UNAVAILABLE STORE_UNAVAILABLE"):
            table.submit(NOTE, request_id="in doubt")
        eventually(lambda: health() == (503, False))
        with pytest.raises(Failed, match="UNAVAILABLE STORE_UNAVAILABLE"):
            next(views)
        cluster.start()
        eventually(lambda: health() == (200, True))
        assert table.submit(NOTE, request_id="in doubt").revision == 2
        assert next(table.views()).revision == 2
    log = capfd.readouterr().err
    assert "The database works again" in log
    assert PASSWORD not in log and OWNER not in log + str(server.announced)


@pytest.mark.slow
def test_a_moved_store_keeps_its_tokens_seeds_and_request_ids(own_server, database):
    table = Api(own_server).fight()
    ada = table.invite("PLAYER", "ada")
    roll = {"roll_dice": {"dice": {"expression": "9d1000"}}}
    first = ada.submit(roll, request_id="once")
    own_server.stop()
    move = [TURNLOG, "migrate", "--data", own_server.data, "--database", database]
    assert "Moved 1 encounter." in subprocess.check_output(move, text=True, timeout=DEADLINE)
    with Server(own_server.data, "--database", database) as moved:
        assert ada.at(moved).submit(roll, request_id="once") == first
        # Only the seed that the old store committed to can be revealed under its commitment.
        revealed = ada.at(moved).submit(roll).events[0].event.seed_revealed
        committed = next(table.at(moved).revisions()).events[1].event.seed_committed
        assert sha256(bytes.fromhex(revealed.seed)).hexdigest() == committed.commitment
        assert [revision.revision for revision in islice(table.at(moved).revisions(), 4)] == [1, 2, 3, 4]
    with psycopg.connect(database) as connection:
        assert connection.execute("SELECT count(*) FROM turnlog.revisions").fetchone() == (4,)
