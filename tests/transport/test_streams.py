"""Whole fights, long streams and their limits."""

from itertools import islice
from queue import SimpleQueue
from random import Random

import grpc
import pytest

from tests.server import Server
from tests.transport.wire import NOTE, STREAM_PROTOCOLS, Api, Failed, eventually, message, metrics
from turnlog.v1.view_pb2 import PHASE_ENDED
from turnlog_service.systems import registry
from turnlog_service.testing import bot

LONG_NOTES = [{"add_note": {"text": "x" * 4000}}] * 100


@pytest.fixture(scope="module")
def brisk(tmp_path_factory):
    flags = {"TURNLOG_HEARTBEAT_SECONDS": "0.2", "TURNLOG_IDLE_SECONDS": "0.2"}
    with Server(tmp_path_factory.mktemp("data"), env=flags) as running:
        yield running


def test_two_watchers_follow_a_whole_fight(owner, system_id):
    table, random = owner.create(system_id=system_id), Random(1)
    spectator = table.invite("SPECTATOR")
    views, revisions = spectator.views(), table.revisions(after_revision=1)
    view = table.view()
    assert next(views).revision == 1
    while view.phase != PHASE_ENDED:
        commands = bot.answer(registry.require(system_id), view, random, "1d6") if view.round < 4 else []
        answer = table.submit(*commands or [{"end_fight": {}}])
        view, logged = answer.view, next(revisions)
        assert (logged.revision, logged.head, logged.events) == (view.revision, view.head, answer.events)
        assert next(views) == spectator.view()
    assert view.round == 4
    assert any(who.vitals.hp < 90 for who in view.combatants)


@pytest.mark.parametrize("protocol", STREAM_PROTOCOLS)
def test_quiet_streams_send_heartbeats(brisk, protocol):
    table = Api(brisk, protocol).create()
    for method in ("WatchTurnOrder", "WatchEvents"):
        assert [sent.ByteSize() > 0 for sent in islice(table.call(method), 3)] == [True, False, False]


def test_an_encounter_stays_in_memory_while_watched_and_comes_back_whole(brisk):
    table = Api(brisk).fight()
    ada, before = table.invite("PLAYER", "ada"), table.view()
    beats = ada.call("WatchTurnOrder")
    list(islice(beats, 5))
    assert metrics(brisk)["turnlog_encounters_in_memory"] >= 1
    beats.close()
    eventually(lambda: metrics(brisk)["turnlog_encounters_in_memory"] == 0)
    assert table.view() == before
    assert ada.view().revision == before.revision


def submit_stream(api):
    """A function that sends one request, and the stream of answers."""
    outbox = SimpleQueue()

    def send(*commands):
        outbox.put(message("SubmitStream", request=message("Submit", encounter_id=api.id, commands=commands)))

    return send, api.send("SubmitStream", iter(outbox.get, None))


def test_a_submit_stream_answers_in_order_and_outlives_a_refusal(owner):
    send, answers = submit_stream(owner.create())
    for command in (NOTE, {"remove_combatants": {"combatant_ids": ["nobody"]}}, NOTE):
        send(command)
    seen = [(answer.response.revision, answer.refused.code) for answer in islice(answers, 3)]
    assert seen == [(2, 0), (0, 5), (3, 0)]


def test_a_refusal_on_a_submit_stream_has_its_reason_and_metadata(owner):
    table = owner.fight()
    send, answers = submit_stream(table)
    send({"end_turn": {"turn": 999}})
    refused = next(answers).refused
    assert refused.reason == "TURN_PASSED"
    assert refused.metadata == {"cause": "That turn has passed.", "turn": str(table.view().turn)}


def test_a_revocation_ends_an_idle_submit_stream_even_after_its_encounter_left_memory(brisk):
    table = Api(brisk).create()
    other = table.invite("GAME_MASTER")
    send, answers = submit_stream(other)
    send(NOTE)
    next(answers)
    eventually(lambda: metrics(brisk)["turnlog_encounters_in_memory"] == 0)
    table.call("Revoke", participant_id=other.participant_id)
    with pytest.raises(Failed, match="UNAUTHENTICATED BAD_TOKEN"):
        next(answers)


def test_a_stalled_reader_holds_up_nobody_and_misses_nothing(owner):
    table = owner.create()
    # Without probing, the connection's window stays small, and the server's writes soon block.
    stalled = Api(
        owner.server,
        encounter_id=table.id,
        channel=grpc.insecure_channel(owner.server.address, [("grpc.http2.bdp_probe", 0)]),
    )
    revisions = stalled.revisions()
    next(revisions)
    for _ in range(25):
        table.submit(*LONG_NOTES, brief=True)
    assert [revision.revision for revision in islice(revisions, 25)] == list(range(2, 27))


def test_a_page_of_long_revisions_stays_under_the_usual_message_limit(owner):
    table = owner.create()
    for _ in range(8):
        table.submit(*LONG_NOTES, brief=True)
    page = table.call("ListEvents")
    assert 0 < page.next_after_revision == page.revisions[-1].revision < 9


@pytest.mark.parametrize("protocol", ["grpc", "connect", "websocket"])
def test_a_player_may_have_32_watchers_and_gets_a_closed_one_back(server, protocol):
    ada = Api(server, protocol).create().invite("PLAYER", "ada")
    streams = [ada.call("WatchTurnOrder") for _ in range(32)]
    for stream in streams:
        next(stream)
    with pytest.raises(Failed, match=r"RESOURCE_EXHAUSTED TOO_MANY_WATCHERS.*32"):
        next(ada.revisions())
    streams.pop().close()

    def admitted():
        try:
            return next(ada.revisions())
        except Failed:
            return False

    eventually(admitted)


def test_a_player_is_slowed_after_a_burst_and_the_game_master_is_not(owner):
    table = owner.create()
    roll = {"roll_dice": {"dice": {"expression": "1d6"}}}
    ada = table.invite("PLAYER", "ada")
    with pytest.raises(Failed, match=r"RESOURCE_EXHAUSTED RATE_LIMITED.*20 times a second"):
        for _ in range(3000):
            ada.submit(roll, brief=True)
    written = table.view().revision
    assert written > 100
    assert [table.submit(roll, brief=True) for _ in range(200)][-1].revision == written + 200
