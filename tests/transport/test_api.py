"""The same behaviour over gRPC, Connect and gRPC-Web."""

from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import grpc
import pytest

from tests.transport.wire import NOTE, SERVICE, Failed
from turnlog.v1.view_pb2 import PHASE_INITIATIVE, PHASE_SETUP, PHASE_TURNS


def test_the_systems_are_listed_with_no_token(api):
    assert {"advancer", "chain"} <= {system.id for system in api.holding("").call("ListSystems").systems}


def test_an_answer_holds_the_events_and_the_view_that_a_read_gives(api):
    table = api.create(name="Zoë's 🎲")
    answer = table.submit(NOTE)
    assert (answer.revision, answer.view.name) == (2, "Zoë's 🎲")
    assert answer.view == table.view()
    assert answer.events == table.call("ListEvents", after_revision=1).revisions[0].events
    assert table.view(revision=1).revision == 1
    assert not table.submit(NOTE, brief=True).HasField("view")


def test_an_error_has_its_code_its_reason_and_its_words(api):
    with pytest.raises(Failed, match=r"NOT_FOUND UNKNOWN_ENCOUNTER: .*Check it"):
        api.view(encounter_id="no\0such")
    with pytest.raises(Failed, match="NOT_FOUND UNKNOWN_ENCOUNTER"):
        next(api.call("WatchEvents", encounter_id="nosuch"))
    with pytest.raises(Failed, match=r"INVALID_ARGUMENT .*'é%🎲'"):
        api.create(system_id="é%🎲")


def test_an_error_has_its_facts_as_metadata(api):
    table = api.fight()
    turn, ada = table.view().turn, table.invite("PLAYER", "ada")
    for attempt, metadata in [
        (
            lambda: table.submit({"end_turn": {"turn": 999}}),
            {"cause": "That turn has passed.", "turn": str(turn)},
        ),
        (
            lambda: ada.submit({"roll_dice": {"dice": {"expression": "d6"}, "combatant_id": "bo"}}),
            {"cause": "You do not play 'Bo'.", "combatant_id": "bo"},
        ),
        (lambda: next(table.revisions(after_revision=9)), {"cause": "The log ends at revision 2, before 9."}),
    ]:
        with pytest.raises(Failed) as refused:
            attempt()
        assert refused.value.metadata == metadata


def test_a_request_is_all_or_nothing(api):
    table = api.create()
    with pytest.raises(Failed, match="NOT_FOUND"):
        table.submit(NOTE, {"remove_combatants": {"combatant_ids": ["nobody"]}})
    assert table.view().revision == 1


def test_a_repeat_gives_the_first_answer_and_another_body_is_refused(api):
    table = api.create()
    roll = {"roll_dice": {"dice": {"expression": "9d1000"}}}
    first = table.submit(roll, request_id="once")
    table.submit(NOTE)
    assert table.submit(roll, request_id="once") == first
    with pytest.raises(Failed, match="ALREADY_EXISTS REQUEST_ID_REUSED"):
        table.submit(NOTE, request_id="once")
    assert table.view().revision == 3


def test_a_repeated_creation_or_invitation_makes_nothing_new(api):
    table = api.create(request_id=f"once over {api.protocol}")
    assert api.create(request_id=f"once over {api.protocol}").id == table.id
    first, second = (table.call("Invite", request_id="once", role="ROLE_PLAYER") for _ in range(2))
    assert first == second
    assert list(table.call("ListParticipants").participants) == [first.participant]


def test_one_turn_ends_when_screens_press_next_together(api):
    table = api.fight()
    before = table.view()

    def press(_):
        try:
            return table.submit({"end_turn": {"turn": before.turn}}).revision
        except Failed as failure:
            return failure.code

    with ThreadPoolExecutor(8) as screens:
        outcomes = list(screens.map(press, range(8)))
    assert sorted(outcomes, key=str) == [before.revision + 1] + ["ABORTED"] * 7
    assert len(table.call("ListEvents", kinds=["turn_ended"]).revisions) == 1


def test_a_player_who_presses_roll_three_times_rolls_once(api):
    table = api.create({"start_fight": {}})
    ada = table.invite("PLAYER", "ada")
    (prompt,) = (prompt for prompt in ada.view().prompts if "ada" in prompt.combatant_ids)
    roll = {"roll_due": {"prompt_id": prompt.id}}
    ada.submit(roll)
    for _ in range(2):
        with pytest.raises(Failed, match="ABORTED"):
            ada.submit(roll)
    rolls = table.call("ListEvents", kinds=["rolled"]).revisions
    assert [len(revision.events) for revision in rolls] == [1]


def test_a_page_that_is_loading_while_the_fight_starts_sees_it(api):
    table = api.create()
    ada = table.invite("PLAYER", "ada")
    loaded = ada.view()
    table.submit({"start_fight": {}})
    assert (loaded.phase, next(ada.views()).phase) == (PHASE_SETUP, PHASE_INITIATIVE)
    assert next(ada.revisions(after_revision=loaded.revision, after_head=loaded.head)).revision == 2


def test_a_rerolled_order_and_its_active_turn_arrive_in_one_message(api):
    table = api.fight()
    views = table.invite("SPECTATOR").views()
    before = next(views)
    faces = (
        {"orc": 20, "bo": 10, "ada": 1}
        if before.active_combatant_ids != ["orc"]
        else {"ada": 20, "bo": 10, "orc": 1}
    )
    rolls = [{"roll_due": {"combatant_id": who, "faces": [face]}} for who, face in faces.items()]
    table.submit({"reset_round": {"turn": before.turn, "reroll": True}}, *rolls)
    after = next(views)
    assert [place.combatant_id for slot in after.slots for place in slot.places] == list(faces)
    assert (after.active_slot_id, after.active_combatant_ids) == (after.slots[0].id, list(faces)[:1])


def test_a_player_who_joins_with_no_game_master_connected_gets_the_order(api):
    table = api.fight()
    ada, expected = table.invite("PLAYER", "ada"), table.view()
    table.channel.close()
    seen = next(ada.at(api.server).views())
    assert (seen.phase, seen.active_slot_id) == (PHASE_TURNS, expected.active_slot_id)
    assert [slot.id for slot in seen.slots] == [slot.id for slot in expected.slots]


def test_the_event_stream_goes_from_the_past_to_the_present_with_no_gap(api):
    table = api.create()
    for _ in range(20):
        table.submit(NOTE, brief=True)
    with ThreadPoolExecutor(1) as writer:
        written = writer.map(lambda _: table.submit(NOTE, brief=True), range(20))
        seen = list(islice(table.revisions(after_revision=1), 40))
    assert [revision.revision for revision in seen] == list(range(2, 42))
    assert seen[-1].head == list(written)[-1].head


@pytest.mark.parametrize("cursor", [{"after_revision": 2}, {"after_revision": 1, "after_head": "00" * 32}])
def test_a_cursor_from_another_log_is_refused(api, cursor):
    with pytest.raises(Failed, match="OUT_OF_RANGE"):
        next(api.create().revisions(**cursor))


def test_open_streams_follow_an_assignment_and_end_with_a_revocation(api):
    table = api.create()
    ada = table.invite("PLAYER", "ada")
    views, revisions = ada.views(), ada.revisions()
    next(views), next(revisions)
    table.call("AssignCombatants", participant_id=ada.participant_id, combatant_ids=["bo"])
    assert [who.id for who in next(views).combatants if who.yours] == ["bo"]
    table.call("Revoke", participant_id=ada.participant_id)
    table.submit(NOTE)
    for stream in (views, revisions):
        with pytest.raises(Failed, match="UNAUTHENTICATED BAD_TOKEN"):
            next(stream)


def test_streams_end_with_their_encounter(api):
    table = api.create()
    views = table.views()
    next(views)
    table.call("DeleteEncounter")
    with pytest.raises(Failed, match="NOT_FOUND"):
        next(views)


def test_events_come_in_pages(api):
    table = api.create()
    for _ in range(4):
        table.submit(NOTE)
    pages, after = [], 0
    while after or not pages:
        page = table.call("ListEvents", after_revision=after, page_size=2)
        pages.append([revision.revision for revision in page.revisions])
        after = page.next_after_revision
    assert pages == [[1, 2], [3, 4], [5]]


def test_encounters_come_in_pages(api):
    made = {api.create().id for _ in range(3)}
    first = api.call("ListEncounters", page_size=2)
    second = api.call("ListEncounters", page_size=1, page_token=first.next_page_token)
    assert {summary.encounter_id for summary in [*first.encounters, *second.encounters]} == made
    with pytest.raises(Failed, match="INVALID_ARGUMENT BAD_PAGE_TOKEN"):
        api.call("ListEncounters", page_token="page two")


def test_a_roster_of_many_megabytes_reaches_its_reader(api):
    with pytest.raises(Failed, match=r"LIMIT_EXCEEDED.*32 MiB"):
        api.call("ReadRoster", data=bytes(32 * 2**20 + 1))


@pytest.mark.parametrize(
    ("commands", "limit"),
    [([{}] * 200_000, "1,000|100,000"), ([{"add_note": {"text": "x" * 9 * 2**20}}], "6,291,456|8,388,608")],
    ids=["too many", "too long"],
)
def test_an_outsize_request_is_refused_by_name_of_its_limit(api, commands, limit):
    table = api.create()
    with pytest.raises(Failed, match=limit):
        table.submit(*commands)
    assert table.view().revision == 1


@pytest.mark.parametrize("method", ["Submit", "WatchEvents", "SubmitStream"])
def test_bytes_that_are_no_request_are_refused(owner, method):
    stub = owner.channel.stream_stream(f"/{SERVICE.full_name}/{method}")
    with pytest.raises(grpc.RpcError, match=f"no {method}Request") as refused:
        next(stub(iter([b"\xff\xff"]), metadata=[("authorization", f"Bearer {owner.token}")]))
    assert refused.value.code() == grpc.StatusCode.INVALID_ARGUMENT
