"""Changes in place of whole views, and the WebSocket that they are pushed on."""

import socket
from itertools import islice

import pytest
from websockets.exceptions import ConnectionClosedError, InvalidStatus

from tests.server import Server
from tests.transport.wire import NOTE, Api, Failed, eventually, message, metrics, socket_to
from turnlog.changes import apply_change
from turnlog.v1.encounter_pb2 import WatchTurnOrderResponse


def crowd(count):
    sheets = ({"name": f"Orc {n}", "max_hp": 50} for n in range(count))
    return {
        "add_combatants": {"entries": [{"id": f"c{n}", "sheet": sheet} for n, sheet in enumerate(sheets)]}
    }


def hit(key):
    return {"damage": {"target_ids": [key], "amount": {"expression": "30"}}}


@pytest.mark.parametrize("protocol", ["grpc", "websocket"])
@pytest.mark.parametrize("count", [9, 600])
def test_a_hit_costs_under_500_bytes_at_any_size(server, protocol, count):
    table = Api(server, protocol).create(crowd(count), {"start_fight": {}}, {"roll_due": {}})
    for watcher in (table, table.invite("PLAYER", "ada")):
        stream = watcher.call("WatchTurnOrder", changes=True)
        view = next(stream).view
        for target in ("c1", "ada"):
            table.submit(hit(target), brief=True)
            sent = next(stream)
            view = apply_change(view, sent.change)
            assert (sent.ByteSize() < 500, view) == (True, watcher.view())


def test_watchers_who_are_pushed_to_one_after_another_each_get_their_own_view(server):
    table = Api(server, "websocket").fight()
    screen, ada, orc = table.invite("SPECTATOR"), table.invite("PLAYER", "ada"), table.invite("PLAYER", "orc")
    watchers = [
        (api, api.call("WatchTurnOrder", changes=changes))
        for changes in (True, False)
        for api in (table, screen, screen, ada, ada, table.invite("PLAYER", "bo"), orc, table)
    ]
    views = [next(stream).view for _, stream in watchers]
    for sender, target in ((table, "orc"), (ada, "ada"), (table, "bo")):
        sender.submit(hit(target), brief=True)
        for index, (api, stream) in enumerate(watchers):
            sent = next(stream)
            views[index] = sent.view if sent.HasField("view") else apply_change(views[index], sent.change)
            assert views[index] == api.view()


def test_a_round_of_declarations_costs_each_watcher_no_more_than_its_size(server):
    def cost(count):
        table = Api(server, "websocket").create(crowd(count), {"start_fight": {}}, system_id="adnd2e")
        stream, total = table.call("WatchTurnOrder", changes=True), 0
        next(stream)
        for n in range(count):
            table.submit({"declare": {"combatant_ids": [f"c{n}"], "nothing": True}}, brief=True)
            total += next(stream).ByteSize()
        return total

    assert cost(100) < 11 * cost(10)


def test_a_player_who_is_given_another_character_gets_a_whole_view_and_then_none_once_revoked(server):
    table = Api(server, "websocket").fight()
    ada = table.invite("PLAYER", "ada")
    stream = ada.call("WatchTurnOrder", changes=True)
    next(stream)
    table.call("AssignCombatants", participant_id=ada.participant_id, combatant_ids=["orc"])
    assert next(stream).view == ada.view()
    table.call("Revoke", participant_id=ada.participant_id)
    table.submit(NOTE)
    with pytest.raises(Failed, match="UNAUTHENTICATED BAD_TOKEN"):
        next(stream)


def test_a_reader_who_stalls_holds_up_nobody_and_skips_to_the_newest(server):
    table = Api(server, "websocket").create()
    notes = [{"sheet": {"name": f"Orc {n}", "note": "x" * 4000}} for n in range(100)]
    table.submit({"add_combatants": {"entries": notes}}, brief=True)
    narrow = socket.socket()
    narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    narrow.connect(("127.0.0.1", int(server.url.rpartition(":")[2])))
    with socket_to(server, "WatchTurnOrder", sock=narrow, max_queue=1) as stalled:
        stalled.send(f"Bearer {table.token}")
        stalled.send(message("WatchTurnOrder", encounter_id=table.id).SerializeToString())
        keen, seen = table.views(), [WatchTurnOrderResponse.FromString(stalled.recv()).view.revision]
        next(keen)
        for _ in range(60):
            newest = table.submit(NOTE, brief=True).revision
            assert next(keen).revision == newest
        while seen[-1] != newest:
            seen.append(WatchTurnOrderResponse.FromString(stalled.recv()).view.revision)
    assert len(seen) < 40


@pytest.mark.parametrize("sent", [["Bearer x", b"x" * 70_000], ["x" * 70_000]])
def test_a_socket_takes_no_large_message(server, sent):
    with socket_to(server, "WatchTurnOrder") as link, pytest.raises(ConnectionClosedError, match="1009"):
        for one in sent:
            link.send(one)
        link.recv()


def test_only_allowed_sites_and_streamed_methods_get_a_socket_and_a_closed_one_is_forgotten(tmp_path):
    with Server(tmp_path, "--allow-origin", "https://vtt.example") as server:
        for name, origin, status in (("Submit", None, 404), ("WatchEvents", "https://other.example", 403)):
            with pytest.raises(InvalidStatus, match=str(status)):
                socket_to(server, name, origin=origin)
        for origin in ("https://vtt.example", server.url):
            socket_to(server, "WatchEvents", origin=origin).close()
        table = Api(server, "websocket").create()
        views = table.views()
        next(views)
        assert metrics(server)["turnlog_watchers"] == 1
        views.close()
        eventually(lambda: metrics(server)["turnlog_watchers"] == 0)
        views = table.views()
        next(views)
        server.stop()
        with pytest.raises(Failed, match="UNAVAILABLE"):
            list(islice(views, 1))
