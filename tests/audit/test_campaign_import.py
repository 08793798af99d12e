"""A campaign that is imported plays on as the old one would have, on either store."""

import copy
from contextlib import closing

import apsw
import psycopg
import pytest

from tests.audit import forging, independent
from tests.audit.campaigns import unzipped, verified, zipped
from tests.audit.fights import export
from tests.campaign.conftest import group, host, stack  # noqa: F401
from tests.campaign.group import Group, refused
from tests.released.fixtures import FIRST, archives
from tests.server import Server
from turnlog import commands
from turnlog.v1 import campaign_pb2 as pb
from turnlog.v1.access_pb2 import ROLE_OWNER
from turnlog_service.transport.server import DATABASE_FILE

# ruff: noqa: F811


def account(group, **quota):
    return group.client(group.gm.create_account("Club", **quota).token)


def imported(group, client, archive, **options):
    """The same group, at its new table."""
    moved = copy.copy(group)
    moved.gm, moved.id = client, client.import_archive(archive, **options).encounter_id
    return moved


def stored(client):
    return len(list(client.list_campaigns())), len(list(client.list_encounters()))


def test_an_account_imports_the_party_the_library_the_members_and_every_fight(saga, group):
    new = imported(group, account(group), saga.archive)
    old, view = saga.view(), new.view()
    assert (view.party.combatants, view.library) == (old.party.combatants, old.library)
    assert [(f.name, f.status, f.head) for f in view.fights] == [
        (f.name, f.status, f.head) for f in old.fights
    ]
    for was, now in zip(old.fights, view.fights, strict=True):
        assert new.gm.get_encounter(now.encounter_id).campaign_id == new.id
        assert export(new.gm, now.encounter_id) == export(saga.gm, was.encounter_id)
    assert stored(new.gm) == (1, 6) and view.party.revision == old.party.revision + 1
    assert [(m.campaign_id, m.member_id) for m in new.gm.find_external_id("chat", "Chatqz")] == [
        (new.id, saga.alice_id)
    ]
    alice = group.client(new.gm.replace_link(new.id, saga.alice_id).token)
    assert [f.name for f in alice.get_campaign(new.id).fights] == [
        f.name for f in saga.alice.get_campaign(saga.id).fights
    ]
    assert len(verified(export(alice, new.id), old.party.head).found) == 6
    again = imported(group, new.gm, export(new.gm, new.id))
    for archive in (export(again.gm, again.id), export(again.gm, again.id, as_spectator=True)):
        assert verified(archive, old.party.head) and independent.verify_campaign(archive)


def test_old_links_and_join_codes_stay_with_the_old_campaign(group):
    alice, _ = group.member("Alice", "ada")
    group.gm.set_joining(group.id, True)
    new = imported(group, group.gm, export(group.gm, group.id))
    assert alice.get_caller().campaign_id == group.id and not new.view().join_code
    with refused("UNKNOWN_CAMPAIGN"):
        alice.get_campaign(new.id)


def test_wounds_flow_back_once_from_fights_that_were_past_running_or_prepared(group):
    gm, past = group.gm, group.start("Past")
    gm.submit(past, commands.damage("ada", 5), commands.end_fight())
    gm.damage(group.start("Running"), "bo", 4)
    group.prepare("Prepared")
    new = imported(group, gm, export(gm, group.id))
    past, running, prepared = (fight.encounter_id for fight in new.view().fights)
    seen = [(new.hp("ada"), new.hp("bo"))]
    for step, fight in (
        (gm.end_fight, running),
        (gm.undo, past),
        (gm.redo, past),
        (gm.start_fight, prepared),
    ):
        step(fight)
        seen.append((new.hp("ada"), new.hp("bo")))
    assert seen == [(25, 30), (25, 26), (30, 26), (25, 26), (25, 26)]
    assert (new.hp("bo", prepared), group.hp("bo")) == (26, 30)


@pytest.mark.parametrize("ended_before", [False, True])
def test_an_end_that_the_campaign_had_not_heard_of_counts_after_the_import(group, ended_before):
    gm, fight = group.gm, group.start()
    if ended_before:
        gm.submit(fight, commands.damage("ada", 5), commands.end_fight())
    files = unzipped(export(gm, group.id))
    if ended_before:
        gm.undo(fight)
    gm.submit(fight, commands.damage("ada", 12), commands.end_fight())
    new = imported(group, gm, zipped(files | {f"fight-{fight}.jsonl": export(gm, fight)}))
    assert (new.hp("ada"), [f.status for f in new.view().fights]) == (18, [pb.FIGHT_STATUS_PAST])


def test_the_clash_of_a_deleted_fight_still_waits(group):
    gm, fight = group.gm, group.start()
    gm.damage(group.id, "ada", 5)
    gm.submit(fight, commands.damage("ada", 10), commands.end_fight())
    gm.delete_encounter(fight)
    new = imported(group, gm, export(gm, group.id))
    (clash,) = new.view().clashes
    gm.settle_clash(new.id, clash.encounter_id, "ada", pb.SETTLEMENT_BOTH)
    assert new.hp("ada") == 15 and len(verified(export(gm, new.id)).found) == 1


def test_a_fight_from_the_first_release_comes_along(group):
    gm = group.gm
    answer = gm.import_archive(archives(FIRST)["greyhawk.jsonl"])
    gm.move_encounter(answer.encounter_id, group.id)
    new = imported(group, gm, export(gm, group.id))
    assert not answer.campaign and verified(export(gm, new.id, as_spectator=True), answer.head)


def test_a_campaign_whose_plug_in_is_missing_imports_and_exports(saga, group):
    files = unzipped(saga.archive)
    revisions = forging.read(files["campaign.jsonl"])
    revisions[0].events[0].encounter_created.system_id = "gone"
    new = imported(
        group, group.gm, zipped(files | {"campaign.jsonl": forging.write(forging.rehash(revisions))})
    )
    with refused("SYSTEM_MISSING"):
        new.view()
    assert len(verified(export(new.gm, new.id)).found) == 7
    assert len(verified(export(new.gm, new.id, as_spectator=True)).found) == 6


def test_a_repeat_by_either_call_gives_the_first_answer(saga, group):
    club = account(group, logs=7)
    first = club.import_encounter(saga.archive, request_id="once")
    club.add_note(first.encounter_id, "Played on")
    again = club.import_archive(zipped(unzipped(saga.archive)), request_id="once")
    assert first.SerializeToString() == again.SerializeToString() and first.campaign
    assert club.get_encounter(first.encounter_id, revision=first.revision).head == first.head
    with refused("REQUEST_ID_REUSED"):
        club.import_archive(export(group.gm, group.id), request_id="once")
    assert stored(club) == (1, 6)


def test_a_bad_archive_or_one_past_the_quota_stores_nothing(saga, group):
    club, files, last = account(group), unzipped(saga.archive), saga.files["prepared"]

    def with_member(**changes):
        revisions = forging.read(files["campaign.jsonl"])
        _, entry = forging.find(revisions, lambda event: event.member_set.member.name == "Carol")
        for name, value in changes.items():
            setattr(entry.event.member_set.member, name, value)
        return zipped(files | {"campaign.jsonl": forging.write(forging.rehash(revisions))})

    for data, reason in (
        (saga.player_archive, "ARCHIVE_REDACTED"),
        (files["campaign.jsonl"], "FIGHT_ONLY"),
        (saga.archive[:-100], "ARCHIVE_DAMAGED"),
        (zipped(files | {last: files[last][:-9]}), "ARCHIVE_DAMAGED"),
        (zipped(files | {last: bytes(2**25)}), "LIMIT_EXCEEDED"),
        (with_member(role=ROLE_OWNER), "ARCHIVE_DAMAGED"),
        (with_member(id="owner"), "ARCHIVE_DAMAGED"),
        (with_member(name="\0"), "BAD_TEXT"),
    ):
        for call in (club.import_archive, club.import_encounter):
            with refused(reason):
                call(data)
    with refused("LIMIT_EXCEEDED"):
        club.import_archive(bytes(2**25 + 1))
    for fight in (group.prepare(), group.prepare()):
        group.gm.submit(fight, *[commands.add_note("x" * 4000)] * 150, brief=True)
    few, small = account(group, logs=6), account(group, megabytes=1)
    for client, data in ((few, saga.archive), (small, export(group.gm, group.id))):
        with refused("QUOTA_SPENT"):
            client.import_archive(data)
    assert stored(club) == stored(few) == stored(small) == (0, 0)


def without(server, *stream_ids, hours_ago=0):
    """Starts the server again on a store that lacks these, as if a crash had come before they were stored."""
    server.kill()
    gone, age = ", ".join(f"'{key}'" for key in stream_ids), hours_ago * 3_600_000
    sql = f"DELETE FROM streams WHERE id IN ({gone}); UPDATE streams SET created_ms = created_ms - {age}"
    if server.flags:
        with psycopg.connect(server.flags[1], autocommit=True) as connection:
            connection.execute(sql)
    else:
        with closing(apsw.Connection(str(server.data / DATABASE_FILE))) as connection:
            connection.execute(f"PRAGMA foreign_keys = ON; {sql}")
    server.start()


@pytest.mark.slow
@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_an_import_that_a_crash_cut_short_is_repeated_within_the_quota(saga, stack, store, request, tmp_path):
    flags = ["--database", request.getfixturevalue("database")] if store == "postgres" else []
    server = stack.enter_context(Server(tmp_path, *flags))
    group = Group(server, stack)
    club = account(group, logs=7)
    new = imported(group, club, saga.archive, request_id="first")

    def fights():
        return {fight.name: fight.encounter_id for fight in new.view().fights}

    # With another request id, what is left of the first attempt is removed.
    without(server, new.id, fights()["Plannedqz"], hours_ago=2)
    new = imported(group, club, saga.archive, request_id="second")
    assert stored(club) == (1, 6)

    # With the same, a fight that was played meanwhile is kept, and its wounds come back.
    running = fights()["Under way"]
    without(server, new.id, fights()["Plannedqz"])
    club.submit(running, commands.damage("ada", 1), commands.end_fight())
    assert imported(group, club, saga.archive, request_id="second").id == new.id
    assert (stored(club), new.hp("ada")) == ((1, 6), 20)
    assert len(verified(export(club, new.id)).found) == 7

    # An archive that lacks a fight would be found out only when it is needed.
    without(server, running)
    with refused("FIGHTS_CHANGED"):
        export(club, new.id)
