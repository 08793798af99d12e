"""A server's start, its stop and its death."""

import json
import logging
import os
import socket
import ssl
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice

import grpc
import pytest
from google.protobuf.descriptor_pool import DescriptorPool
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from tests.server import TURNLOG, Server
from tests.transport.test_streams import submit_stream
from tests.transport.wire import DEADLINE, NOTE, SERVICE, Api, Failed, fetch
from turnlog_service.transport import logs
from turnlog_service.transport.calls import counted


def complaint(*arguments):
    """The one line with which `turnlog serve` refuses to start."""
    env = os.environ | {"TURNLOG_GRPC_PORT": "0", "TURNLOG_HTTP_PORT": "0"}
    done = subprocess.run(
        [TURNLOG, "serve", *arguments], capture_output=True, text=True, timeout=DEADLINE, env=env
    )
    assert (done.returncode, done.stdout) == (1, "")
    (line,) = done.stderr.splitlines()
    return line


def has_ipv6_loopback():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


def test_health_and_reflection_need_no_token(owner):
    for name in ("", SERVICE.full_name):
        answer = health_pb2_grpc.HealthStub(owner.channel).Check(health_pb2.HealthCheckRequest(service=name))
        assert answer.status == answer.SERVING
    assert fetch(f"{owner.server.url}/healthz").status == 200
    reflected = DescriptorPool(ProtoReflectionDescriptorDatabase(owner.channel))
    assert list(reflected.FindServiceByName(SERVICE.full_name).methods_by_name) == list(
        SERVICE.methods_by_name
    )


def test_the_folder_is_private_and_tells_where_the_server_is(server):
    for name in ("owner-token", "turnlog.sqlite3", "turnlog.sqlite3-wal"):
        assert (server.data / name).stat().st_mode & 0o077 == 0
    assert (server.data / "grpc-address").read_text().strip() == server.address


def test_a_second_server_on_the_same_folder_or_port_says_so_and_harms_nothing(owner, tmp_path):
    server = owner.server
    assert "Another turnlog is using" in complaint("--data", server.data)
    for flag, taken in [("--grpc-port", server.address), ("--http-port", server.url)]:
        assert flag in complaint("--data", tmp_path, flag, taken.rpartition(":")[2])
    assert (server.data / "grpc-address").read_text().strip() == server.address
    assert owner.create().submit(NOTE).revision == 2


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--owner-token", "short"], "20 to 500"),
        (["--tls-cert", __file__], "both --tls-cert and --tls-key"),
        (["--tls-cert", __file__, "--tls-key", __file__], "not a certificate and its key"),
        (["--allow-origin", "vtt.example"], "like https://"),
        (["--data", __file__], "Cannot use the data folder"),
        (["--database", "turnlog.db"], "postgresql://"),
    ],
)
def test_a_mistaken_flag_gets_one_clear_line(tmp_path, flags, cause):
    assert cause in complaint("--data", tmp_path, *flags)


def test_sigterm_ends_every_stream_with_a_reason_and_logs_no_secret(tmp_path, capfd):
    with Server(tmp_path) as server:
        table = Api(server).create()
        send, answers = submit_stream(table)
        send(NOTE)
        streams = [answers, table.views(), Api(server, "connect", encounter_id=table.id).views()]
        for stream in streams:
            next(stream)
        assert server.stop() == 0
    # Had the server waited for its streams and then cut them, they would have no reason.
    for stream in streams:
        with pytest.raises(Failed, match="UNAVAILABLE SERVER_STOPPING"):
            list(stream)
    log = capfd.readouterr().err
    assert [json.loads(line)["message"] for line in log.splitlines() if "turnlog_service" in line] == [
        "Serving",
        "Stopping",
    ]
    assert server.token not in log


def test_an_unforeseen_error_is_logged_and_answered_without_its_text(caplog):
    try:
        raise KeyError("-".join(["the", "seed"]))
    except KeyError as error:
        with caplog.at_level(logging.ERROR):
            refusal = counted("Submit", error)
    line = logs._Formatter(as_json=True).format(caplog.records[0])
    assert "the-seed" not in line + refusal.message
    assert json.loads(line)["error"] == "KeyError"
    assert __file__ in json.loads(line)["stack"][0]


def test_a_repeat_after_a_restart_gives_the_first_answer(own_server):
    table = Api(own_server).fight()
    ada = table.invite("PLAYER", "ada")
    roll = {"roll_dice": {"dice": {"expression": "9d1000"}}}
    end = {"end_turn": {"turn": table.view().turn}}
    first = [ada.submit(roll, request_id="once"), table.submit(end, request_id="once")]
    own_server.stop()
    own_server.start()
    table, ada = table.at(own_server), ada.at(own_server)
    assert [ada.submit(roll, request_id="once"), table.submit(end, request_id="once")] == first
    assert table.view().revision == first[1].revision


def test_after_kill_9_every_acknowledged_command_is_there_and_a_watcher_resumes(own_server):
    table, acknowledged = Api(own_server).fight(), {}

    def write(_):
        while True:
            request_id = uuid.uuid4().hex
            try:
                acknowledged[request_id] = table.submit(NOTE, request_id=request_id, brief=True)
            except Failed:
                return request_id

    stream = table.revisions()
    with ThreadPoolExecutor(3) as writers:
        in_doubt = writers.map(write, range(3))
        seen = list(islice(stream, 150))
        own_server.kill()
    with pytest.raises(Failed, match="UNAVAILABLE"):
        for revision in stream:
            seen.append(revision)
    table = table.at(own_server.start())
    for request_id in in_doubt:
        acknowledged[request_id] = table.submit(NOTE, request_id=request_id, brief=True)
    latest = table.view().revision
    resumed = table.revisions(after_revision=seen[-1].revision, after_head=seen[-1].head)
    seen += islice(resumed, latest - len(seen))
    assert [revision.revision for revision in seen] == list(range(1, latest + 1))
    answers = sorted((answer.revision, answer.head) for answer in acknowledged.values())
    assert answers == [(revision.revision, revision.head) for revision in seen[2:]]


def test_two_flags_put_tls_on_both_ports(tmp_path):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=turnlog -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run([*request.split(), "-out", cert, "-keyout", key], check=True, capture_output=True)
    with Server(tmp_path / "data", "--tls-cert", cert, "--tls-key", key) as server:
        channel = grpc.secure_channel(server.address, grpc.ssl_channel_credentials(cert.read_bytes()))
        assert Api(server, channel=channel).create().submit(NOTE).revision == 2
        assert server.url.startswith("https://")
        assert fetch(f"{server.url}/healthz", context=ssl.create_default_context(cafile=cert)).status == 200
        with pytest.raises(Failed, match="UNAVAILABLE"):
            Api(server).call("ListSystems")


def test_a_port_that_another_grpc_server_offers_to_share_is_refused(tmp_path):
    other = grpc.server(ThreadPoolExecutor(1), options=[("grpc.so_reuseport", 1)])
    port = other.add_insecure_port("127.0.0.1:0")
    other.start()
    try:
        assert "--grpc-port" in complaint("--data", tmp_path, "--grpc-port", str(port))
    finally:
        other.stop(0)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "0.0.0.0"])
def test_another_grpc_server_cannot_join_the_port(owner, host):
    other = grpc.server(ThreadPoolExecutor(1), options=[("grpc.so_reuseport", 1)])
    port = owner.server.address.rpartition(":")[2]
    # It may get the port on IPv6 alone, where turnlog does not listen.
    with suppress(RuntimeError):
        other.add_insecure_port(f"{host}:{port}")
    other.start()
    try:
        for _ in range(12):
            assert owner.at(owner.server).call("GetCaller").participant.id == "owner"
    finally:
        other.stop(0)
    with pytest.raises(OSError, match="in use"):
        socket.create_server(("127.0.0.1", int(port)), reuse_port=True)


@pytest.mark.slow
@pytest.mark.parametrize("taken", ["127.0.0.1", "::1"] if has_ipv6_loopback() else ["127.0.0.1"])
def test_a_wider_host_is_refused_when_one_of_its_addresses_has_the_port_taken(tmp_path, taken):
    with Server(tmp_path / "first", "--host", taken) as first:
        port = first.address.rpartition(":")[2]
        for host in ("localhost", "0.0.0.0"):
            assert "--grpc-port" in complaint("--data", tmp_path, "--host", host, "--grpc-port", port)
