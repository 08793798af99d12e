"""Bursts of one account's calls, and its huge requests."""

import asyncio
import json
import socket
import weakref
from contextlib import ExitStack
from select import select

import pytest

from tests.transport.wire import DEADLINE, SERVICE, Api, eventually
from turnlog.v1.access_pb2 import ROLE_GAME_MASTER
from turnlog_service.encounter.state import Caller
from turnlog_service.log.streams import StreamRow
from turnlog_service.runtime.access import Grant
from turnlog_service.transport import bursts, connect
from turnlog_service.transport.admission import FREE_OF_A_TABLE, FREE_OF_AN_ACCOUNT, Admission
from turnlog_service.transport.calls import calls
from turnlog_service.transport.connect_bodies import MOST_DISCARDED
from turnlog_service.transport.time_slices import TimeSlices

pytestmark = pytest.mark.anyio

SUBMIT = SERVICE.methods_by_name["Submit"]


def game_master(account, table):
    return Grant("", Caller("gm", "", ROLE_GAME_MASTER), StreamRow(f"{account}{table}", "", 0, b"", account))


async def passes(count):
    for _ in range(count):
        await asyncio.sleep(0)


@pytest.mark.parametrize(
    ("burst", "free", "other"),
    [
        ([("a", table) for table in range(100)], FREE_OF_AN_ACCOUNT, ("b", 0)),
        ([("a", 0)] * 100, FREE_OF_A_TABLE, ("a", 1)),
    ],
    ids=["of an account", "of a table"],
)
async def test_a_burst_waits_while_the_call_behind_it_goes_ahead(burst, free, other):
    begun = []

    async def call(sender):
        admission = Admission()
        await admission.arrive(game_master(*sender), SUBMIT)
        begun.append((sender, admission))

    await asyncio.gather(*map(call, [*burst, other]))
    assert [sender for sender, _ in begun] == [*burst[:free], other, *burst[free:]]
    for _, admission in begun:
        admission.end()


async def test_a_steady_load_is_not_held_back(monkeypatch):
    monkeypatch.setattr(bursts, "monotonic", lambda: 1)
    load = bursts.Load(8, "a")
    await asyncio.gather(*(load.enter() for _ in range(100)))
    load.calls -= 1
    remembered = weakref.ref(load)
    del load
    await passes(2)
    load = remembered()
    assert load
    following = asyncio.create_task(load.enter())
    await passes(1)
    assert following.done()


@pytest.mark.parametrize("overlapping", [0, 1])
async def test_calls_that_overlap_in_a_row_are_a_burst_however_few_are_under_way(overlapping, monkeypatch):
    monkeypatch.setattr(bursts, "monotonic", lambda: 1)
    load = bursts.Load(8, "a")
    for _ in range(8):
        await load.enter()
        load.calls = overlapping
    following = asyncio.create_task(load.enter())
    await passes(1)
    assert following.done() == (not overlapping)
    await following


async def test_calls_that_never_stop_coming_begin_all_the_same(monkeypatch):
    monkeypatch.setattr(bursts, "monotonic", lambda: 1)
    monkeypatch.setattr(bursts, "_NAP_SECONDS", 0)
    monkeypatch.setattr(bursts, "_NAPS", 1)
    load, sent = bursts.Load(1, "a"), []
    for _ in range(50):
        sent += [asyncio.create_task(load.enter()) for _ in range(10)]
        await passes(1)
    assert sent[1].done()
    await asyncio.gather(*sent)


async def test_waiting_work_gives_way_to_a_call_that_grpc_takes_in(monkeypatch):
    monkeypatch.setattr("turnlog_service.transport.time_slices._PAUSE_SECONDS", 60)
    slices = TimeSlices(asyncio.get_running_loop())
    waiting = [asyncio.create_task(slices.wait("flood")) for _ in range(30)]
    await passes(2)
    slices.give_way()
    await passes(50)
    assert sum(task.done() for task in waiting) <= 4
    for task in waiting:
        task.cancel()


async def test_an_accounts_tables_send_two_huge_requests_at_a_time():
    admissions, reading = [], []

    async def call(account, table, huge):
        admissions.append(admission := Admission())
        await admission.begin(game_master(account, table), SUBMIT)
        await admission.wait_to_read(huge)
        reading.append((account, table))

    sent = [("a", table, True) for table in range(5)] + [("a", 4, False), ("b", 0, True)]
    tasks = [asyncio.create_task(call(*one)) for one in sent]
    await passes(5)
    assert reading == [("a", 0), ("a", 1), ("a", 4), ("b", 0)]
    admissions[0].end()
    await tasks[2]
    for task, admission in zip(tasks, admissions, strict=True):
        task.cancel()
        admission.end()


async def test_the_server_leaves_a_large_request_in_json_to_a_worker(table, monkeypatch):
    # A worker has its own copy of the library.
    monkeypatch.setattr("google.protobuf.json_format.Parse", None)
    (call,) = (one for one in calls(table.node) if one.method.name == "ReadRoster")
    text = json.dumps({"data": "AAAA" * 30_000}).encode()
    binary = await connect.ConnectMethod(call)._as_binary(text, table.owner)
    assert call.request_type.FromString(binary).data == bytes(90_000)


async def test_a_flood_of_small_requests_in_json_is_read_one_in_a_pass(table):
    (call,) = (one for one in calls(table.node) if one.method.name == "Submit")
    method = connect.ConnectMethod(call)
    flood = [asyncio.create_task(method._as_binary(b'{"brief": true}', table.owner)) for _ in range(50)]
    await passes(5)
    assert 1 <= sum(task.done() for task in flood) <= 5
    assert all(call.request_type.FromString(binary).brief for binary in await asyncio.gather(*flood))


def test_a_flood_of_refused_bodies_is_answered_and_closed_unread(server):
    head = (
        f"POST /{SERVICE.full_name}/Invite HTTP/1.1\r\nHost: x\r\nContent-Type: application/proto\r\n"
        f"Authorization: Bearer {Api(server).token}\r\nContent-Length: 8000000\r\n\r\n"
    )
    address = ("127.0.0.1", int(server.url.rpartition(":")[2]))
    with ExitStack() as stack:
        flood = [stack.enter_context(socket.create_connection(address, DEADLINE)) for _ in range(6)]
        for connection in flood:
            connection.sendall(head.encode())
        eventually(lambda: len(select(flood, [], [], 0)[0]) == len(flood) - MOST_DISCARDED)
        for connection in select(flood, [], [], 0)[0]:
            assert b"may have at most" in stack.enter_context(connection.makefile("rb")).read()


async def test_a_held_burst_of_short_calls_begins_as_those_before_it_end(monkeypatch):
    monkeypatch.setattr(bursts, "_NAP_SECONDS", 0)
    monkeypatch.setattr(bursts, "_NAPS", 100)
    load, running, seen = bursts.Load(3, "a"), set(), []

    async def call(number):
        await load.enter(short=True)
        running.add(number)
        seen.append(len(running))
        await passes(40)
        running.remove(number)
        load.calls -= 1

    await asyncio.gather(*map(call, range(30)))
    assert len(seen) == 30 and max(seen) == bursts.AT_ONCE
