import io
import json

import pytest

from tests.audit import forging
from tests.audit.fights import SECRETS, export, fight, play
from tests.server import Server
from tests.slow import every_system
from turnlog import Client, TurnlogError, commands
from turnlog.v1 import audit_pb2
from turnlog.v1.access_pb2 import ROLE_GAME_MASTER, ROLE_SPECTATOR
from turnlog.v1.combatant_pb2 import Sheet
from turnlog.v1.view_pb2 import PHASE_ENDED, PHASE_SETUP
from turnlog_service.audit.public_copy import redact_archive
from turnlog_service.audit.replay import Playback
from turnlog_service.audit.verify import Verifier, verify
from turnlog_service.systems import registry
from turnlog_service.transport.server import DATABASE_FILE


def reason(call, *args, **options):
    with pytest.raises(TurnlogError) as caught:
        call(*args, **options)
    return caught.value.reason


def same(view, *fields):
    """A view without what tells two encounters apart."""
    copy = type(view).FromString(view.SerializeToString())
    for field in ("encounter_id", *fields):
        copy.ClearField(field)
    return copy


def replayed(data, revision=None):
    playback = Playback(io.BytesIO(data), revision)
    list(playback.steps())
    return playback.view()


def count(owner):
    return len(list(owner.list_encounters(page_size=500)))


@pytest.mark.parametrize("system_id", every_system(quick=["adnd2e", "savage-worlds"]))
def test_every_system_exports_imports_replays_and_forks(server, owner, system_id):
    made = fight(server, owner, system_id)
    archive = export(owner, made.id)
    imported = owner.import_encounter(archive)
    assert (imported.revision, imported.head) == (made.view.revision, made.view.head)
    assert imported.encounter_id != made.id
    assert export(owner, imported.encounter_id) == archive
    assert same(owner.get_encounter(imported.encounter_id)) == same(made.view)

    for revision in (1, made.view.revision // 2, made.view.revision - 1):
        then = owner.get_encounter(made.id, revision=revision)
        assert replayed(archive, revision) == then
        fork = owner.fork_encounter(made.id, revision=revision)
        assert same(fork, "head", "parent") == same(then, "head")
        assert (fork.parent.encounter_id, fork.parent.revision, fork.parent.head) == (
            made.id,
            revision,
            then.head,
        )
    play(owner, fork.encounter_id, 10)
    owner.submit(fork.encounter_id, commands.roll_dice("1d20"), commands.end_fight())
    rolls = verify(io.BytesIO(export(owner, fork.encounter_id))).rolls
    assert set(rolls) == {"inherited", "entered by hand", "verified"}


@pytest.mark.parametrize("system_id", every_system(quick=["adnd2e", "dnd5e", "savage-worlds"]))
def test_a_players_exports_hold_no_secret_in_any_system_or_format(server, owner, system_id):
    made = fight(server, owner, system_id, steps=6)
    whole = export(owner, made.id)
    assert all(secret.encode() in whole for secret in SECRETS)
    hidden = [e.seed_revealed.seed for s in forging.read(whole) for e in s.events if e.seed_revealed.secret]
    with Client(server.address, made.token) as player:
        files = [export(player, made.id, chosen) for chosen in audit_pb2.ExportFormat.values()[1:]]
    public = export(owner, made.id, as_spectator=True)
    for archive in (files[0], public):
        assert verify(io.BytesIO(archive), made.view.head).public_copies
        for sealed in forging.read(archive):
            files += [
                *(entry.stored for entry in sealed.entries),
                sealed.public_record,
                sealed.own_view or b"",
            ]
        lines = [json.loads(line) for line in archive.splitlines()[1:]]
        assert all(("salt" in line) == (line["disclosure"] == "whole") for line in lines)
    # Six digits can turn up in a hash or a chart by chance, so the number is looked for as a word.
    words = [*SECRETS[:-1], *hidden, "lurker", f":{SECRETS[-1]}", f"/{SECRETS[-1]} ", "918,273"]
    assert [word for word in words for file in (*files, public) if word.encode() in file] == []


@pytest.mark.parametrize("whose", ["archive", "player_archive", "insider_archive"])
def test_a_spectators_copy_is_the_same_however_it_is_made(server, owner, played, whose):
    revisions = []
    list(redact_archive(Verifier(io.BytesIO(getattr(played, whose))), revisions.append))
    offline = forging.write(revisions, audience="spectator")
    with Client(server.address, owner.invite(played.id, role=ROLE_SPECTATOR).token) as spectator:
        assert offline == export(spectator, played.id) == played.spectator_archive


def test_a_long_export_comes_in_parts_with_progress_and_imports_again(owner):
    key = owner.create_encounter("advancer", 'A "long" one/../é').encounter_id
    for _ in range(200):
        owner.submit(key, *[commands.add_note("long " * 799)] * 2, brief=True)
    parts = list(owner.export_encounter(key))
    archive = b"".join(part.data for part in parts)
    assert len(archive) > 4 * 2**20 > max(len(part.data) for part in parts)
    assert (parts[0].file_name, parts[0].media_type) == (
        "a-long-one-é-with-secrets.jsonl",
        "application/jsonl",
    )
    done = [part.done for part in parts]
    assert done == sorted(done) and done[0] < done[-1] == parts[0].total == 201
    assert export(owner, owner.import_encounter(archive).encounter_id) == archive


def test_an_import_is_made_once_however_often_it_is_sent(server, owner, played):
    first, before = owner.import_encounter(played.archive, request_id="import once"), count(owner)
    assert owner.import_encounter(played.archive.replace(b"\n", b"\r\n"), request_id="import once") == first
    assert count(owner) == before
    other = export(owner, owner.create_encounter("advancer").encounter_id)
    assert reason(owner.import_encounter, other, request_id="import once") == "REQUEST_ID_REUSED"


def test_a_bad_file_imports_nothing(owner, played):
    nonsense = forging.read(played.archive)
    forging.find(nonsense, lambda event: event.HasField("damaged"))[1].event.damaged.target_id = "nobody"
    overreach = forging.read(played.archive)
    forging.find(overreach, lambda event: event.HasField("undone"))[1].event.undone.restores = 2
    before = count(owner)
    for data, expected in (
        (b"", "NOT_AN_ARCHIVE"),
        (bytes(range(256)) * 100, "NOT_AN_ARCHIVE"),
        (played.player_archive, "ARCHIVE_REDACTED"),
        (played.archive[:-200], "ARCHIVE_DAMAGED"),
        (played.archive.replace(b"The fight ends", b"The fight stops"), "ARCHIVE_DAMAGED"),
        (forging.write(forging.rehash(nonsense)), "ARCHIVE_DAMAGED"),
        (forging.write(forging.rehash(overreach)), "ARCHIVE_DAMAGED"),
    ):
        assert reason(owner.import_encounter, data) == expected
    assert count(owner) == before


def test_an_unfinished_fight_plays_on_after_an_import_with_seeds_of_its_own(server, owner):
    made = fight(server, owner, end=False, steps=4)
    key = owner.import_encounter(export(owner, made.id)).encounter_id
    owner.undo(key)
    here, there = (owner.roll_dice(one, "8d1000").events[-1].event.rolled.roll for one in (key, made.id))
    assert here.number == there.number and here.dice != there.dice
    owner.end_fight(key)
    findings = verify(io.BytesIO(export(owner, key)), made.view.head)
    assert findings.abandoned_seeds and findings.rolls["not yet revealed"]


def test_an_encounter_whose_plug_in_is_missing_imports_and_exports(owner, played):
    revisions = forging.read(played.archive)
    revisions[0].events[0].encounter_created.system_id = "gone"
    archive = forging.write(forging.rehash(revisions))
    key = owner.import_encounter(archive).encounter_id
    assert reason(owner.get_encounter, key) == reason(owner.fork_encounter, key) == "SYSTEM_MISSING"
    assert export(owner, key) == archive
    assert b"Aria" in export(owner, key, audit_pb2.EXPORT_FORMAT_REPORT, as_spectator=True)
    assert len(replayed(archive).combatants) == len(played.view.combatants)
    assert owner.fork_encounter(key, survivors=True, system_id="advancer").combatants
    owner.delete_encounter(key)


def test_a_fork_has_new_seeds_no_participants_and_every_secret_as_it_was(server, owner, played):
    key = owner.fork_encounter(played.id, name="What if").encounter_id
    assert owner.list_participants(key) == []
    with Client(server.address, played.token) as player:
        assert reason(player.get_encounter, key) == "UNKNOWN_ENCOUNTER"

    def seeds(archive):
        events = [event for sealed in forging.read(archive) for event in sealed.events]
        return {event.seed_revealed.seed or event.seed_committed.commitment for event in events} - {""}

    def shown(encounter_id):
        revisions = forging.read(export(owner, encounter_id, as_spectator=True))
        return [(entry.disclosure, entry.text) for sealed in revisions for entry in sealed.entries][1:]

    assert seeds(export(owner, key)).isdisjoint(seeds(played.archive))
    assert shown(key) == shown(played.id)
    reopened = owner.undo(key).view
    assert (reopened.name, reopened.phase != PHASE_ENDED) == ("What if", True)
    assert owner.roll_dice(key, "1d20").events[-1].event.rolled.roll.number == 1
    assert verify(io.BytesIO(export(owner, key))).rolls["not yet revealed"] == 1
    assert owner.get_encounter(played.id) == played.view


def test_a_repeated_fork_gives_the_first_answer_even_after_its_parent_is_gone(owner):
    key = owner.create_encounter("advancer").encounter_id
    owner.add_note(key, "one")
    first = owner.fork_encounter(key, request_id="fork once")
    owner.add_note(first.encounter_id, "two")
    owner.delete_encounter(key)
    assert owner.fork_encounter(key, request_id="fork once") == first
    assert reason(owner.fork_encounter, key, name="Other", request_id="fork once") == "REQUEST_ID_REUSED"


def test_a_bad_fork_is_refused(owner, played):
    assert reason(owner.fork_encounter, played.id, revision=9999) == "NO_SUCH_REVISION"
    assert reason(owner.fork_encounter, played.id, system_id="chain") == "SURVIVORS_ONLY"
    assert reason(owner.fork_encounter, played.id, survivors=True, system_id="chess") == "UNKNOWN_SYSTEM"
    assert reason(owner.fork_encounter, "0" * 16) == "UNKNOWN_ENCOUNTER"


def test_survivors_carry_their_wounds_and_secrets_into_any_system(server, owner):
    made = fight(server, owner, "adnd2e", end=False, steps=3)
    owner.set_vitals(made.id, "ogre", defeated=True)
    owner.edit_combatant(made.id, "aria", Sheet(name="Aria x2", surprised=True))
    old = {who.id: who for who in owner.get_encounter(made.id).combatants if not who.vitals.defeated}
    for system_id in registry.installed():
        view = owner.fork_encounter(made.id, survivors=True, system_id=system_id)
        assert (view.system_id, view.phase, view.parent.encounter_id) == (system_id, PHASE_SETUP, made.id)
        assert {who.id: (who.sheet.name, who.vitals) for who in view.combatants} == {
            key: (who.sheet.name, who.vitals) for key, who in old.items()
        }
        assert not any(who.sheet.surprised for who in view.combatants)
        assert b"Lurkerqz" not in export(owner, view.encounter_id, as_spectator=True)
        assert play(owner, view.encounter_id, 5).round


def test_deleting_ends_the_encounter_its_tokens_and_its_streams(server, owner):
    key = owner.create_encounter("advancer").encounter_id
    with Client(server.address, owner.invite(key).token) as player:
        watch = iter(player.watch_turn_order(key))
        next(watch)
        owner.delete_encounter(key)
        assert reason(next, watch) in ("BAD_TOKEN", "UNKNOWN_ENCOUNTER")
        assert reason(player.get_caller) == "BAD_TOKEN"
    assert reason(owner.get_encounter, key) == reason(owner.delete_encounter, key) == "UNKNOWN_ENCOUNTER"


def test_only_the_owner_forks_imports_deletes_and_backs_up(server, owner, played):
    with Client(server.address, owner.invite(played.id, role=ROLE_GAME_MASTER).token) as guest:
        assert export(guest, played.id) == played.archive
        assert {
            reason(guest.fork_encounter, played.id),
            reason(guest.import_encounter, played.archive),
            reason(guest.delete_encounter, played.id),
            reason(list, guest.back_up()),
        } == {"OWNER_ONLY"}


def test_a_backup_opens_as_a_data_folder_with_its_tokens_and_seeds_but_repeats_no_roll(
    server, owner, tmp_path
):
    made = fight(server, owner, end=False, steps=2)
    parts = list(owner.back_up())
    (tmp_path / DATABASE_FILE).write_bytes(b"".join(part.data for part in parts))
    assert (tmp_path / DATABASE_FILE).stat().st_size == parts[0].total
    with Server(tmp_path) as restored, Client(restored.address, made.token) as player:
        assert player.get_encounter(made.id).head == made.view.head
        rolls = [
            client.roll_dice(made.id, "8d1000").events[-1].event.rolled.roll for client in (player, owner)
        ]
        with Client(restored.address, restored.token) as new_owner:
            new_owner.end_fight(made.id)
            findings = verify(io.BytesIO(export(new_owner, made.id)), made.view.head)
    assert rolls[0].number == rolls[1].number and rolls[0].dice != rolls[1].dice
    assert not findings.rolls["not yet revealed"] and not findings.abandoned_seeds


def test_a_server_with_no_temporary_folder_says_so_and_imports_nothing(played, tmp_path):
    (folder := tmp_path / "temporary").mkdir()
    with (
        Server(tmp_path / "data", env={"TMPDIR": str(folder)}) as server,
        Client(server.address, server.token, retry_for=0) as owner,
    ):
        owner.import_encounter(played.archive)
        folder.rmdir()
        assert reason(owner.import_encounter, played.archive) == "NO_TEMPORARY_ROOM"
        assert count(owner) == 1


def test_forks_imports_and_backups_work_on_postgresql(played, database, tmp_path):
    with Server(tmp_path, "--database", database) as server, Client(server.address, server.token) as owner:
        key = owner.import_encounter(played.archive, request_id="once").encounter_id
        assert owner.import_encounter(played.archive, request_id="once").encounter_id == key
        assert export(owner, key) == played.archive
        assert owner.undo(owner.fork_encounter(key).encounter_id).phase != PHASE_ENDED
        assert next(iter(owner.back_up())).data.startswith(b"SQLite format 3")
        owner.delete_encounter(key)
        assert count(owner) == 1
