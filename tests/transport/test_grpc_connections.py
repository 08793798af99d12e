"""A gRPC connection that sends more than its share is closed, and an honest one never is."""

import asyncio
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from types import SimpleNamespace

import pytest

from tests.transport.floods import HTTP2, dial, http2_call, http2_frame, until_closed
from tests.transport.wire import NOTE, SERVICE, Api, Failed, eventually, message
from turnlog_service.transport import grpc_meter, grpc_port, sockets
from turnlog_service.transport.server import Config, serving

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux meters the gRPC port")

MEBIBYTE = 2**20
HELLO = HTTP2 + http2_frame(4, flags=1)
UNKNOWN = http2_frame(99, bytes(1000))
WATCH, CALLER = (f"/{SERVICE.full_name}/{name}" for name in ("WatchTurnOrder", "GetCaller"))


def assert_closed(connection, pieces):
    """Reads meanwhile, since gRPC stops reading from a client that does not."""

    def send():
        with suppress(OSError):
            for piece in pieces:
                connection.sendall(piece)

    connection.settimeout(15)
    sender = threading.Thread(target=send)
    sender.start()
    try:
        until_closed(connection)
    finally:
        with suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)
        sender.join()


def answers_ping(connection):
    answer = b""
    with suppress(ConnectionError):
        connection.sendall(http2_frame(6, b"still on"))
        while b"still on" not in answer and (more := connection.recv(4096)):
            answer += more
    return b"still on" in answer


def repeated(frame, size=16 * MEBIBYTE):
    return [frame * (2**16 // len(frame))] * (size // 2**16)


def watch(table):
    request = message("WatchTurnOrder", encounter_id=table.id).SerializeToString()
    return http2_call(WATCH, table.token) + http2_frame(0, len(request).to_bytes(5) + request, 1, 1)


@pytest.mark.parametrize("watching", [False, True])
@pytest.mark.parametrize(
    "frame",
    [
        http2_frame(6, bytes(8), flags=1),
        http2_frame(4),
        http2_frame(8, (1).to_bytes(4)),
        http2_frame(99),
    ],
    ids=["ping answers", "settings", "window updates", "unknown"],
)
def test_a_flood_of_frames_closes_a_connection(server, owner, frame, watching):
    call = watch(owner.create().invite("PLAYER", "ada")) if watching else b""
    with dial(server, grpc=True) as connection:
        assert_closed(connection, [HELLO, call, *repeated(frame)])


@pytest.mark.parametrize("reset", [False, True])
def test_a_flood_of_calls_without_a_token_closes_a_connection(own_server, reset):
    def calls():
        yield HELLO
        for stream in range(1, 200_000, 2):
            end = http2_frame(3, (8).to_bytes(4), stream=stream) if reset else http2_frame(0, b"", 1, stream)
            yield http2_call(CALLER, "tl_made_up", stream) + end

    with dial(own_server, grpc=True) as connection:
        assert_closed(connection, calls())


@pytest.mark.parametrize(
    "path",
    ["/grpc.health.v1.Health/Check", "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"],
    ids=["health", "reflection"],
)
def test_a_large_message_that_needs_no_token_closes_a_connection(server, path):
    def pieces():
        yield HELLO + http2_call(path, "") + http2_frame(0, (32 * MEBIBYTE).to_bytes(5), stream=1)
        # gRPC widens the window once it has read the message's length.
        for _ in range(500):
            time.sleep(0.001)
            yield http2_frame(0, bytes(2**14), stream=1)

    with dial(server, grpc=True) as connection:
        assert_closed(connection, pieces())


@pytest.fixture
async def strict(tmp_path, monkeypatch):
    """A server in this process that has a tenth of the patience, and room for 5 spare connections of 15."""
    monkeypatch.setattr(grpc_meter, "_TICK_SECONDS", 0.01)
    monkeypatch.setattr(grpc_meter, "MOST_SPARE", 5)
    options = dict(grpc_port._OPTIONS)
    options["grpc.max_allowed_incoming_connections"] //= 1000
    monkeypatch.setattr(grpc_port, "_OPTIONS", tuple(options.items()))
    async with serving(Config(data=tmp_path)) as running:
        yield SimpleNamespace(address=running.grpc_address, token=running.owner_token)


@pytest.mark.anyio
async def test_pings_without_end_close_a_connection(strict):
    """gRPC reads these so slowly that they never come to megabytes."""
    with dial(strict, grpc=True) as connection:
        await asyncio.to_thread(assert_closed, connection, [HELLO, *repeated(http2_frame(6, bytes(8)))])


@pytest.mark.anyio
async def test_a_little_more_than_the_allowance_closes_a_connection_and_less_does_not(strict):
    def play():
        with dial(strict, grpc=True) as within, dial(strict, grpc=True) as past:
            within.sendall(HELLO + UNKNOWN * 90)
            assert_closed(past, [HELLO, UNKNOWN * 110])
            assert answers_ping(within)

    await asyncio.to_thread(play)


@pytest.mark.anyio
async def test_of_too_many_connections_the_oldest_without_a_call_are_closed(strict):
    def play():
        table = Api(strict).create()
        with closing(table.views()) as views, ExitStack() as stack:
            next(views)
            spare = []
            for _ in range(6):
                spare.append(stack.enter_context(dial(strict, grpc=True)))
                spare[-1].sendall(HELLO)
                # Age counts from the sweep that finds a connection.
                time.sleep(0.1)
            assert_closed(spare[0], [])
            assert answers_ping(spare[-1])
            assert table.submit(NOTE).revision == next(views).revision

    await asyncio.to_thread(play)


@pytest.mark.anyio
async def test_a_full_port_takes_no_connection_until_one_has_gone(strict, monkeypatch):
    monkeypatch.setattr(grpc_meter, "MOST_SPARE", 100)

    def is_taken(stack):
        connection = stack.enter_context(dial(strict, grpc=True))
        with suppress(ConnectionError):
            connection.sendall(HELLO)
        return answers_ping(connection)

    def play():
        with ExitStack() as stack:
            assert [is_taken(stack) for _ in range(16)] == [True] * 15 + [False]
        with ExitStack() as stack:
            for _ in range(15):
                eventually(lambda: is_taken(stack))

    await asyncio.to_thread(play)


@pytest.mark.anyio
async def test_honest_use_never_closes_a_connection(strict):
    """The first watch shows that it is the same connection throughout."""

    def play():
        table = Api(strict).create()
        first = table.views()
        next(first)
        watches = [table.views() for _ in range(300)]
        assert all(next(views) for views in watches)
        table.submit(NOTE)
        assert all(next(views) for views in watches)
        for views in watches:
            views.close()
        with pytest.raises(Failed, match="INVALID_ARGUMENT"):
            table.call("ReadRoster", data=bytes(32 * MEBIBYTE))
        with pytest.raises(Failed, match="at most 1,048,576 bytes"):
            table.invite("PLAYER", "ada").submit({"add_note": {"text": "x" * 8 * MEBIBYTE}})

        def ask(_):
            with pytest.raises(Failed, match=r"INVALID_ARGUMENT|NOT_FOUND"):
                table.view(encounter_id="x" * 20_000)

        with ThreadPoolExecutor(50) as bot:
            list(bot.map(ask, range(400)))
        # Long enough for a debt to close the connection.
        time.sleep(1)
        revision = table.submit(NOTE).revision
        assert any(view.revision == revision for view in first)
        table.channel.close()

    await asyncio.to_thread(play)


@pytest.mark.parametrize(
    ("name", "peer"),
    [
        ("ipv4:10.0.0.7:4711", ("10.0.0.7", 4711)),
        ("ipv6:%5B::1%5D:4711", ("::1", 4711)),
        ("ipv6:%5B::ffff:10.0.0.7%5D:4711", ("10.0.0.7", 4711)),
        ("ipv6:%5Bfe80::1%252%5D:4711", ("fe80::1", 4711)),
    ],
)
def test_an_address_has_one_spelling(name, peer):
    assert sockets.peer_named(name) == peer


def test_looking_at_a_database_file_keeps_its_lock(tmp_path):
    with closing(sqlite3.connect(tmp_path / "held")) as database:
        database.execute("BEGIN EXCLUSIVE")
        for descriptor in sockets.open_descriptors():
            sockets.shut_down(descriptor, 0, ("", 0))
        code = "import sqlite3; sqlite3.connect('held', timeout=0).execute('BEGIN EXCLUSIVE')"
        other = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
        assert "database is locked" in other.stderr
