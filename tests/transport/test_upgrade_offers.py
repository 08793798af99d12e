"""Requests that offer an upgrade to HTTP/2, as Java's HttpClient and `curl --http2` send them."""

import json
import shutil
import socket
import subprocess
from http.client import HTTPResponse
from urllib.parse import urlsplit
from uuid import uuid4

import pytest

from tests.transport.wire import SERVICE

PATH = f"/{SERVICE.full_name}/CreateEncounter"
OFFER = "Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABkAAQCAAAAAAIAAAAA\r\n"


def creating(name):
    return json.dumps({"requestId": uuid4().hex, "systemId": "dnd5e", "name": name})


def request(server, name, offer=OFFER, chunked=False):
    body = creating(name)
    framed = (
        f"Transfer-Encoding: chunked\r\n\r\n{len(body):x}\r\n{body}\r\n0\r\n\r\n"
        if chunked
        else f"Content-Length: {len(body)}\r\n\r\n{body}"
    )
    head = f"POST {PATH} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {server.token}\r\n"
    return f"{head}Content-Type: application/json\r\n{offer}{framed}".encode()


def created(connection):
    answer = HTTPResponse(connection)
    answer.begin()
    return json.loads(answer.read())["view"]["name"]


@pytest.fixture
def connection(server):
    with socket.create_connection(("127.0.0.1", urlsplit(server.url).port), timeout=60) as opened:
        yield opened


def test_curl_gets_its_answer(server):
    if not shutil.which("curl"):
        pytest.skip("curl is not installed")
    headers = ["-H", f"Authorization: Bearer {server.token}", "-H", "Content-Type: application/json"]
    answer = subprocess.check_output(
        ["curl", "-s", "--http2", *headers, "-d", creating("A"), server.url + PATH]
    )
    assert json.loads(answer)["view"]["name"] == "A"


@pytest.mark.parametrize("chunked", [False, True])
def test_any_request_of_a_connection_may_make_the_offer(server, connection, chunked):
    for name, offer in (("A", ""), ("B", OFFER), ("C", OFFER), ("D", "")):
        connection.sendall(request(server, name, offer, chunked))
        assert created(connection) == name


def test_the_offer_may_come_with_the_last_request(server, connection):
    connection.sendall(request(server, "A", OFFER.replace("Upgrade,", "close, Upgrade,")))
    assert created(connection) == "A"
    assert connection.recv(1) == b""


def test_the_body_may_come_after_the_head_has_been_read(server, connection):
    head, gap, body = request(server, "A", OFFER + "Expect: 100-continue\r\n").partition(b"\r\n\r\n")
    connection.sendall(head + gap)
    assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
    connection.sendall(body)
    assert created(connection) == "A"
