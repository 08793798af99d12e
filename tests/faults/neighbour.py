"""Another table, which keeps ending turns in a process of its own, so that only the server can hold it up."""

import asyncio
import multiprocessing
import os
import time
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple

from tests.faults.cluster import channel
from tests.faults.table import Table
from tests.postgres import children_of
from tests.transport.wire import SERVICE
from turnlog.v1.encounter_pb2 import SubmitResponse
from turnlog.v1.service_pb2_grpc import EncounterServiceStub

MOST_SECONDS, MOST_MIB = 0.25, 1024


class Wait(NamedTuple):
    seconds: float
    # What the server's process computed meanwhile. On a busy machine that is less.
    server_seconds: float
    # The memory of the server and its workers together, after every eighth turn.
    mib: float


def _cpu_seconds(pid):
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def _program(pid):
    return Path(f"/proc/{pid}/cmdline").read_bytes()


def _mib_with_workers(pid):
    with suppress(OSError):
        # Until it has begun its own program, a worker shows the server's memory.
        workers = [one for one in children_of(pid) if _program(one) != _program(pid)]
        pages = sum(int(Path(f"/proc/{one}/statm").read_text().split()[1]) for one in (pid, *workers))
        return pages * os.sysconf("SC_PAGESIZE") / 2**20
    return 0


def _submit_over_connect(address, request, token):
    headers = {"content-type": "application/proto", "authorization": f"Bearer {token}"}
    with closing(HTTPConnection(address)) as connection:
        connection.request("POST", f"/{SERVICE.full_name}/Submit", request.SerializeToString(), headers)
        response = connection.getresponse()
        assert response.status == 200, response.read()
        return SubmitResponse.FromString(response.read())


async def _play(port, http_address, pid, pipe):
    async with channel(port) as connection:
        stub = EncounterServiceStub(connection)
        table = await Table.open(stub)
        turn, waits, token = table.opening.turn, [], await table.invite(stub, role="ROLE_GAME_MASTER")
        pipe.send(table.id)
        over_connect = False
        while True:
            began, used = time.monotonic(), _cpu_seconds(pid)
            command = {"end_turn": {"turn": turn}}
            if over_connect:
                turn = _submit_over_connect(http_address, table.request(command), token).turn
            else:
                turn = (await table.submit(stub, command, token=token)).turn
            taken = time.monotonic() - began, _cpu_seconds(pid) - used
            waits.append(Wait(*taken, _mib_with_workers(pid) if len(waits) % 8 == 7 else 0))
            if pipe.poll(0.01):
                over_connect = pipe.recv()
                pipe.send(waits)
                waits = []


def _run(*arguments):
    asyncio.run(_play(*arguments))


class Neighbour:
    def __init__(self, node):
        self._node = node

    def __enter__(self):
        context = multiprocessing.get_context("forkserver")
        self._pipe, theirs = context.Pipe()
        node = self._node
        self._process = context.Process(target=_run, args=(node.port, node.http_address, node.pid, theirs))
        with theirs:
            self._process.start()
        self.encounter_id = self._pipe.recv()
        return self

    def __exit__(self, *error):
        self._process.kill()
        self._process.join()

    async def waits(self, then_over_connect=False):
        """For each turn since the last call, up to the one under way. EOFError: a turn was refused."""
        self._pipe.send(then_over_connect)
        return await asyncio.to_thread(self._pipe.recv)
