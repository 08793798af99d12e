"""SQLite on a disk that is really full."""

import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.faults.disk import SmallDisk
from tests.server import Server
from tests.slow import slow
from tests.transport.wire import NOTE, Api, Failed, eventually, fetch, metrics

# A server takes requests of over 64 KiB at a slower pace.
LONG_NOTES = [{"add_note": {"text": "x" * 4000}}] * 16


@pytest.fixture
def disk(tmp_path):
    with SmallDisk(tmp_path, mebibytes=64) as mounted:
        yield mounted


@pytest.fixture
def server(disk):
    with Server(disk.folder / "data", disk=disk) as running:
        yield running


def health(server):
    answer = health_pb2_grpc.HealthStub(Api(server).channel).Check(health_pb2.HealthCheckRequest())
    page = fetch(f"{server.url}/healthz")
    return page.status, page.text, answer.status == answer.SERVING, metrics(server)["turnlog_database_up"]


FULL, WELL = (503, "the disk is full\n", False, 0), (200, "ok\n", True, 1)


def play_until_refused(table):
    """Gives the last revision that was acknowledged."""
    revision = table.view().revision
    with pytest.raises(Failed, match=r"UNAVAILABLE STORE_UNAVAILABLE.*disk is full") as refused:
        for _ in range(1000):
            revision = table.submit(*LONG_NOTES, brief=True).revision
    assert refused.value.metadata["disk"] == "full"
    return revision


def revoke_and_sign_in(table, guest):
    table.call("Revoke", participant_id=guest.participant_id)
    with pytest.raises(Failed, match="UNAUTHENTICATED"):
        guest.at(table.server).view()
    signed_in = table.holding("").call("SignIn", code=table.call("CreateSignIn").code)
    return table.holding(signed_in.token)


@pytest.mark.parametrize("restart", [None, *slow("stop", "kill")])
def test_when_play_has_filled_the_disk_the_owner_can_get_in_revoke_and_delete(disk, server, restart):
    table, hog = Api(server).create(), Api(server).create()
    guest = table.invite("PLAYER", "ada")
    acknowledged = play_until_refused(hog)
    if restart:
        getattr(server, restart)()
        table, hog = table.at(server.start()), hog.at(server)
        assert hog.view().revision == acknowledged
        # A clean stop frees the room of the write-ahead log.
        acknowledged = play_until_refused(hog)
    eventually(lambda: health(server) == FULL)
    with pytest.raises(Failed, match="disk is full"):
        table.submit(NOTE, request_id="waiting")
    assert hog.view().revision == acknowledged

    revoke_and_sign_in(table, guest).call("DeleteEncounter", encounter_id=hog.id)
    eventually(lambda: health(server) == WELL)
    assert table.submit(NOTE, request_id="waiting").revision == 2
    assert disk.free > 48 * 2**20


@pytest.mark.slow
@pytest.mark.parametrize("filled", ["while it runs", "while it is stopped", "after it was killed"])
def test_when_another_program_has_filled_the_disk_the_same_holds(disk, server, filled):
    table, other = Api(server).create(), Api(server).create()
    guest = table.invite("PLAYER", "ada")
    for _ in range(20):
        other.submit(*LONG_NOTES, brief=True)
    if filled != "while it runs":
        server.stop() if filled == "while it is stopped" else server.kill()
    disk.fill()
    if filled != "while it runs":
        table = table.at(server.start())
    acknowledged = play_until_refused(table)
    eventually(lambda: health(server) == FULL)

    revoke_and_sign_in(table, guest).call("DeleteEncounter", encounter_id=other.id)
    disk.empty()
    eventually(lambda: health(server) == WELL)
    assert table.submit(NOTE).revision == acknowledged + 1


def test_with_no_room_at_all_the_start_says_so_and_nothing_is_lost(disk, server, capfd):
    table = Api(server).create()
    server.stop()
    disk.outside(server.data / "turnlog.reserve").unlink()
    disk.fill()
    with pytest.raises(RuntimeError, match="exited with 1"):
        server.start()
    assert "its disk is full. Free some room" in capfd.readouterr().err
    disk.empty()
    assert table.at(server.start()).submit(NOTE).revision == 2
