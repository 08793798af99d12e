"""Calls that wait their turn, and clients that stop halfway through one."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from queue import SimpleQueue

import grpc
import pytest

from tests.transport.test_streams import submit_stream
from tests.transport.wire import DEADLINE, NOTE, SERVICE, Failed, eventually, message, metrics


def begun(server, method="Submit"):
    return metrics(server).get(f'turnlog_calls_total{{method="{method}"}}', 0)


def stall_over_http(api):
    """Begins a large request, and sends no more of it."""
    connection = socket.create_connection(("127.0.0.1", int(api.server.url.rpartition(":")[2])))
    connection.sendall(
        f"POST /{SERVICE.full_name}/Submit HTTP/1.1\r\nHost: x\r\nContent-Type: application/proto\r\n"
        f"Authorization: Bearer {api.token}\r\nContent-Length: 500000\r\n\r\n".encode()
    )
    return connection.close


def stall_over_grpc(api):
    stub, outbox = api.channel.stream_unary(f"/{SERVICE.full_name}/Submit"), SimpleQueue()
    call = stub.future(iter(outbox.get, None), metadata=[("authorization", f"Bearer {api.token}")])
    return lambda: (call.cancel(), outbox.put(None))


@pytest.mark.parametrize("stall", [stall_over_grpc, stall_over_http])
def test_stalled_calls_hold_up_their_own_kind_at_their_own_table_until_they_are_revoked(owner, stall):
    table, other = owner.create(), owner.create()
    first, second, bystander = (table.invite("PLAYER", "ada") for _ in range(3))
    unhindered = [table, table.invite("GAME_MASTER"), other.invite("PLAYER", "ada")]
    with ExitStack() as stalled:

        def flood(api):
            before = begun(owner.server)
            for _ in range(20):
                stalled.callback(stall(api))
            eventually(lambda: begun(owner.server) == before + 20)

        flood(first)
        bystander.submit(NOTE)
        flood(second)
        for api in unhindered:
            api.submit(NOTE)
        request = message("Submit", encounter_id=table.id, commands=[NOTE]).SerializeToString()
        waiting = owner.channel.unary_unary(f"/{SERVICE.full_name}/Submit").future(
            request, DEADLINE, [("authorization", f"Bearer {bystander.token}")]
        )
        with pytest.raises(grpc.FutureTimeoutError):
            waiting.result(0.2)
        table.call("Revoke", participant_id=second.participant_id)
        assert waiting.result()


def test_calls_beyond_a_tokens_share_wait_and_all_are_answered(api):
    game_master = api.create().invite("GAME_MASTER")
    large = [{"add_note": {"text": "x" * 4000}}] * 20
    with ThreadPoolExecutor(40) as callers:
        answers = callers.map(
            lambda n: game_master.submit(*large if n < 6 else [NOTE], brief=True), range(40)
        )
        assert sorted(answer.revision for answer in answers) == list(range(2, 42))


def test_a_guest_may_send_less_than_the_game_master(api):
    table = api.create()
    notes = [{"add_note": {"text": "x" * 4000}}] * 400
    with pytest.raises(Failed, match=r"LIMIT_EXCEEDED.*at most 1,(048,576|398,101) bytes"):
        table.invite("PLAYER", "ada").submit(*notes)
    assert table.submit(*notes, brief=True).revision == 2


def test_a_token_may_send_on_four_streams_and_the_owner_on_more(owner):
    table = owner.create()
    game_master = table.invite("GAME_MASTER")

    def opened(api):
        send, answers = submit_stream(api)
        send(NOTE)
        next(answers)
        return answers

    streams = [opened(api) for api in [table] * 20 + [game_master] * 4]
    with pytest.raises(Failed, match="RESOURCE_EXHAUSTED TOO_MANY_STREAMS"):
        opened(game_master)
    for stream in streams:
        stream.close()

    def admitted():
        try:
            return opened(game_master)
        except Failed:
            return False

    eventually(admitted)
