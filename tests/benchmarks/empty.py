"""Handlers that do nothing, as the limit of each transport."""

import sys
from collections import defaultdict
from pathlib import Path

import uvicorn
import uvloop

from turnlog.v1 import encounter_pb2 as pb
from turnlog.v1.access_pb2 import ROLE_OWNER
from turnlog_service.encounter.state import Caller
from turnlog_service.runtime.access import Grant
from turnlog_service.runtime.watchers import OUTLET, Watchers
from turnlog_service.transport.calls import SERVICE, Call
from turnlog_service.transport.config import Config
from turnlog_service.transport.connect import ConnectMethod
from turnlog_service.transport.grpc_port import GrpcPort
from turnlog_service.transport.http_port import sockets

ANSWER = pb.SubmitResponse(turn=1)
STREAMED = pb.SubmitStreamResponse(response=ANSWER)
# About as large as the view of twelve combatants, and as a change to it.
VIEW, CHANGE = (
    pb.WatchTurnOrderResponse(view={"name": "x" * size}).SerializeToString() for size in (1500, 300)
)

OWNER = Grant("", Caller("", "", ROLE_OWNER))
watchers = defaultdict(Watchers)


async def anyone(authorization):
    return OWNER


async def submit(request, grant):
    return ANSWER


async def submit_stream(requests, grant):
    async for wrapper in requests:
        watchers[wrapper.request.encounter_id].wake()
        yield STREAMED


async def watch_turn_order(request, grant):
    outlet = OUTLET.get()

    def push():
        outlet.send(CHANGE)
        return True

    while True:
        change = watchers[request.encounter_id].next_change(outlet and push)
        yield VIEW
        await change


def call(name, handler):
    types = getattr(pb, f"{name}Request"), getattr(pb, f"{name}Response")
    return Call(SERVICE.methods_by_name[name], *types, handler, anyone, 2**20)


async def serve(http_port, grpc_port):
    unary, watching = call("Submit", submit), call("WatchTurnOrder", watch_turn_order)
    config = Config(data=Path(), grpc_port=grpc_port)
    server = GrpcPort([unary, watching, call("SubmitStream", submit_stream)], config)
    await server.start()
    methods = {method.path: method for method in map(ConnectMethod, (unary, watching))}

    async def application(scope, receive, send):
        await methods[scope["path"]](scope, receive, send)

    await uvicorn.Server(
        uvicorn.Config(
            application, port=http_port, lifespan="off", ws=sockets([watching], config), log_level="error"
        )
    ).serve()


if __name__ == "__main__":
    uvloop.run(serve(*map(int, sys.argv[1:])))
