"""One table of the benchmark's fight on each contender. Every answer is checked to be the next revision."""

import json
from functools import cache
from random import getrandbits
from uuid import uuid4

import grpc

from tests.benchmarks import work
from tests.benchmarks.wire import Connect, ConnectStream, Grpc, SocketIo, SocketStream
from turnlog.v1 import access_pb2
from turnlog.v1 import encounter_pb2 as pb
from turnlog.v1.command_pb2 import Command
from turnlog.v1.service_pb2_grpc import EncounterServiceStub
from turnlog_service.wire import as_field

METHODS = "/turnlog.v1.EncounterService/"
_CYCLE = 2 * work.COMBATANTS


def port_of(address):
    return int(address.rpartition(":")[2])


@cache
def _command(step, turn, attacks):
    return pb.SubmitRequest(commands=[work.command(step, turn, attacks)]).SerializeToString()


class Table:
    def __init__(self):
        self.step = 0
        self.watchers = []

    async def play(self):
        """One command, until its answer is back and every watcher has the change."""
        await self.command()
        self.step += 1
        for watcher in self.watchers:
            await watcher.receive()

    def close(self):
        for link in (self.link, *self.watchers):
            link.close()


class Submitting(Table):
    """Speaks turnlog's `Submit`, as the eventsourcing peer and the empty handlers do too."""

    def __init__(self, link, encounter_id, turn=1, revision=1, streamed=False, brief=True):
        super().__init__()
        self.link, self.encounter_id, self.turn, self.revision = link, encounter_id, turn, revision
        self.streamed, self.attacks = streamed, False
        self.addressed = pb.SubmitRequest(encounter_id=encounter_id, brief=brief).SerializeToString()

    async def command(self):
        # Serialized messages merge when they are joined, which is quicker than building each.
        request_id = as_field(pb.SubmitRequest.REQUEST_ID_FIELD_NUMBER, b"%032x" % getrandbits(128))
        turn = (self.attacks or self.step % 2) and self.turn
        request = request_id + self.addressed + _command(self.step % _CYCLE, turn, self.attacks)
        if self.streamed:
            self.link.send(as_field(pb.SubmitStreamRequest.REQUEST_FIELD_NUMBER, request))
            answer = pb.SubmitStreamResponse.FromString(await self.link.receive()).response
        else:
            self.link.call(request)
            answer = pb.SubmitResponse.FromString(await self.link.receive())
        self.turn = answer.turn
        if self.revision:
            self.revision += 1
            assert answer.revision == self.revision, answer


async def link_to(port, via, token=""):
    method = "SubmitStream" if via == "stream" else "Submit"
    return (await (Connect if via == "connect" else Grpc).to(port)).aim(METHODS + method, token)


async def watch(port, via, token, encounter_id):
    """On a socket it asks for changes, as the page does. Otherwise it gets whole views, which is the
    default."""
    kind = {"socket": SocketStream, "connect": ConnectStream, "grpc": Grpc}[via]
    link = (await kind.to(port)).aim(METHODS + "WatchTurnOrder", token)
    link.call(
        pb.WatchTurnOrderRequest(encounter_id=encounter_id, changes=via == "socket").SerializeToString()
    )
    await link.receive()
    return link


async def turnlog_table(
    server, via="unary", players=0, spectators=0, watching="socket", brief=True, attacks=False
):
    owner = {"metadata": [("authorization", f"Bearer {server.token}")]}
    with grpc.insecure_channel(server.address) as channel:
        stub = EncounterServiceStub(channel)
        commands = [*work.opening(armed=attacks), Command(roll_due={})]
        request = pb.CreateEncounterRequest(request_id=uuid4().hex, system_id=work.SYSTEM, commands=commands)
        view = stub.CreateEncounter(request, **owner).view

        def invite(**fields):
            request = access_pb2.InviteRequest(
                request_id=uuid4().hex, encounter_id=view.encounter_id, **fields
            )
            return stub.Invite(request, **owner).token

        tokens = [invite(role=access_pb2.ROLE_PLAYER, combatant_ids=[f"c{n}"]) for n in range(players)]
        tokens += [invite(role=access_pb2.ROLE_SPECTATOR) for _ in range(spectators)]
    link = await link_to(port_of(server.url if via == "connect" else server.address), via, server.token)
    table = Submitting(link, view.encounter_id, view.turn, streamed=via == "stream", brief=brief)
    table.attacks = attacks
    port = port_of(server.address if watching == "grpc" else server.url)
    table.watchers = [await watch(port, watching, token, view.encounter_id) for token in tokens]
    return table


async def eventsourcing_table(port):
    return Submitting(await link_to(port, "unary"), uuid4().hex)


async def empty_table(ports, via, watchers=0, watching="socket"):
    link = await link_to(ports["connect" if via == "connect" else "grpc"], via)
    table = Submitting(link, uuid4().hex, revision=0, streamed=via == "stream")
    table.watchers = [
        await watch(ports["grpc" if watching == "grpc" else "connect"], watching, "", table.encounter_id)
        for _ in range(watchers)
    ]
    return table


def _emit(link, *arguments):
    link.send(b"42/fight," + json.dumps(arguments).encode())


class Boardgame(Table):
    async def command(self):
        move = (
            {"type": "endTurn", "args": []}
            if self.step % 2
            else {"type": "damage", "args": [self.step // 2 % 12]}
        )
        _emit(
            self.link,
            "update",
            {"type": "MAKE_MOVE", "payload": {**move, "playerID": "0"}},
            self.step,
            self.match,
            "0",
        )
        answer = await self.link.receive()
        assert b'"_stateID":%d' % (self.step + 1) in answer or b",%d,[" % (self.step + 1) in answer, answer


async def boardgame_table(port, watchers=0):
    table = Boardgame()
    table.match = uuid4().hex

    async def seat(player):
        link = await (await SocketIo.to(port)).join("fight")
        _emit(link, "sync", table.match, player, None, 1)
        await link.receive()
        return link

    table.link = await seat("0")
    table.watchers = [await seat(None) for _ in range(watchers)]
    return table
