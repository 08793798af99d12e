"""In an archive of a log of format 2, nothing that all may see can be changed or withheld.

Unless a test hashes afresh, its forgery keeps the true heads, so it would pass with `--head` too.
"""

import io
from copy import deepcopy

import pytest
from google.protobuf.descriptor import FieldDescriptor

from tests.audit import forging
from tests.audit.forging import failure
from turnlog.v1.event_pb2 import Event
from turnlog.v1.log_pb2 import DISCLOSURE_PARTIAL, PublicRecord
from turnlog.v1.view_pb2 import View, ViewChange
from turnlog_service.audit.archive import Damaged
from turnlog_service.audit.entries import Entry, adds_to
from turnlog_service.audit.summary import summary
from turnlog_service.audit.verify import verify
from turnlog_service.refusal import Refusal

AS_PLAYER = {"audience": "player", "combatant_ids": ["aria"]}
either = pytest.mark.parametrize("whose", ["player_archive", "spectator_archive"])


def fails_at(sealed, revisions, like, **header):
    """Leaves out the later revisions, so that nothing but the forgery itself can be the cause."""
    return failure(forging.write(revisions[: sealed.revision], like, **header)).revision == sealed.revision


def one_of_each_kind(revisions):
    places = {(e.kind, e.disclosure, bool(e.public)): (s, e) for s in revisions[::-1] for e in s.entries}
    return list(places.values())


def changes(message):
    """Copies of a message, each with one value changed or left out."""
    for field, value in message.ListFields():
        other = deepcopy(message)
        other.ClearField(field.name)
        yield other
        if field.message_type and not field.message_type.GetOptions().map_entry:
            for part in changes(value[0] if field.is_repeated else value):
                other = deepcopy(message)
                (getattr(other, field.name)[0] if field.is_repeated else getattr(other, field.name)).CopyFrom(
                    part
                )
                yield other
        elif not field.is_repeated and field.type != FieldDescriptor.TYPE_BOOL:
            other = deepcopy(message)
            setattr(other, field.name, value + "x" if isinstance(value, str) else 2 if value == 1 else 1)
            yield other


@either
def test_withholding_the_undos_and_the_revealed_seeds_fails(played, whose):
    """It would make the voided rolls and the last open roll vanish."""
    data = getattr(played, whose)
    revisions, touched = forging.read(data), []
    for sealed in revisions:
        for entry in list(sealed.entries):
            if entry.kind in ("undone", "seed_revealed"):
                touched.append(forging.downgrade(sealed, entry).event.revision)
    with pytest.raises(Damaged, match="what everyone may see was withheld") as caught:
        verify(io.BytesIO(forging.write(revisions, data)), played.view.head)
    assert caught.value.revision == touched[0] == failure(forging.write(revisions, data)).revision


@either
def test_no_line_that_all_may_see_can_be_withheld_or_passed_off_as_partial(played, whose):
    data, public = getattr(played, whose), forging.read(played.spectator_archive)
    revisions, tried = forging.read(data), set()
    for seen, shown in one_of_each_kind(public):
        sealed, index = revisions[seen.revision - 1], seen.entries.index(shown)
        entry = sealed.entries[index]
        for event in (None, entry.event)[: bool(shown.kind) + shown.whole]:
            for open_roll in {0, 0 if event else entry.event.rolled.roll.number}:
                forging.downgrade(sealed, entry, event, open_roll)
                assert fails_at(sealed, revisions, data), (entry.kind, event)
                sealed.entries[index] = entry
                tried.add(entry.kind)
    assert tried > {"undone", "redone", "seed_revealed", "rolled", "note_added", "damaged", "vitals_set"}


@pytest.mark.slow
@either
def test_no_value_in_a_partial_or_withheld_line_can_be_changed(played, whose):
    data = getattr(played, whose)
    revisions, tried = forging.read(data), 0
    for sealed, entry in one_of_each_kind(revisions):
        true = entry.event
        for changed in () if entry.whole else changes(true):
            entry.event = changed
            assert fails_at(sealed, revisions, data), changed
            tried += 1
        entry.event = true
    assert tried > 100


@either
@pytest.mark.parametrize(
    ("member", "value"),
    [("digest", bytes(32)), ("open_roll", 1), ("disclosure", DISCLOSURE_PARTIAL), ("public", Event())],
)
def test_no_other_member_of_a_withheld_line_can_be_changed(played, whose, member, value):
    revisions = forging.read(getattr(played, whose))
    sealed, entry = forging.find(revisions, lambda event: not event.WhichOneof("kind"))
    setattr(entry, member, value)
    assert fails_at(sealed, revisions, getattr(played, whose))


def edit_record(sealed, edit):
    record = PublicRecord.FromString(sealed.public_record)
    edit(record)
    sealed.public_record = record.SerializeToString()


@either
def test_the_public_record_cannot_be_edited_to_fit(played, whose):
    data = getattr(played, whose)
    revisions = forging.read(data)
    sealed, entry = forging.find(revisions, lambda event: event.note_added.public)
    withheld = forging.downgrade(sealed, entry).event
    edit_record(sealed, lambda record: record.redacted.append(withheld))
    assert fails_at(sealed, revisions, data)
    with pytest.raises(Refusal, match="has that head"):
        verify(io.BytesIO(forging.write(forging.relink(revisions), data)), played.view.head)

    revisions = forging.read(data)
    edit_record(revisions[0], lambda record: setattr(record.view_change.view, "name", "Another mill"))
    assert fails_at(revisions[0], revisions, data)


@pytest.mark.parametrize(
    ("kind", "lie"),
    [
        ("undone", lambda copy: copy.ClearField("undone")),
        ("seed_revealed", lambda copy: copy.ClearField("seed_revealed")),
        ("healed", lambda copy: setattr(copy.healed, "gained", 40)),
        ("healed", lambda copy: setattr(copy, "sequence", 9999)),
    ],
)
def test_a_host_that_lies_in_the_public_record_is_caught_by_the_game_masters_archive(played, kind, lie):
    revisions = forging.read(played.archive)
    sealed, entry = forging.find(revisions, lambda event: event.HasField(kind))
    lie(copy := deepcopy(entry.event))
    edit_record(sealed, lambda record: record.redacted.append(copy))
    assert fails_at(sealed, forging.relink(revisions), played.archive)


def test_only_withheld_events_excuse_a_gap_in_the_open_rolls(played):
    revisions = forging.read(played.spectator_archive)
    sealed, entry = forging.find(revisions, lambda event: event.rolled.purpose == "regret")
    entry.event.rolled.roll.number += 50
    sealed.entries[0] = forging.whole_entry(entry.salt, entry.event.SerializeToString())
    assert (
        "follows open roll"
        in failure(forging.write(forging.relink(revisions), played.spectator_archive)).message
    )


@either
@pytest.mark.parametrize("header", [{"turnlog_archive": 1, "combatant_ids": []}, {"wording": 0}])
def test_the_header_cannot_claim_an_older_format(played, whose, header):
    data = getattr(played, whose)
    assert failure(forging.write(forging.read(data), data, **header)).revision == 1


@either
@pytest.mark.parametrize("first", [1, 5])
@pytest.mark.parametrize("afresh", [False, True])
def test_revisions_cannot_be_passed_off_as_format_1(played, whose, first, afresh):
    data = getattr(played, whose)
    revisions = forging.read(data)
    for sealed in revisions[first - 1 :]:
        sealed.view_change = PublicRecord.FromString(sealed.public_record).view_change.SerializeToString()
        sealed.public_record = None
    assert failure(forging.write(forging.relink(revisions) if afresh else revisions, data)).revision == first


@pytest.mark.parametrize(
    ("whose", "header"),
    [
        ("archive", {"audience": "spectator"}),
        ("archive", {"combatant_ids": ["aria"]}),
        ("spectator_archive", {"audience": "game master"}),
        ("spectator_archive", {"combatant_ids": ["aria"]}),
        ("insider_archive", {"audience": "spectator", "combatant_ids": []}),
        ("insider_archive", {"combatant_ids": []}),
    ],
)
def test_an_archive_cannot_be_labelled_for_another_audience(played, whose, header):
    data = getattr(played, whose)
    assert failure(forging.write(forging.read(data), data, **header)).revision == 1


def add_own_copy(sealed, entry, own):
    index = sealed.entries.index(entry)
    sealed.entries[index] = Entry(own, entry.digest, DISCLOSURE_PARTIAL, public=entry.public or entry.event)
    return index


def test_a_players_own_copy_can_change_nothing_that_all_may_see(played):
    data = played.spectator_archive
    revisions, tried = forging.read(data), 0
    for sealed, entry in one_of_each_kind(revisions):
        for own in [entry.event] if entry.whole else [entry.event, *changes(entry.event)]:
            if entry.kind:
                index = add_own_copy(sealed, entry, own)
                assert fails_at(sealed, revisions, data, **AS_PLAYER), own
                sealed.entries[index], tried = entry, tried + 1
    assert tried > 100


def test_a_players_own_copy_cannot_fill_in_a_round_of_0_or_make_an_open_roll_secret():
    public = Event(sequence=9, rolled={"roll": {"total": 4}, "combatant_ids": ["goblin"]})
    own = Event(sequence=9, rolled={"roll": {"total": 4}, "combatant_ids": ["lurker", "goblin"]})
    assert adds_to(own, public)
    for addition in (Event(round=3), Event(rolled={"roll": {"secret": True}})):
        addition.MergeFrom(own)
        assert not adds_to(addition, public)


def forged_own_event(played, **kind):
    """A spectator's archive, relabelled as a player's who alone saw an event that was withheld."""
    revisions = forging.read(played.spectator_archive)
    sealed = next(one for one in revisions[1:] if not one.entries[0].kind)
    own = Event(**kind)
    own.MergeFrom(sealed.entries[0].event)
    add_own_copy(sealed, sealed.entries[0], own)
    return forging.write(revisions, played.spectator_archive, **AS_PLAYER)


@pytest.mark.parametrize(
    "kind",
    [
        {"request_refused": {}},
        {"undone": {"revision": 3, "restores": 2}},
        {"entropy_added": {"text": "luck"}},
        {"fight_ended": {}},
        {"configured": {"name": "Another mill"}},
    ],
    ids=lambda kind: next(iter(kind)),
)
def test_a_players_own_event_cannot_void_a_roll_or_be_of_a_kind_that_all_are_told_of(played, kind):
    assert failure(forged_own_event(played, **kind)).revision > 1


def test_an_own_event_that_is_made_up_is_listed_as_unproved_and_renames_nobody(played):
    forged = forged_own_event(played, combatant_edited={"combatant_id": "aria", "sheet": {"name": "Traitor"}})
    said = list(summary(verify(io.BytesIO(forged), played.view.head), unproved=True))
    assert said[0].startswith("Intact, as far as it can be proved")
    assert said[said.index("With a player's own additions: 1") + 1].endswith(": Traitor is edited.")
    true, told = (
        [e.text for s in forging.read(one) for e in s.entries] for one in (played.spectator_archive, forged)
    )
    assert [new for old, new in zip(true, told, strict=True) if old != new] == ["Traitor is edited."]


def replacing(**fields):
    return {"view": fields, "replaced": [View.DESCRIPTOR.fields_by_name[name].number for name in fields]}


@pytest.mark.parametrize(
    "change",
    [
        replacing(name="Another mill"),
        replacing(notices=[{"text": "The ogre flees."}]),
        replacing(sides=[]),
        {"view": {"combatants": [{"id": "aria", "vitals": {"hp": 1}}]}},
        {"combatant_ids": {"removed": 1}},
        {"combatant_ids": {"removed": 2, "ids": ["script", "aria"]}},
        {"combatant_ids": {"ids": ["nobody"]}},
        {"slot_ids": {"removed": 1}},
    ],
)
def test_a_players_own_view_can_change_nothing_that_all_may_see(played, change):
    revisions = forging.read(played.spectator_archive)
    sealed, _ = forging.find(revisions, lambda event: event.HasField("turn_began"))
    sealed.own_view = ViewChange(**change).SerializeToString()
    assert fails_at(sealed, revisions, played.spectator_archive, **AS_PLAYER)


def test_an_own_view_that_only_adds_is_said_to_be_unproved(played):
    revisions = forging.read(played.spectator_archive)
    dragon = {"id": "dragon", "sheet": {"name": "Dragon"}}
    added = ViewChange(view={"combatants": [dragon]}, combatant_ids={"ids": ["dragon"]})
    revisions[-1].own_view = added.SerializeToString()
    assert fails_at(revisions[-1], revisions, played.spectator_archive)
    said = "\n".join(
        summary(verify(io.BytesIO(forging.write(revisions, played.spectator_archive, **AS_PLAYER))))
    )
    assert said.startswith("Intact, as far as it can be proved") and "0 events and 1 view." in said


@either
def test_no_view_can_stand_beside_the_one_in_the_public_record(played, whose):
    revisions = forging.read(getattr(played, whose))
    revisions[3].view_change = ViewChange(**replacing(name="Another mill")).SerializeToString()
    assert fails_at(revisions[3], revisions, getattr(played, whose))
