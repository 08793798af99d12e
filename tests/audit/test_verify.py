import codecs
import gzip
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.audit import forging, independent
from tests.audit.fights import export, fight, refuse_after_a_roll
from turnlog import Client, commands
from turnlog.v1 import dice_pb2
from turnlog.v1.audit_pb2 import EXPORT_FORMAT_TRANSCRIPT
from turnlog.v1.combatant_pb2 import Entry, Sheet
from turnlog_service.audit import archive
from turnlog_service.audit.archive import Damaged
from turnlog_service.audit.summary import summary
from turnlog_service.audit.verify import verify
from turnlog_service.refusal import Refusal

quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)
either = pytest.mark.parametrize("whose", ["archive", "player_archive"])


def check(data, head=None):
    return verify(io.BytesIO(data), head)


def failure(data):
    with pytest.raises(Damaged) as caught:
        check(data)
    return caught.value


def told(findings, **options):
    return "\n".join(summary(findings, **options))


def first_open_revision(lines):
    """The first revision that these lines, after the header, do not complete."""
    return 1 + sum("head" in json.loads(line) for line in lines[1:])


def test_a_game_masters_archive_proves_every_event_and_service_roll(played, owner):
    findings = check(played.archive)
    assert (findings.header.revisions, findings.header.head) == (played.view.revision, played.view.head)
    assert findings.partial.count == findings.withheld.count == 0
    assert set(findings.rolls) == {"verified", "entered by hand"}
    assert findings.rolls["entered by hand"] == 1
    assert [("regret" in text) for _, text in findings.voided_rolls.first] == [True]
    # Nobody rolls for the attacks of this fight, so each is a called hit.
    attacks = [logged.revision for logged in owner.list_events(played.id, kinds=["action_recorded"])]
    assert [revision for revision, text in findings.overrides.first if "called by" in text] == attacks
    assert [("33/60" in text) for _, text in findings.overrides.first if "called by" not in text] == [True]


@pytest.mark.parametrize("whose", ["player_archive", "spectator_archive"])
def test_a_redacted_archive_has_the_same_head_and_all_of_it_is_proved(played, whose):
    findings, whole = check(getattr(played, whose), played.view.head), check(played.archive)
    assert findings.rolls["secret"] == (whose == "player_archive") and findings.rolls["verified"] > 10
    assert findings.all_proved and findings.public_copies > 5 and told(findings).startswith("Intact: ")
    assert findings.voided_rolls == whole.voided_rolls
    # The hidden one's own attacks are withheld, and an attack on it names no target.
    assert findings.overrides.first == [
        (revision, text.replace(" on Lurkerqz", ""))
        for revision, text in whole.overrides.first
        if not text.startswith("Lurkerqz")
    ]


def test_what_only_a_player_knows_is_said_to_be_unproved(played):
    findings = check(played.insider_archive, played.view.head)
    said = told(findings, unproved=True)
    assert said.startswith("Intact, as far as it can be proved")
    assert f"is added to {findings.own_copies.count} events and {played.view.revision} views" in said
    assert "revision 1: Ogre joins Foes (918273/918273 hp, unhurt)." in said


def test_a_refused_requests_rolls_verify_and_are_listed_as_voided(server, owner):
    key = owner.create_encounter("advancer").encounter_id
    revision = refuse_after_a_roll(owner, key)
    owner.end_fight(key)
    for as_spectator in (False, True):
        data = export(owner, key, as_spectator=as_spectator)
        findings, (refusal, roll) = check(data), forging.read(data)[revision - 1].events
        assert findings.all_proved and set(findings.rolls) == {"verified"}
        assert independent.verify(data) == findings.rolls["verified"]
        assert bool(refusal.request_refused.reason) != as_spectator
        assert findings.voided_rolls.first[-1][0] == revision
        assert findings.voided_rolls.first[-1][1].endswith(f"= {roll.rolled.roll.total}.")
        assert b"(verified, void)" in export(owner, key, EXPORT_FORMAT_TRANSCRIPT, as_spectator=as_spectator)
    fork = owner.fork_encounter(key).encounter_id
    assert check(export(owner, fork)).voided_rolls == findings.voided_rolls


def test_every_roll_verifies_across_a_restart_which_renews_the_seeds(own_server):
    with Client(own_server.address, own_server.token) as owner:
        key = owner.create_encounter("advancer", commands=[commands.roll_dice("1d20")]).encounter_id
        own_server.stop()
        own_server.start()
        kinds = [logged.event.WhichOneof("kind") for logged in owner.roll_dice(key, "1d20").events]
        assert kinds == ["seed_revealed", "seed_committed", "rolled"]
        assert check(export(owner, key)).rolls == {"verified": 1, "not yet revealed": 1}
        owner.end_fight(key)
        findings = check(export(owner, key, as_spectator=True))
    assert (findings.rolls, findings.abandoned_seeds) == ({"verified": 2}, [])


def test_rolls_wait_for_their_seed_and_no_archive_holds_it_early(server, owner):
    made = fight(server, owner, end=False, steps=3)
    early = export(owner, made.id)
    assert check(early).rolls["not yet revealed"] > 0
    owner.end_fight(made.id)
    late = export(owner, made.id)
    assert check(late, made.view.head).rolls["not yet revealed"] == 0
    seeds = [event.seed_revealed.seed for event in forging.read(late)[-1].events if event.seed_revealed.seed]
    assert len(seeds) == 2
    assert not any(secret.encode() in early for secret in (*seeds, made.token, server.token))


@either
@quick
@given(st.data())
def test_any_change_to_the_lines_names_the_first_bad_revision(played, whose, data):
    lines = getattr(played, whose).splitlines()
    changed, at = list(lines), data.draw(st.integers(1, len(lines) - 1))
    way = data.draw(st.sampled_from(["edit", "remove", "add", "reorder", "cut", "cut in a line"]))
    if way == "edit":
        spot = data.draw(st.integers(0, len(lines[at]) - 1))
        byte = data.draw(st.integers(33, 255).filter(lambda byte: byte != lines[at][spot]))
        changed[at] = lines[at][:spot] + bytes([byte]) + lines[at][spot + 1 :]
    elif way == "remove":
        del changed[at]
    elif way == "add":
        changed.insert(at, data.draw(st.sampled_from(lines)))
    elif way == "reorder":
        other = data.draw(st.integers(1, len(lines) - 1).filter(lambda other: other != at))
        changed[at], changed[other] = lines[other], lines[at]
    else:
        changed[at:] = [lines[at][:40]] if way == "cut in a line" else []
    same = next((i for i, pair in enumerate(zip(lines, changed, strict=False)) if pair[0] != pair[1]), None)
    intact = lines[: min(len(lines), len(changed)) if same is None else same]
    assert failure(b"\n".join(changed)).revision == first_open_revision(intact)


@either
@quick
@given(st.data())
def test_fresh_checks_do_not_hide_a_removed_added_or_reordered_line(played, whose, data):
    lines = getattr(played, whose).splitlines()
    changed, at = list(lines), data.draw(st.integers(1, len(lines) - 2))
    way = data.draw(st.sampled_from(["remove", "add", "reorder"]))
    after = {"remove": [lines[at + 1]], "add": [lines[at + 1], *lines[at : at + 2]]}
    changed[at : at + 2] = after.get(way, [lines[at + 1], lines[at]])
    assert failure(forging.recheck(changed)).revision == first_open_revision(lines[:at])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"= 20 (entered", b"= 23 (entered"),
        (b'"face":17', b'"face":20'),
        (b'"text":"Aria rolls 2d20', b'"text":"A natural 20!","text":"Aria rolls 2d20'),
        (b'"text":"Aria rolls 2d20', b'"remark":"A natural 20!","text":"Aria rolls 2d20'),
    ],
)
@either
def test_fresh_checks_do_not_hide_readable_text_that_disagrees_with_the_bytes(played, whose, old, new):
    lines = getattr(played, whose).splitlines()
    at = next(index for index, line in enumerate(lines) if b"2d20kh1" in line)
    assert old in lines[at]
    lines[at] = lines[at].replace(old, new)
    assert failure(forging.recheck(lines)).revision == json.loads(lines[at])["revision"]


def test_an_edited_header_fails(played):
    count = b'"revisions":%d' % played.view.revision
    assert failure(played.archive.replace(count, b'"revisions":3', 1)).revision == 1
    assert failure(played.player_archive.replace(b'"player"', b'"game master"', 1)).revision == 1


def test_a_game_masters_archive_may_hold_no_bare_digest(played):
    revisions = forging.read(played.archive)
    sealed, entry = forging.find(revisions, lambda event: event.HasField("damaged"))
    forging.downgrade(sealed, entry)
    assert failure(forging.write(revisions)).revision == sealed.revision


def test_an_open_roll_for_someone_who_is_never_seen_keeps_the_count_whole(server, owner):
    key = owner.create_encounter("advancer").encounter_id
    shade = commands.add_combatants(Entry(id="shade", sheet=Sheet(name="Shade")))
    owner.submit(key, shade, commands.roll_dice("1d20", combatant_id="shade"), commands.hide("shade"))
    owner.submit(key, commands.roll_dice("1d20"), commands.rotate_seed())
    with Client(server.address, owner.invite(key).token) as player:
        data = export(player, key)
    assert check(data).rolls == {"not shown whole": 1, "verified": independent.verify(data)}
    assert check(data).rolls["verified"] == 1 and "Open roll 1 is withheld" in told(check(data))


def other_face(roll):
    roll.total = roll.dice[0].face = roll.total % 20 + 1


def inherit(roll):
    roll.source, roll.number = dice_pb2.ROLL_SOURCE_INHERITED, 0


@pytest.mark.parametrize(
    ("cheat", "problem"),
    [
        (other_face, "does not show the faces that its seed gives"),
        (lambda roll: setattr(roll, "total", 21), "do not fit its dice"),
        (lambda roll: setattr(roll, "expression", "1d"), "do not fit its dice"),
        (lambda roll: setattr(roll, "number", roll.number + 1), "follows open roll"),
        (inherit, "has no source"),
    ],
)
def test_a_server_that_cheats_on_a_roll_is_caught_though_its_chain_holds(played, cheat, problem):
    revisions = forging.read(played.archive)
    sealed, entry = forging.find(revisions, lambda event: event.rolled.purpose == "luck")
    cheat(entry.event.rolled.roll)
    found = failure(forging.write(forging.rehash(revisions)))
    assert (found.revision, problem in found.message) == (sealed.revision, True)


def test_no_roll_may_come_from_a_revealed_seed(played):
    revisions = forging.read(played.archive)
    rotation, _ = forging.find(revisions, lambda event: event.HasField("seed_revealed"))
    rotation.entries = [entry for entry in rotation.entries if entry.kind == "seed_revealed"]
    found = failure(forging.write(forging.rehash(revisions)))
    assert (found.revision, "already revealed" in found.message) == (rotation.revision + 1, True)


def test_a_revealed_seed_may_not_be_committed_to_again(played):
    revisions = forging.read(played.archive)
    rotation, _ = forging.find(revisions, lambda event: event.HasField("seed_revealed"))
    rotation.entries[-2].event.seed_committed.CopyFrom(revisions[0].events[1].seed_committed)
    assert "a second time" in failure(forging.write(forging.rehash(revisions))).message


def test_the_commitment_must_come_before_the_roll(played):
    revisions = forging.read(played.archive)
    revisions[0].entries.sort(key=lambda entry: entry.kind == "seed_committed")
    assert "before any commitment" in failure(forging.write(forging.rehash(revisions))).message


def test_the_revealed_seed_must_be_the_committed_one(played):
    revisions = forging.read(played.archive)
    sealed, entry = forging.find(revisions, lambda event: event.HasField("seed_revealed"))
    entry.event.seed_revealed.seed = "00" * 32
    assert failure(forging.write(forging.rehash(revisions))).revision == sealed.revision


def test_only_a_kept_head_exposes_a_log_that_was_hashed_afresh(played):
    revisions = forging.read(played.archive)
    sealed, entry = forging.find(revisions, lambda event: event.note_added.public)
    before, after = revisions[sealed.revision - 2].head.hex(), sealed.head.hex()
    entry.event.note_added.text = "Nothing happens."
    forged = forging.write(forging.rehash(revisions))
    assert "rewritten and hashed afresh would pass" in told(check(forged))
    assert "does not vouch for the revisions after" in told(check(forged, before.upper()))
    with pytest.raises(Refusal, match="has that head"):
        check(forged, after)


@pytest.mark.parametrize("head", ["", "abc", "z" * 64])
def test_a_head_that_proves_nothing_is_refused(played, head):
    with pytest.raises(Refusal, match="64 hexadecimal"):
        check(played.archive, head)


def test_an_archive_saved_by_an_editor_still_verifies(played):
    saved = codecs.BOM_UTF8 + played.archive.replace(b"\n", b"\r\n") + b"\r\n"
    assert check(saved) == check(played.archive.rstrip()) == check(played.archive)


def test_a_foreign_file_is_named_as_one(played):
    utf16, zipped = played.archive.decode().encode("utf-16"), gzip.compress(played.archive)
    for data in (b"", b"name,hp\n", b'{"name": 1}\n', b"[" * 100_000, utf16, zipped):
        with pytest.raises(Refusal, match="no turnlog archive"):
            check(data)
    with pytest.raises(Refusal, match="newer turnlog"):
        check(b'{"turnlog_archive": 3, "anything": true}\n')


def test_sentences_in_an_older_wording_are_not_compared_and_it_is_said(played, monkeypatch):
    older = forging.recheck(played.archive.replace(b" rolls ", b" throws ").splitlines())
    monkeypatch.setattr(archive, "WORDING", archive.WORDING + 1)
    assert "they are not checked" in told(check(older))
