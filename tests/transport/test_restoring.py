"""A store that is put back to an earlier moment, or moved."""

import io
import shutil
import subprocess
from hashlib import sha256

import pytest

from tests.log.rows import sql
from tests.server import TURNLOG, Server
from tests.transport.test_nodes import node
from tests.transport.test_process import complaint
from tests.transport.wire import DEADLINE, NOTE, Api, Failed
from turnlog.v1.encounter_pb2 import SubmitResponse
from turnlog_service.audit.verify import verify
from turnlog_service.refusal import Refusal

ROLLS = [{"roll_dice": {"dice": {"expression": "9d1000", "secret": secret}}} for secret in (False, True)]
ROTATE = {"rotate_seed": {}}


def turnlog(*arguments):
    return subprocess.check_output([TURNLOG, *arguments], text=True, timeout=DEADLINE)


def back_up(server, path):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(b"".join(part.data for part in Api(server).call("BackUp")))


def play(table, *requests):
    return [logged.event for commands in requests for logged in table.submit(*commands).events]


def faces(events):
    return {tuple(die.face for die in e.rolled.roll.dice) for e in events if e.HasField("rolled")}


def commitments(events):
    return {event.seed_committed.commitment for event in events if event.HasField("seed_committed")}


def revealed(events):
    """As the commitments to them."""
    seeds = (event.seed_revealed.seed for event in events if event.HasField("seed_revealed"))
    return {sha256(bytes.fromhex(seed)).hexdigest() for seed in seeds}


def play_what_will_be_lost(table):
    return play(table, ROLLS, [ROTATE], ROLLS, [ROTATE], ROLLS)


def check_fresh_dice(table, lost, rotate_first):
    after = play(table, *[[ROTATE]] * rotate_first, ROLLS, [ROTATE], ROLLS, [ROTATE], ROLLS)
    assert len(faces(after)) == 6 and not faces(after) & faces(lost)
    assert len(revealed(lost)) == 4 and not commitments(after) & (revealed(lost) | commitments(lost))
    # Each roll follows a commitment that was made after the restore.
    renewed = set()
    for event in after:
        if event.HasField("seed_committed"):
            renewed.add(event.seed_committed.secret)
        elif event.HasField("rolled"):
            assert event.rolled.roll.secret in renewed
    head = table.submit({"end_fight": {}}).head
    verify(io.BytesIO(b"".join(part.data for part in table.call("ExportEncounter"))), head)


def two_fights(server):
    """One is rotated first after the restore, and the other is not."""
    return [Api(server).create(*ROLLS) for _ in range(2)]


def check_both(tables, losses, server):
    for rotate_first, (table, lost) in enumerate(zip(tables, losses, strict=True)):
        check_fresh_dice(Api(server, encounter_id=table.id), lost, rotate_first)


@pytest.mark.parametrize("way", ["a backup", "a copied folder"])
def test_sqlite_goes_on_with_fresh_dice_after_a_restore(own_server, tmp_path, way):
    tables, restored = two_fights(own_server), tmp_path / "restored"
    if way == "a backup":
        back_up(own_server, restored / "turnlog.sqlite3")
    else:
        # Between two commits this is what a snapshot of the disk would hold.
        shutil.copytree(own_server.data, restored)
    losses = [play_what_will_be_lost(table) for table in tables]
    with Server(restored) as server:
        check_both(tables, losses, server)


@pytest.mark.slow
@pytest.mark.parametrize("way", ["a backup", "pg_dump", "a template"])
def test_postgresql_goes_on_with_fresh_dice_after_a_restore(postgres, database, tmp_path, way):
    restored = postgres.new_database()
    with node(tmp_path, database) as server:
        tables = two_fights(server)
        if way == "a backup":
            back_up(server, tmp_path / "backup")
            turnlog("migrate", tmp_path / "backup", "--database", restored)
        elif way == "pg_dump":
            postgres.load(restored, postgres.dump(database))
        else:
            server.stop()
            restored = postgres.new_database(template=database.rpartition("/")[2])
            server.start()
            tables = [table.at(server) for table in tables]
        losses = [play_what_will_be_lost(table) for table in tables]
    with node(tmp_path, restored) as server:
        check_both(tables, losses, server)


@pytest.mark.anyio
@pytest.mark.parametrize("place", ["postgres"], indirect=True)
async def test_a_dump_that_is_loaded_under_a_running_node_gets_fresh_dice_at_once(table, postgres, place):
    async def roll():
        answer = await table.call("Submit", commands=ROLLS)
        return faces(logged.event for logged in SubmitResponse.FromString(answer).events)

    dump, lost = postgres.dump(place), await roll()
    sql(place, "DROP SCHEMA turnlog CASCADE")
    postgres.load(place, dump)
    with pytest.raises(Refusal, match="log was replaced"):
        await roll()
    assert not await roll() & lost


@pytest.mark.slow
def test_the_first_start_on_a_backup_lists_the_invitations_that_are_live(own_server, database, tmp_path):
    table, restored = Api(own_server).create(name="Ambush"), tmp_path / "restored"
    invited = {name: table.call("Invite", name=name, role="ROLE_PLAYER") for name in ("Ann", "Ben", "Cy")}
    table.call("Revoke", participant_id=invited["Ann"].participant.id)
    back_up(own_server, restored / "turnlog.sqlite3")
    table.call("Revoke", participant_id=invited["Ben"].participant.id)
    line = f"  Ambush ({table.id}): Ben (player), Cy (player)\n"
    assert line in turnlog("migrate", restored / "turnlog.sqlite3", "--database", database)
    with Server(restored) as server:
        assert line in server.printed
        server.stop()
        assert "Restored" not in server.start().printed + own_server.printed


@pytest.mark.slow
def test_a_moved_store_is_not_served_again_until_its_marker_is_deleted(own_server, database):
    table = Api(own_server).create()
    own_server.stop()
    turnlog("migrate", "--data", own_server.data, "--database", database)
    refusal, marker = complaint("--data", own_server.data), own_server.data / "turnlog.moved"
    assert "Serve with --database" in refusal and f"delete {marker}" in refusal
    marker.unlink()
    assert table.at(own_server.start()).submit(NOTE).revision == 2


@pytest.mark.slow
def test_a_move_that_fails_leaves_the_store_to_be_served(own_server, postgres):
    table = Api(own_server).create()
    own_server.stop()
    with pytest.raises(subprocess.CalledProcessError):
        turnlog("migrate", "--data", own_server.data, "--database", postgres.url("missing"))
    assert table.at(own_server.start()).submit(NOTE).revision == 2


def opened(saga):
    """Gives the campaign's new join code."""
    saga.submit({"set_joining": {"open": True}})
    return code_of(saga)


def code_of(saga):
    return saga.call("GetCampaign", campaign_id=saga.id).campaign.join_code


def open_campaign(server):
    made = Api(server).call("CreateCampaign", system_id="chain", name="Saga")
    saga = Api(server, encounter_id=made.campaign.campaign_id)
    return saga, opened(saga)


def check_still_open(saga, code):
    assert code_of(saga) == code and saga.holding("").call("GetJoinOffer", code=code).name == "Saga"


def use_up(saga):
    """Closes the open code and a later one, and uses a sign-in link. Gives the later code and the link's."""
    later, sign_in = opened(saga), saga.call("CreateSignIn").code
    saga.submit({"set_joining": {"open": False}})
    saga.holding("").call("SignIn", code=sign_in)
    return later, sign_in


def check_closed(saga, code, later, sign_in):
    assert not code_of(saga)
    # It is opened by the same event number as the later code was.
    check_still_open(saga, opened(saga))
    for closed in (code, later):
        with pytest.raises(Failed, match="BAD_JOIN_CODE"):
            saga.holding("").call("AskToJoin", code=closed, name="Eve")
    with pytest.raises(Failed, match="BAD_SIGN_IN"):
        saga.holding("").call("SignIn", code=sign_in)


def test_sqlite_keeps_a_join_code_through_a_restart_and_not_through_a_restore(own_server, tmp_path):
    (saga, code), copied = open_campaign(own_server), tmp_path / "copied"
    back_up(own_server, tmp_path / "backup")
    own_server.stop()
    shutil.copytree(own_server.data, copied)
    check_still_open(saga := saga.at(own_server.start()), code)
    used = use_up(saga)
    own_server.stop()
    # Into the very same file.
    (own_server.data / "turnlog.sqlite3").write_bytes((tmp_path / "backup").read_bytes())
    check_closed(saga.at(own_server.start()), code, *used)
    with Server(copied) as server:
        check_closed(saga.at(server), code, *used)


@pytest.mark.slow
def test_postgresql_keeps_a_join_code_through_a_move_and_not_through_a_restore(
    own_server, postgres, database, tmp_path
):
    saga, code = open_campaign(own_server)
    back_up(own_server, tmp_path / "backup")
    own_server.stop()
    turnlog("migrate", "--data", own_server.data, "--database", database)
    dumped, backed_up = postgres.new_database(), postgres.new_database()
    postgres.load(dumped, postgres.dump(database))
    turnlog("migrate", tmp_path / "backup", "--database", backed_up)
    with Server(own_server.data, "--database", database) as server:
        check_still_open(saga.at(server), code)
        used = use_up(saga.at(server))
    for restored in (dumped, backed_up):
        with Server(own_server.data, "--database", restored) as server:
            check_closed(saga.at(server), code, *used)
