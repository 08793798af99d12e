"""A connection that sends more than its share is closed, and an honest one never is."""

import asyncio
import gzip
import json
import time
from contextlib import ExitStack
from functools import partial
from http.client import HTTPConnection, HTTPResponse
from urllib.parse import urlsplit

import grpc
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest
from grpc_health.v1.health_pb2_grpc import HealthStub

from tests.slow import slow
from tests.transport import floods
from tests.transport.floods import dial, frame, http2_frame, post, shake_hands, until_closed
from tests.transport.wire import NOTE, SERVICE, Api, Failed, eventually, fetch, message, metrics
from turnlog_service.transport.meter import MOST_SPARE
from turnlog_service.transport.process import allow_many_files
from turnlog_service.transport.time_slices import time_slices

MEBIBYTE = 2**20
CHUNKED = "Transfer-Encoding: chunked"


@pytest.fixture(scope="module")
def fight(server):
    return Api(server).create().invite("GAME_MASTER")


@pytest.fixture(params=["stranger", "game master"])
def token(request, fight):
    return "tl_made_up" if request.param == "stranger" else fight.token


@pytest.fixture
def connection(server):
    with dial(server) as opened:
        yield opened


def answer_on(connection):
    answer = HTTPResponse(connection)
    answer.begin()
    answer.read()
    return answer.status


@pytest.mark.parametrize("watching", [False, True])
@pytest.mark.parametrize(
    "frames",
    [
        frame(floods.PONG) * 1_000_000,
        frame(floods.PING) * 5_000,
        frame(floods.PONG, bytes(125)) * 5_000,
        frame(floods.FIRST) + frame(floods.MORE) * 5_000,
        frame(floods.TEXT, b"x") * 5_000,
        frame(floods.COMPRESSED, b"\0"),
    ],
    ids=["pongs", "pings", "full pongs", "continuations", "tiny messages", "compressed"],
)
def test_a_flood_of_frames_closes_a_websocket(connection, fight, frames, watching):
    assert b"deflate" not in shake_hands(connection, fight if watching else None)
    assert until_closed(connection, frames).count(b"\x8a\x00") < 2_500


@pytest.mark.parametrize(
    "flood",
    [
        lambda token: b"GET /" + b"a" * MEBIBYTE,
        lambda token: b"\r\n" * MEBIBYTE,
        lambda token: post("Submit", token)[:-2] + b"a: " + b"b" * MEBIBYTE,
        lambda token: post("Submit", token)[:-2] + b"a:\r\n" * 5_000,
        lambda token: post("Submit", token, CHUNKED) + b"1\r\nx\r\n" * 100_000,
        lambda token: post("Submit", token, CHUNKED) + b"1;" + b"x" * MEBIBYTE,
        lambda token: post("Submit", token, CHUNKED) + b"0\r\n" + b"a:\r\n" * 5_000,
        lambda token: post("GetCaller", token, "Content-Length: 0") * 5_000,
        lambda token: post("GetCaller", token, content_type="application/grpc-web+proto") * 5_000,
        lambda token: floods.PAGE * 5_000,
    ],
    ids=[
        "path",
        "blank lines",
        "one header",
        "many headers",
        "one-byte chunks",
        "chunk extension",
        "trailers",
        "pipelined calls",
        "pipelined gRPC-Web",
        "pipelined pages",
    ],
)
def test_what_never_ends_closes_an_http_connection(connection, token, flood):
    assert until_closed(connection, flood(token)).count(b"HTTP/1.1 ") < 1_000


@pytest.mark.parametrize("behind", [*slow(floods.PAGE), floods.HANDSHAKE], ids=["page", "websocket"])
def test_a_watch_ends_with_its_connection_whatever_was_sent_behind_it(own_server, behind):
    request = message("WatchTurnOrder", encounter_id=Api(own_server).create().id).SerializeToString()
    body = len(request).to_bytes(5) + request
    length, kind = f"Content-Length: {len(body)}", "application/connect+proto"
    with dial(own_server) as connection:
        connection.sendall(post("WatchTurnOrder", own_server.token, length, content_type=kind) + body)
        eventually(lambda: metrics(own_server)["turnlog_watchers"] == 1)
        connection.sendall(behind)
    eventually(lambda: metrics(own_server)["turnlog_watchers"] == 0)


@pytest.mark.parametrize(("method", "status"), [("Submit", b"40"), ("Missing", b"404")])
def test_an_endless_body_is_refused_and_then_closed(connection, token, method, status):
    connection.sendall(post(method, token, f"Content-Length: {2**40}"))
    assert connection.recv(4096).startswith(b"HTTP/1.1 " + status)
    with pytest.raises(ConnectionError):
        for _ in range(100):
            connection.sendall(bytes(MEBIBYTE))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (gzip.compress(bytes(8 * MEBIBYTE), 1) * 100, "at most 1,398,101 bytes"),
        (gzip.compress(b"") * 300_000, "one whole gzip stream"),
        (gzip.compress(b"x" * 100)[:-4], "one whole gzip stream"),
        (b"plain", "cannot be unpacked"),
    ],
    ids=["huge unpacked", "empty members", "cut short", "no gzip"],
)
def test_a_compressed_body_is_unpacked_no_further_than_its_senders_limit(server, owner, body, cause):
    headers = {"authorization": f"Bearer {owner.create().invite('PLAYER', 'ada').token}"}
    url = f"{server.url}/{SERVICE.full_name}/Submit"
    answer = fetch(url, body, content_type="application/proto", content_encoding="gzip", **headers)
    assert cause in json.loads(answer.text)["message"]


@pytest.mark.parametrize("compression", [grpc.Compression.Gzip, grpc.Compression.Deflate])
def test_grpc_takes_compressed_requests_up_to_their_senders_limit(server, compression):
    with grpc.insecure_channel(server.address, compression=compression) as channel:
        table = Api(server, channel=channel).create()
        notes = [{"add_note": {"text": "x" * 4000}}] * 300
        assert table.submit(*notes, brief=True).revision == 2
        with pytest.raises(Failed, match="at most 1,048,576 bytes"):
            table.invite("PLAYER", "ada").submit(*notes)
        with pytest.raises(Failed, match="at most 4,096 bytes"):
            table.send("SignIn", message("SignIn", code="x" * 40 * MEBIBYTE))
        with pytest.raises(grpc.RpcError, match="NOT_FOUND"):
            HealthStub(channel).Check(HealthCheckRequest(service="x" * 1000))


def test_no_request_can_be_mistaken_for_deflate():
    assert not [method.name for method in SERVICE.methods if 15 in method.input_type.fields_by_number]


def test_of_too_many_connections_the_oldest_without_a_call_are_closed(own_server):
    allow_many_files()
    table = Api(own_server, "websocket").create()
    views = table.views()
    next(views)
    with ExitStack() as stack:
        silent = [stack.enter_context(dial(own_server)) for _ in range(MOST_SPARE + 10)]
        assert until_closed(silent[0]) == b""
        silent[-1].sendall(floods.PAGE)
        assert answer_on(silent[-1]) == 200
        assert table.submit(NOTE).revision == next(views).revision
    views.close()


@pytest.mark.parametrize(
    "frames",
    [
        http2_frame(6, bytes(8)) * 1_000,
        http2_frame(1, stream=1) + http2_frame(9, stream=1) * 20_000,
    ],
    ids=["pings", "continuations"],
)
def test_a_burst_of_frames_closes_a_grpc_connection(server, frames):
    with dial(server, grpc=True) as connection:
        until_closed(connection, floods.HTTP2, frames)


def test_one_connection_may_carry_any_number_of_requests_from_anyone(server, connection, fight):
    """As a tunnel's does, or a busy bot's."""
    cookie = "Cookie: " + "c" * 9_000
    for _ in range(60):
        for token, status in ((fight.token, 200), ("tl_made_up", 401)):
            connection.sendall(post("GetCaller", token, cookie, "Content-Length: 0"))
            assert answer_on(connection) == status
        connection.sendall(floods.PAGE)
        assert answer_on(connection) == 200


def test_a_few_pipelined_requests_are_all_answered(connection, fight):
    requests = post("GetCaller", fight.token) * 19 + post("GetCaller", fight.token, "Connection: close")
    assert until_closed(connection, requests).count(b"HTTP/1.1 200") == 20


def test_a_websocket_may_ping_and_send_the_largest_request(connection, fight):
    shake_hands(connection)
    request = message("WatchTurnOrder", encounter_id="x" * 65_000).SerializeToString()
    token = frame(floods.TEXT, f"Bearer {fight.token}".encode())
    connection.sendall(frame(floods.PING) * 100 + token + frame(floods.BINARY, request))
    answer = b""
    while b'"reason"' not in answer:
        answer += (more := connection.recv(4096))
        assert more
    assert answer.startswith(b"\x8a\x00" * 100)


def test_the_largest_roster_arrives_whole_even_in_small_chunks(server):
    body = message("ReadRoster", data=bytes(32 * MEBIBYTE)).SerializeToString()
    headers = {"Content-Type": "application/proto", "Authorization": f"Bearer {server.token}"}
    client = HTTPConnection(urlsplit(server.url).netloc, timeout=60)
    chunks = (body[start : start + 1024] for start in range(0, len(body), 1024))
    client.request("POST", f"/{SERVICE.full_name}/ReadRoster", chunks, headers)
    answer = json.loads(client.getresponse().read())
    client.close()
    with pytest.raises(Failed) as over_grpc:
        Api(server).call("ReadRoster", data=bytes(32 * MEBIBYTE))
    assert str(over_grpc.value).endswith(answer["message"])


def test_a_large_upload_with_a_bad_token_learns_why(server):
    url = f"{server.url}/{SERVICE.full_name}/ReadRoster"
    assert fetch(url, bytes(32 * MEBIBYTE), content_type="application/proto").status == 401


@pytest.mark.anyio
async def test_a_payer_with_many_pieces_holds_up_neither_another_nor_the_event_loop():
    done = []

    def piece(name):
        time.sleep(0.001)
        done.append(name)

    for _ in range(20):
        time_slices().run("flood", partial(piece, "flood"))
    time_slices().run("table", partial(piece, "table"))
    asyncio.get_running_loop().call_soon(done.append, "loop")
    await time_slices().wait("flood")
    assert {"table", "loop"} < set(done[:4]) and len(done) == 22
