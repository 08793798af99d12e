"""Every answer fits the 4 MiB that a stock gRPC client takes. These tests' channels are stock ones."""

from itertools import islice

import pytest

from tests.slow import slow
from tests.transport.wire import Api, Failed

MEBIBYTE = 2**20
LONGEST = {"action": "spell", "casting_time": 3, "name": "🎲" * 200}


def until_refused(send, limit):
    with pytest.raises(Failed, match=f"LIMIT_EXCEEDED.*{limit}"):
        for number in range(100):
            send(number)


@pytest.fixture(scope="module")
def full(server):
    """A fight with all the combatants, sheets and effects that it can hold, in the widest letters."""
    table = Api(server).create(system_id="popcorn")
    ids = [f"{number:064}" for number in range(997)]
    entries = [{"id": key, "sheet": {"name": key[-3:] + "🎲" * 140, "player_character": True}} for key in ids]
    table.submit({"add_combatants": {"entries": entries}})
    note = {"note": "🎲" * 1000}
    until_refused(
        lambda n: table.submit({"edit_combatant": {"combatant_id": ids[n], "sheet": note}}, brief=True),
        "sheets",
    )
    for secret in (False, True) * 2:
        lasting = {"until": "UNTIL_END_OF_NEXT_TURN", "combatant_id": ids[-1]}
        effect = {
            "name": "E" * 63,
            "bearer_ids": ids,
            "source_id": ids[0],
            "duration": lasting,
            "secret": secret,
        }
        table.submit({"apply_effect": effect}, brief=True)
    table.submit({"start_fight": {}}, brief=True)
    table.ids = ids
    return table


def test_the_largest_view_fits_for_every_role(full):
    assert full.view().ByteSize() > 2 * MEBIBYTE
    for api in (full, full.invite("PLAYER", *full.ids), full.invite("SPECTATOR")):
        assert next(api.views()) == api.view()
        assert api.call("GetRoll20TurnOrder").turnorder


@pytest.mark.parametrize("kind", ["add_note", "roll_dice", *slow("heal")])
def test_the_largest_revision_fits_in_every_answer_that_holds_it(full, kind):
    command, most, too_many = {
        "add_note": ({"text": "🎲" * 4000, "public": True}, 120, 130),
        "roll_dice": ({"dice": {"expression": f"1000d1000000[{'🎲' * 40}]"}}, 11, 12),
        "heal": ({"target_ids": full.ids, "amount": {"expression": "1"}}, 15, 21),
    }[kind]
    with pytest.raises(Failed, match=r"LIMIT_EXCEEDED.*2,000,000 bytes"):
        full.submit(*[{kind: command}] * too_many)
    answer = full.submit(*[{kind: command}] * most)
    assert answer.events_left_out and answer.view.revision == answer.revision
    for api in (full, full.invite("SPECTATOR")):
        (listed,) = api.call("ListEvents", after_revision=answer.revision - 1).revisions
        assert listed.ByteSize() > 1.8 * MEBIBYTE and len(listed.events) >= most
        assert next(api.revisions(after_revision=answer.revision - 1)) == listed


@pytest.mark.slow
def test_a_log_of_large_revisions_can_be_read_to_its_end(full):
    latest, pages = full.view().revision, [full.call("ListEvents", page_size=1000)]
    while after := pages[-1].next_after_revision:
        pages.append(full.call("ListEvents", after_revision=after, page_size=1000))
    listed = [revision for page in pages for revision in page.revisions]
    assert listed == list(islice(full.revisions(), latest))
    assert sum(len(part.data) for part in full.call("ExportEncounter")) > 4 * MEBIBYTE


@pytest.mark.slow
def test_a_view_fits_even_when_a_full_fight_has_the_longest_declarations_and_checks_are_due(full):
    table = full.holding(full.token)
    sheets = [
        {"id": who.id, "sheet": {"name": who.sheet.name, "note": who.sheet.note, "max_hp": 9}}
        for who in full.view().combatants[3:]
    ]
    for entry in sheets:
        entry["sheet"]["player_character"] = True
    table.id = table.call(
        "CreateEncounter",
        system_id="adnd2e",
        ruleset_id="dnd5e",
        commands=[{"add_combatants": {"entries": sheets[:-9]}}],
    ).view.encounter_id
    ids = full.ids[:-9]
    effect = {"name": "E" * 63, "duration": {"until": "UNTIL_END_OF_NEXT_TURN"}}
    table.submit(
        *(
            {"apply_effect": effect | {"bearer_ids": [key], "source_id": key, "concentration": True}}
            for key in ids
        ),
        brief=True,
    )
    for secret in (False, True, True):
        table.submit(
            {"apply_effect": effect | {"bearer_ids": ids, "source_id": ids[0], "secret": secret}}, brief=True
        )
    table.submit(
        {"start_fight": {}}, {"damage": {"target_ids": ids, "amount": {"expression": "1"}}}, brief=True
    )
    declared = (
        table.submit({"declare": {"combatant_ids": ids[:500], "declaration": LONGEST}})
        .view.combatants[0]
        .declared
    )
    assert "🎲" * 200 in declared
    table.submit({"declare": {"combatant_ids": ids[500:], "declaration": LONGEST}}, brief=True)
    view = table.submit({"move_on": {"turn": table.view().turn}}).view
    assert view.combatants[0].declared == declared[:15] + "…"
    table.submit({"add_note": {"text": "Later"}}, brief=True)
    assert table.view(revision=view.revision) == view


def test_the_longest_list_of_participants_fits(full):
    table = full.holding(full.token)
    table.id = full.call("ForkEncounter", revision=2).view.encounter_id

    def invite(combatant_ids):
        table.call("Invite", role="ROLE_PLAYER", name="🎲" * 200, combatant_ids=combatant_ids)

    until_refused(lambda _: invite(full.ids), "20,000 combatants")
    for _ in range(30):
        invite([])
    listed = table.call("ListParticipants").participants
    # A thousand invitations take too long to make here, so the rest are counted in.
    assert sum(one.ByteSize() + 4 for one in listed) + 950 * (listed[-1].ByteSize() + 4) < 4 * MEBIBYTE


def test_a_roster_that_would_not_fit_asks_for_picks(owner):
    data = b"Name,HP,Notes\n" + b"".join(b"Orc %d,15,%b\n" % (n, b"n" * 3000) for n in range(1500))
    with pytest.raises(Failed, match=r"LIMIT_EXCEEDED.*Pick some by name") as refused:
        owner.call("ReadRoster", data=data)
    assert refused.value.metadata["limit"]
    (entry,) = owner.call("ReadRoster", data=data, picks=["Orc 7"]).entries
    assert (entry.sheet.name, entry.sheet.max_hp) == ("Orc 7", 15)
