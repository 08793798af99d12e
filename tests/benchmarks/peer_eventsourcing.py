"""The benchmark's fight on the `eventsourcing` library and SQLite, behind grpcio."""

import random
import sys

import grpc
import orjson
import uvloop
from eventsourcing.application import Application
from eventsourcing.domain import Aggregate, event
from eventsourcing.persistence import Transcoder

from tests.benchmarks import work
from turnlog.v1.encounter_pb2 import SubmitRequest, SubmitResponse
from turnlog_service.transport import process


class Fight(Aggregate):
    def __init__(self):
        self.hp = {f"c{n}": work.HIT_POINTS for n in range(work.COMBATANTS)}
        self.turn = self.round = 1

    @event("Damaged")
    def damage(self, target, face, amount):
        self.hp[target] -= amount

    @event("TurnEnded")
    def end_turn(self):
        self.round += self.turn % work.COMBATANTS == 0
        self.turn += 1


class Orjson(Transcoder):
    def encode(self, obj):
        return orjson.dumps(obj)

    def decode(self, data):
        return orjson.loads(data)


class Fights(Application):
    def __init__(self, path, cached=True):
        cache = {
            "AGGREGATE_CACHE_MAXSIZE": "1000",
            "AGGREGATE_CACHE_FASTFORWARD": "n",
            "DEEPCOPY_FROM_AGGREGATE_CACHE": "n",
        }
        super().__init__(
            {
                "PERSISTENCE_MODULE": "eventsourcing.sqlite",
                "SQLITE_DBNAME": str(path),
                **(cache if cached else {}),
            }
        )

    def construct_transcoder(self):
        return Orjson()


def apply(fight, command):
    if command.HasField("damage"):
        face = random.randint(1, 8)
        fight.damage(command.damage.target_ids[0], face, face + 3)
    elif command.end_turn.turn == fight.turn:
        fight.end_turn()
    else:
        raise ValueError("That turn has passed")


async def serve(port, path):
    fights, ids = Fights(path), {}

    async def submit(request, context):
        if request.encounter_id in ids:
            fight = fights.repository.get(ids[request.encounter_id])
        else:
            fight = Fight()
            ids[request.encounter_id] = fight.id
        apply(fight, request.commands[0])
        fights.save(fight)
        return SubmitResponse(revision=fight.version, turn=fight.turn)

    handler = grpc.unary_unary_rpc_method_handler(
        submit, SubmitRequest.FromString, SubmitResponse.SerializeToString
    )
    service = grpc.method_handlers_generic_handler("turnlog.v1.EncounterService", {"Submit": handler})
    # Tuned as turnlog's own server is.
    server = grpc.aio.server(handlers=[service], options=[("grpc.enable_channelz", 0)])
    server.add_insecure_port(f"127.0.0.1:{port}")
    await server.start()
    process.slow_the_collector()
    await server.wait_for_termination()


if __name__ == "__main__":
    uvloop.run(serve(sys.argv[1], sys.argv[2]))
